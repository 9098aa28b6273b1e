"""Retake the screenshots in docs/images/."""

import sys

from playwright.sync_api import sync_playwright

from fmlada.home import HOME

sys.path.append(str(HOME / "tests" / "browser"))
from driver import BROWSER, LAPTOP, serving, wait_for_chart

PICTURES = {"explore": ("", "auc")}  # name: (link, the chart that comes last)

with serving("-m", "fmlada", "--port") as address, sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=BROWSER).new_page(viewport=LAPTOP)
    for name, (link, chart) in PICTURES.items():
        page.goto(address + link)
        wait_for_chart(page, chart)
        page.wait_for_timeout(1000)
        page.screenshot(path=HOME / "docs" / "images" / f"{name}.png")
