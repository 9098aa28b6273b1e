"""An uploaded study works on every page as a sample does, and its names stay text."""

import numpy as np
import pytest
from driver import go_to, wait_for_chart
from playwright.sync_api import expect
from test_data import ODD, upload


def use(visit, outcome, rows=60):
    rng = np.random.default_rng(0)
    lines = [",".join(["site", "label", *ODD])]
    for row, values in enumerate(rng.normal(size=(rows, 5)).round(2)):
        lines.append(",".join([ODD[row % 3], outcome(values.sum() + rng.normal()), *map(str, values)]))
    page = visit("data", until=None)
    upload(page, {"mine.csv": lines})
    page.get_by_role("button", name="Use this study").click()
    return page


@pytest.mark.parametrize("binary", [True, False], ids=["classes", "continuous"])
def test_every_page_takes_it(visit, binary):
    page = use(visit, lambda score: ODD[int(score > 0)] if binary else f"{score:.2f}")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    wait_for_chart(page, "auc")
    expect(page.locator(".st-key-chart_auc")).to_contain_text("Cross-validated AUC" if binary else "Cross-validated R²")
    go_to(page, "Tune")
    for name in ODD:
        expect(page.locator(".st-key-chart_stability").get_by_text(name, exact=True)).to_be_visible()
    go_to(page, "Alignment")
    expect(page.locator(".fm-panel").get_by_text(ODD[0], exact=True).first).to_be_visible()
    go_to(page, "Compare")
    page.get_by_role("button", name="Run the comparison").click()
    expect(page.locator(".st-key-chart_forest")).to_contain_text(ODD[1], timeout=120_000)
    go_to(page, "Clinic")
    expect(page.get_by_text(ODD[0] if binary else "needs a yes-or-no outcome").first).to_be_visible()

    assert not [url for url in fetched if "y.png" in url]


def test_a_study_too_small_to_hold_anyone_out_gets_messages(visit):
    page = visit("data", until=None)
    upload(page, {"two.csv": ["label,age", "yes,50", "no,41"]})
    page.get_by_role("button", name="Use this study").click()
    wait_for_chart(page, "weights")
    go_to(page, "Tune")
    expect(page.get_by_text("There are too few subjects")).to_be_visible()
    go_to(page, "Compare")
    page.get_by_role("button", name="Run the comparison").click()
    expect(page.get_by_text("Too few subjects to hold some out")).to_be_visible()
    go_to(page, "About")
    expect(page.get_by_text("About fmlada")).to_be_visible()
