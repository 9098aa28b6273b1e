import re

import pytest
from driver import changing, drag, wait_for_chart
from playwright.sync_api import expect

RESULTS = "[...document.querySelectorAll('.fm-subtitle')].map(result => result.textContent).join()"
STEPS = {
    "penalties": ("rows", {"λ": 0.3}),
    "ball": ("space", {"p": 1, "Pull on row 2": 0.1}),
    "threshold": ("threshold", {"p": 0.2, "Input norm": 0.3}),
    "solvers": ("race", {"IRLS iteration": 0.1, "p": 1}),
    "recovery": ("shrinkage", {"p": 0.9, "λ": 0.2}),
    "sharing": ("sharing_auc", {"People at each site": 0.6, "Likeness of the sites": 0.2}),
    "failures": ("supports", {"p": 1, "Correlation of twins": 0.1}),
    "together": ("heart", {"p": 1}),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_step_opens_from_its_link_on_one_screen_and_follows_the_drag(visit, step):
    last_chart, moves = STEPS[step]
    page = visit(f"learn?step={step}", until=last_chart)
    expect(page.locator(".fm-takeaway")).to_be_in_viewport(ratio=1)
    for name, to in moves.items():
        with changing(page, RESULTS):
            drag(page, name, to, steps=1)
        page.mouse.up()


def test_the_buttons_walk_the_lesson_and_keep_p_in_the_link(visit):
    page = visit("learn?step=ball&exponent=1", until="space")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".st-key-chart_threshold")).to_contain_text("no jump")
    expect(page).to_have_url(re.compile("exponent=1.0&step=threshold"))
    page.get_by_role("button", name="Previous").click()
    wait_for_chart(page, "space")
    page.get_by_role("button", name="Three penalties").click()
    expect(page.get_by_role("button", name="Previous")).to_be_disabled()


def test_play_steps_through_irls(visit):
    page = visit("learn?step=solvers", until=None)
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_text(re.compile(r"After ([2-9]|\d\d) iterations"))).to_be_visible()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Play")).to_be_visible()
