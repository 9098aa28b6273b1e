import re

import pytest
from driver import HEATMAP, changing, choose, drag, go_to, plot, slider, wait_for_chart
from playwright.sync_api import expect

from fmlada import compare
from fmlada._utils.text import with_interval
from fmlada.comparison.wording import entry
from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate
from fmlada.model_selection.grid import tune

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
    expect(page.locator(".st-key-chart_weights .fm-title")).to_have_text(f"{heart_tuning.kept[51]} of 22 features kept")
    page.get_by_role("button", name="Pin this run").click()
    expect(page.locator(".st-key-chart_pin0")).to_contain_text("p 0.5, λ 0.1")
    expect(page.locator(".st-key-chart_pin1")).to_contain_text("p 0.75, λ 0.35")
    with changing(page, HEATMAP):
        drag(page, "λ", 0.3)
    expect(page.locator(".st-key-chart_path .fm-stale")).to_have_count(1)


def test_recommended_is_the_best_cell(visit, heart_tuning):
    page = visit("?solver=irls&rotation=0.5")
    page.get_by_role("button", name="Recommended").click()
    expect(slider(page, "λ")).to_have_attribute(
        "aria-valuetext", f"{heart_tuning.grid.settings[heart_tuning.best].lam_ratio:g}"
    )
    expect(slider(page, "Rotation")).to_have_value("0")


def test_a_comparison_arrives_bit_by_bit_can_be_cancelled_and_outlasts_another_page(visit):
    page = visit(f"compare?{TINY}", until=None)
    arrived = f"{plot('auc')}?.data?.filter(trace => trace.x.length).length"
    page.get_by_role("button", name="Run the comparison").click()
    wait_for_chart(page, "auc")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Run the comparison")).to_be_visible()
    assert page.evaluate(arrived) < 12

    page.get_by_role("button", name="Run the comparison").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    go_to(page, "About")
    expect(page).to_have_url(re.compile("/about"))
    go_to(page, "Compare")
    page.wait_for_function(f"{arrived} == 12", timeout=120_000)
    expected = compare(simulate(tasks=2, rows=30, features=10), methods=["fmlada"])
    expect(page.get_by_text(with_interval(*entry(expected, "fmlada", "auc")))).to_be_visible()

    choose(page, "Method", "Pooled")
    expect(page.get_by_text("Pooled: AUC")).to_be_visible()
    page.get_by_role("button", name="Check with shuffled labels").click()
    expect(page.locator(".st-key-chart_shuffle")).to_contain_text(": at chance", timeout=120_000)

    slider(page, "Noise").press("ArrowRight")  # Another study, so these results must go.
    expect(page.locator(".fm-panel")).to_have_count(0)
