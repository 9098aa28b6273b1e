import re

import pytest
from driver import HEATMAP, changing, drag, go_to, plot, slider, wait_for_chart
from playwright.sync_api import expect

from fmlada import compare
from fmlada._utils.text import with_interval
from fmlada.comparison.wording import entry
from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate
from fmlada.model_selection.grid import tune
from fmlada.ui.compare.charts import table_of
from fmlada.ui.core.evidence import load

TINY = "data=dials&tasks=2&rows=30&features=10"


@pytest.fixture(scope="module")
def heart_tuning():
    return tune(load_sample("heart"))


def test_clicking_a_cell_sets_the_sliders_and_shows_its_model_and_runs_can_be_pinned(visit, heart_tuning):
    page = visit("tune", until="stability")
    page.get_by_role("button", name="Pin this run").click()
    wait_for_chart(page, "pin0")
    box = page.locator(".st-key-chart_map .nsewdrag").first.bounding_box()
    with changing(page, HEATMAP):  # The sixth row, and the second largest lam.
        page.mouse.click(box["x"] + box["width"] * 8.5 / 10, box["y"] + box["height"] * 5.5 / 12)
    expect(slider(page, "p")).to_have_value("0.75")
    expect(slider(page, "Sharing")).to_have_value("0.7")
    expect(slider(page, "λ")).to_have_attribute("aria-valuetext", "0.35")
    expect(page.locator(".st-key-chart_weights .fm-title")).to_have_text(
        f"{heart_tuning.results.kept[51]} of 22 features kept"
    )
    page.get_by_role("button", name="Pin this run").click()
    expect(page.locator(".st-key-chart_pin0")).to_contain_text("p 0.5, λ 0.1")
    expect(page.locator(".st-key-chart_pin1")).to_contain_text("p 0.75, λ 0.35")
    with changing(page, HEATMAP):
        drag(page, "λ", 0.3)
    expect(page.locator(".st-key-chart_path .fm-stale")).to_have_count(1)


@pytest.mark.parametrize("path", ["", "tune"])
def test_recommended_is_the_model_that_compare_evaluates_until_a_slider_moves(visit, heart_tuning, path):
    heart = load_sample("heart")
    page = visit(f"{path}?solver=irls&rotation=0.5", until="weights")
    page.get_by_role("button", name="Recommended").click()
    title, kept = page.locator(".st-key-chart_weights .fm-title"), heart_tuning.model(heart).G.any(axis=1).sum()
    expect(title).to_have_text(f"Recommended: {kept} of 22 features kept")
    auc = with_interval(*entry(table_of(heart, load("heart").held_out, "balanced"), "fmlada", "auc"))
    expect(page.get_by_text(f"FMLADA: AUC {auc}")).to_be_visible()
    drag(page, "λ", 0.3)
    expect(title).not_to_contain_text("Recommended")
    page.mouse.up()
    expect(page).not_to_have_url(re.compile("model="))
    go_to(page, "Compare")
    expect(page.get_by_text(f"FMLADA: AUC {auc}")).to_be_visible()


def test_a_new_site_and_a_curve_are_worked_out_on_request(visit):
    page = visit("compare?data=dials&tasks=3&rows=50&features=10&question=new_site", until=None)
    page.get_by_role("button", name="Leave each site out").click()
    expected = compare(simulate(tasks=3, rows=50, features=10), methods=["fmlada"], leave_site_out=True)
    expect(page.get_by_text(with_interval(*entry(expected, "fmlada", "auc")))).to_be_visible()
    page.get_by_role("radio", name="What are partners worth?").click()
    page.get_by_role("button", name="Work out the curves").click()
    wait_for_chart(page, "partners")
    drag(page, "Subjects at our site", 0.55)
    expect(page.locator(".st-key-chart_partners .fm-title")).to_contain_text("With 20 subjects")


def test_a_comparison_arrives_bit_by_bit_can_be_cancelled_and_outlasts_another_page(visit):
    page = visit(f"compare?{TINY}", until=None)
    arrived = f"{plot('auc')}?.data?.filter(trace => trace.x.length).length"
    page.get_by_role("button", name="Run the comparison").click()
    wait_for_chart(page, "auc")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Run the comparison")).to_be_visible()
    assert page.evaluate(arrived) < 7

    page.get_by_role("button", name="Run the comparison").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    go_to(page, "About")
    expect(page).to_have_url(re.compile("/about"))
    go_to(page, "Compare")
    page.wait_for_function(f"{arrived} == 7", timeout=120_000)
    expected = compare(simulate(tasks=2, rows=30, features=10), methods=["local", "pooled", "fmlada"])
    expect(page.get_by_text(with_interval(*entry(expected, "fmlada", "auc")))).to_be_visible()

    page.get_by_role("radio", name="The paper's too").click()  # One click, as the comparison is under way.
    page.wait_for_function(f"{arrived} > 7", timeout=120_000)
    page.get_by_role("radio", name="Main").click()
    page.get_by_role("combobox", name="Method").click()
    page.get_by_role("option", name="Pooled", exact=True).click()
    expect(page.get_by_text("Pooled: AUC")).to_be_visible()
    page.get_by_role("button", name="Check with shuffled labels").click()
    expect(page.locator(".st-key-chart_shuffle")).to_contain_text(": at chance", timeout=120_000)

    slider(page, "Noise").press("ArrowRight")  # Another study, so these results must go.
    expect(page.locator(".fm-panel")).to_have_count(0)
