"""Whatever is on screen undimmed was made for the page's settings, however quickly the visitor acts."""

import re
from urllib.parse import urlsplit

from driver import (
    HEATMAP,
    changing,
    choose,
    drag,
    go_to,
    link_to,
    plot,
    press,
    slider,
    started,
    wait_for_chart,
    wait_for_rest,
)
from playwright.sync_api import expect
from screen import eventually, expect_as_fresh, link_of, read

from fmlada.home import HOME

TINY = "data=dials&tasks=2&rows=30&features=10"
# Within one turn of the browser's loop, so before any timer, however slow the machine is.
MOVE_P_AND_CLICK = """target => {
  const p = document.querySelector(".st-key-slider_p input");
  p.stepUp();
  p.dispatchEvent(new Event("input"));
  target.click();
}"""


def play(page):
    press(page, "Play")
    expect(page.locator(".st-key-chart_weights .fm-title")).to_have_text(re.compile(r"(\d+) of \1 features"))


def test_a_page_a_data_set_a_preset_or_the_back_button_during_play(visit):
    page = visit()
    play(page)
    go_to(page, "About")
    expect(page.get_by_text("About fmlada")).to_be_visible()
    go_to(page, "Explore")
    choose(page, "Data set", "Wine")
    expect_as_fresh(page, visit, "?data=wine")

    choose(page, "Data set", "Heart")
    expect(page.locator(".st-key-chart_weights .fm-title")).to_contain_text("of 22")
    play(page)
    press(page, "As published")
    expect_as_fresh(page, visit, "?rotation=1&align=none&solver=irls&max_iter=10")

    play(page)
    page.go_back()
    expect(page).not_to_have_url(re.compile("irls"))
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect_as_fresh(page, visit, link_of(page))


def test_back_and_forward_each_take_one_step(visit):
    page = visit("?p=1")
    choose(page, "Data set", "Wine")
    heading = page.locator(".fm-study h2")
    expect(page).to_have_url(re.compile("wine"))
    for step, name in [(page.go_back, "Heart"), (page.go_forward, "Wine")] * 3:
        step()
        expect(heading).to_contain_text(name)
        wait_for_rest(page)
        assert ("wine" in page.url) == (name == "Wine")


def test_a_key_press_just_before_a_change_of_page_or_a_pin_is_kept(visit):
    page = visit(f"?{TINY}")
    link_to(page, "Tune").evaluate(MOVE_P_AND_CLICK)
    expect(page).to_have_url(re.compile(r"/tune\?(?=.*p=0\.51)(?=.*rows=30)"))
    wait_for_chart(page, "stability")
    page.get_by_role("button", name="Pin this run").evaluate(MOVE_P_AND_CLICK)
    expect(page.locator(".st-key-chart_pin0")).to_contain_text("p 0.52,")


def test_dragging_a_simulations_dial_dims_all_that_does_not_follow_it(visit):
    page = visit(f"tune?{TINY}", until="stability")
    with changing(page, HEATMAP):
        drag(page, "Tasks", 2 / 11, steps=1)
    expect_as_fresh(page, visit, link_of(page, tasks=3), held=True)
    assert "chart_weights" in read(page)["shown"]
    page.mouse.up()

    go_to(page, "Compare")
    choose(page, "Method", "CoCoA")
    press(page, "Run the comparison")
    wait_for_chart(page, "auc")
    press(page, "Cancel")
    expect(page.get_by_text(re.compile("CoCoA( has no result yet|: AUC)"))).to_be_visible()
    expect(page.get_by_role("button", name="Run the comparison")).to_be_visible()
    drag(page, "Rows", 0.5)
    expect_as_fresh(page, visit, link_of(page, rows=slider(page, "Rows").input_value()), held=True)


def test_the_first_move_after_a_restart_of_the_server_is_drawn(browser, visit):
    page = browser.new_page()
    with started("-m", "fmlada", "--port") as (address, _):
        page.goto(f"{address}?sharing=0.5")
        wait_for_chart(page, "auc")
    slider(page, "p").press("End")
    expect(page.locator(".st-key-chart_weights .fm-stale")).to_be_visible()
    with started("-m", "fmlada", "--port", port=urlsplit(address).port):
        expect_as_fresh(page, visit, "?sharing=0.5&p=1")
        page.close()


