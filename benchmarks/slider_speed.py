"""Time the Explore page in Chromium: key press to repaint beside plain Streamlit, and redraws during a drag."""

import subprocess
import sys
import time
from statistics import median

from playwright.sync_api import Page, sync_playwright

from fmlada.data.samples import SAMPLES
from fmlada.home import HOME

sys.path.append(str(HOME / "tests" / "browser"))
from driver import FIRST_START_MS, LAPTOP, drag, launch, plot, serving

# From the key going down to the frame after the last change to any chart but the AUC, which waits for a rest.
STOPWATCH = """() => {
  addEventListener("keydown", () => { window.pressed = performance.now(); window.painted = 0; }, true);
  new MutationObserver((changes) => {
    if (changes.some((change) => change.target.closest?.(".js-plotly-plot:not([class*=auc] *)")))
      requestAnimationFrame(() => setTimeout(() => (window.painted = performance.now())));
  }).observe(document.body, { subtree: true, childList: true, attributes: true });
}"""


def key_to_repaint(page: Page, link: str) -> float:
    page.goto(link)
    page.wait_for_function(
        "document.querySelectorAll('.js-plotly-plot .cartesianlayer').length == 4", timeout=FIRST_START_MS
    )
    page.wait_for_timeout(500)
    page.evaluate(STOPWATCH)
    times = []
    for _ in range(7):
        page.get_by_role("slider").first.press("ArrowRight")
        page.wait_for_function("painted && performance.now() - painted > 400", polling=100)
        times.append(page.evaluate("painted - pressed"))
    return median(times)


def redraws_a_second(page: Page, to: float = 0.2) -> float:
    page.evaluate(f"window.redraws = 0; {plot('weights')}.on('plotly_afterplot', () => redraws++); 0")
    start = time.perf_counter()
    drag(page, "λ", to, steps=100)
    rate = page.evaluate("redraws") / (time.perf_counter() - start)
    page.mouse.up()
    return rate


if __name__ == "__main__":
    quietly = {"cwd": HOME, "stdout": subprocess.DEVNULL, "env": {"OPENBLAS_NUM_THREADS": "1"}}
    with (
        serving("-m", "fmlada", "--port", **quietly) as ours,
        serving("-m", "streamlit", "run", "benchmarks/plain_app.py", "--server.port", **quietly) as plain,
        sync_playwright() as playwright,
    ):
        page = launch(playwright).new_page(viewport=LAPTOP)
        print("| data | key to repaint, ms | against plain Streamlit | redraws a second in a drag |\n|---|--:|--:|--:|")
        for name in sys.argv[1:] or SAMPLES:
            slow, fast = (key_to_repaint(page, f"{address}?data={name}") for address in (plain, ours))
            print(f"| {name} | {fast:.0f} | {slow / fast:.1f}x | {redraws_a_second(page):.0f} |", flush=True)
