"""Retake the screenshots and the animation in docs/images/."""

import sys
from io import BytesIO

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from fmlada.home import HOME

sys.path.append(str(HOME / "tests" / "browser"))
from driver import LAPTOP, drag, launch, serving, wait_for_chart

IMAGES = HOME / "docs" / "images"
PICTURES = {  # name: (link, the chart that comes last)
    "tune": ("tune", "stability"),
    "learn": ("learn?step=threshold", "threshold"),
    "clinic": ("clinic?scene=hundred", "benefit"),
}


def settled(page: Page) -> Image.Image:
    page.wait_for_timeout(700)
    return Image.open(BytesIO(page.screenshot())).convert("RGB")


def film_a_drag(page: Page) -> None:
    """The pointer takes λ down and back up. All frames share one palette, so only what moves is stored."""
    frames = [settled(page)]
    for position in (0.58, 0.5, 0.42, 0.34, 0.46, 0.58, 0.7, 0.78, 0.86, 0.94, 0.8):
        drag(page, "λ", position)
        page.mouse.up()
        wait_for_chart(page, "auc")
        frames.append(settled(page))
    palette = frames[0].quantize(255)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(IMAGES / "explore.gif", save_all=True, append_images=rest, duration=[1500] + [450] * len(rest), loop=0)


with serving("-m", "fmlada", "--port") as address, sync_playwright() as playwright:
    page = launch(playwright).new_page(viewport=LAPTOP)
    for name, (link, chart) in PICTURES.items():
        page.goto(address + link)
        wait_for_chart(page, chart)
        settled(page).save(IMAGES / f"{name}.png", optimize=True)
    page.goto(address)
    wait_for_chart(page, "auc")
    film_a_drag(page)