def test_a_double_click_or_the_home_button_goes_back_to_the_axes_of_the_study_on_screen(visit):
    page = visit()
    axes = f"['xaxis', 'yaxis'].map(axis => {plot('weights')}.layout[axis].range).join()"
    with changing(page, axes):
        choose(page, "Data set", "skin")
    wait_for_rest(page)
    whole, chart = page.evaluate(axes), page.locator(".st-key-chart_weights")
    area = chart.locator(".nsewdrag").first
    for reset in (lambda: area.dblclick(force=True), chart.locator("[data-title='Reset axes']").click):
        box = area.bounding_box()
        with changing(page, axes):
            page.mouse.move(box["x"] + 20, box["y"] + 20)
            page.mouse.down()
            page.mouse.move(box["x"] + 120, box["y"] + 200, steps=4)
            page.mouse.up()
        # Plotly takes two clicks for a double click only if they come soon enough, so a busy machine may need more.
        eventually(page, lambda reset=reset: reset() or page.evaluate(axes) != whole)


def test_the_clicker_works_after_a_menu_and_after_printing(visit):
    page = visit("clinic?scene=hundred", until="hundred")
    choose(page, "Hospital", "Switzerland")
    expect(page).to_have_url(re.compile("group="))
    page.keyboard.press("PageDown")
    expect(page).to_have_url(re.compile("scene=patient"))
    page.keyboard.press("PageDown")
    printing = page.frame_locator(".st-key-handout iframe").get_by_role("button", name="Print")
    printing.evaluate("() => { window.print = () => {}; }")
    printing.click()
    eventually(page, lambda: page.keyboard.press("PageUp") or "limits" in page.url)


def test_each_data_set_keeps_its_pins_and_a_pin_leads_back_to_its_settings(visit):
    page = visit(f"tune?{TINY}&p=0.8&solver=admm", until="weights")
    pinned = page.locator("[class*=st-key-chart_pin]")
    press(page, "Pin this run")
    expect(pinned).to_contain_text("p 0.8")
    choose(page, "Data set", "Heart")
    expect(pinned).to_have_count(0)
    slider(page, "p").press("End")
    page.get_by_role("radio", name="Descent").click()
    expect(page).not_to_have_url(re.compile("admm"))
    press(page, "Pin this run")
    expect(pinned).to_contain_text("p 1,")
    choose(page, "Data set", "Your own simulation")
    expect(pinned).to_contain_text("p 0.8")
    slider(page, "Rows").press("ArrowRight")
    expect(page).to_have_url(re.compile("rows=40"))
    press(page, "Use these settings")
    expect(page).to_have_url(re.compile(r"(?=.*p=0\.8)(?=.*solver=admm)(?=.*rows=30)"))


def test_an_opened_record_outlasts_another_section_and_can_be_closed(visit):
    page = visit("federation?topic=record", until=None)
    record = (HOME / "tests" / "fixtures" / "record_v1.json").read_bytes()
    page.locator("input[type=file]").set_input_files({"name": "a.json", "mimeType": "text/plain", "buffer": record})
    wait_for_chart(page, "grades")
    page.get_by_role("radio", name="Round by round").click()
    wait_for_chart(page, "model")
    page.get_by_role("radio", name="A real run").click()
    wait_for_chart(page, "grades")
    press(page, "a.json")
    expect(page.locator(".fm-panel")).to_have_count(0)


def test_recommended_and_the_papers_preset_undo_each_other(visit):
    page = visit(f"tune?{TINY}&align=coral&lam_ratio=1", until="map")
    press(page, "Recommended")
    expect(page).to_have_url(re.compile("model=recommended"))
    wait_for_chart(page, "by_task_auc")
    press(page, "As published")
    expect(page).to_have_url(re.compile("(?!.*model=)\\?.*align=none"))
    press(page, "Recommended")
    expect(page).not_to_have_url(re.compile("align="))


def test_chips_and_main_buttons_can_be_read_in_the_dark_theme(visit):
    def luminance(colour):
        red, green, blue = (((int(part) / 255 + 0.055) / 1.055) ** 2.4 for part in re.findall(r"\d+", colour)[:3])
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    page = visit("report", until=None, color_scheme="dark")
    for selector in (".stMultiSelect [data-tag]", "[data-testid=stBaseButton-primary]"):
        style = page.locator(selector).first.evaluate("node => ({ ...getComputedStyle(node) })")
        dark, light = sorted(luminance(style[part]) for part in ("color", "backgroundColor"))
        assert (light + 0.05) / (dark + 0.05) >= 4.5
