"""Read what a tab shows, and hold it against a fresh tab for the same link."""

import time
from urllib.parse import parse_qsl, urlencode, urlsplit

from driver import FAULTS, FIRST_START_MS

# Each chart, slider and text, by a name that is the same in another tab. Pins belong to one tab, so are left out.
_READ = """(faults) => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const keyOf = (node) => node.closest(".stElementContainer").className.match(/st-key-(\\S+)/)[1];
  const isDim = (node) => !!node && (getComputedStyle(node).opacity < 1 || isDim(node.parentElement));
  const shown = {}, dimmed = [];
  const note = (name, node, value) => (isDim(node) ? dimmed.push(name) : (shown[name] = value));
  for (const panel of all(".fm-panel:not([class*=st-key-chart_pin] *)")) {
    const [title, subtitle, plot] = [".fm-title", ".fm-subtitle", ".fm-plot"].map((part) => panel.querySelector(part));
    note(`${keyOf(panel)} title`, title, title.textContent);
    note(`${keyOf(panel)} subtitle`, subtitle, subtitle.textContent);
    note(keyOf(panel), plot, JSON.stringify(plot.data?.map(({ x, y, z, text, name }) => [x, y, z, text, name])));
  }
  for (const slider of all(".fm-slider")) {
    for (const part of slider.querySelectorAll(".fm-readout, .fm-aside")) {
      note(`${keyOf(slider)} ${part.classList[0]}`, part, part.textContent);
    }
  }
  const texts = ".stMain :is(.stMarkdown, .stAlert, .stHtml > :not(.fm-study), .fm-study > *)";
  for (const text of all(texts)) note(`text ${text.textContent}`, text, true);
  const built = all(".stBidiComponent:not(.st-key-follow *)").every((part) => part.querySelector("input, .main-svg"));
  const busy = !built || all("[data-test-script-state=notRunning] [data-testid=stElementContainer]").length < 2
    || all("[class*=st-key-cancel_], [data-testid=stSkeleton]").length > 0;
  return { shown, dimmed, busy, faults: all(faults).map((fault) => fault.textContent) };
}"""


def read(page):
    screen = page.evaluate(_READ, FAULTS)
    assert not screen["faults"]
    return screen


def eventually(page, faults):
    """Wait until the function `faults` finds none. The clock only ends a test that fails."""
    deadline = time.monotonic() + FIRST_START_MS / 1000
    while found := faults():
        assert time.monotonic() < deadline, found
        page.wait_for_timeout(100)


def link_of(page, **changes):
    """A change to None takes that setting out."""
    url = urlsplit(page.url)
    settings = {key: value for key, value in (dict(parse_qsl(url.query)) | changes).items() if value is not None}
    return f"{url.path.lstrip('/')}?{urlencode(settings)}"


def differences(page, fresh, held=False):
    """While a slider is `held`, things may be dimmed. Otherwise the two tabs must show just the same."""
    ours, theirs = read(page), read(fresh)
    if ours["busy"] or theirs["busy"] or theirs["dimmed"]:
        return ["still busy", ours["busy"], theirs["busy"], *theirs["dimmed"]]
    pairs = {name: (value, theirs["shown"].get(name)) for name, value in ours["shown"].items()}
    wrong = [f"{name}: {one!s:.400} is not {other!s:.400}" for name, (one, other) in pairs.items() if one != other]
    missing = [f"lacks {name}" for name in theirs["shown"] if name not in ours["shown"]]
    return wrong if held else wrong + missing + ours["dimmed"]


def expect_as_fresh(page, visit, link, held=False):
    fresh = visit(link, until=None)
    eventually(page, lambda: differences(page, fresh, held))
    fresh.close()
