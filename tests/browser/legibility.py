"""Measure the text that the charts on a page have really drawn."""

import re

import numpy as np
from driver import FIRST_START_MS, wait_for_chart

LAPTOP, PROJECTOR = {"width": 1366, "height": 650}, {"width": 1280, "height": 720}
SMALL, PHONE = {"width": 1024, "height": 700}, {"width": 390, "height": 800}

# Points spread over each label are looked for inside every other one, so a slanted label is judged by its true shape.
_SURVEY = """() => [...document.querySelectorAll(".fm-plot")].flatMap((plot) => {
  const chart = plot.closest("[class*=st-key-chart_]").className.match(/chart_(\\w+)/)[1];
  const frame = plot.getBoundingClientRect();
  const labels = [...plot.querySelectorAll("svg text")]
    .filter((text) => text.textContent.trim() && text.getBBox().width && !text.closest(".hoverlayer"))
    .map((text) => {
      const box = text.getBBox(), spare = 0.25 * parseFloat(getComputedStyle(text).fontSize);
      const ink = new DOMRect(box.x, box.y + spare, box.width, box.height - 2 * spare);
      const hidden = !text.checkVisibility({ visibilityProperty: true, opacityProperty: true });
      const [toScreen, outer] = [text.getScreenCTM(), text.getBoundingClientRect()];
      return { name: text.textContent, ink, hidden, toScreen, outer };
    });
  const points = ({ ink, toScreen }) => [0.02, 0.5, 0.98].flatMap((down) =>
    Array.from({ length: Math.ceil(ink.width / 2) }, (_, n) =>
      new DOMPoint(ink.x + 2 * n + 0.5, ink.y + down * ink.height).matrixTransform(toScreen)));
  const within = ({ x, y }, box, slack = 0) =>
    x > box.left - slack && x < box.right + slack && y > box.top - slack && y < box.bottom + slack;
  const touch = ({ outer: a }, { outer: b }) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const enters = (one, other) =>
    points(one).some((point) => within(point.matrixTransform(other.toScreen.inverse()), other.ink));
  const shown = labels.filter((label) => !label.hidden);
  return [
    ...shown.flatMap((one, n) => shown.slice(0, n)
      .filter((other) => touch(one, other) && (enters(one, other) || enters(other, one)))
      .map((other) => ["overlap", chart, `${one.name} / ${other.name}`])),
    ...shown.filter((one) => points(one).some((point) => !within(point, frame, 2)))
      .map((one) => ["cut off", chart, one.name]),
    ...labels.filter((one) => one.hidden).map((one) => ["hidden", chart, one.name]),
  ];
})"""

_SIZES = """[...document.querySelectorAll(".fm-plot")].map((plot) =>
  [plot.clientWidth, plot.clientHeight, plot.layout?.width, plot.layout?.height])"""

_SETTLED = f"""async () => {{
  const before = String({_SIZES});
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  const sizes = {_SIZES};
  const moving = document.getAnimations().some((each) => each instanceof CSSTransition);
  return !moving && before === String(sizes) && sizes.every(([w, h, drawnW, drawnH]) => w === drawnW && h === drawnH);
}}"""


_AT_REST = """() => document.querySelector("[data-test-script-state=notRunning]")
  && !document.querySelector(".fm-stale, .stProgress, [data-stale=true], .fm-plot:not(:has(.main-svg))")"""


def wait_for_charts(page, last):
    wait_for_chart(page, last)
    page.wait_for_function(_AT_REST, polling=40, timeout=FIRST_START_MS)


def resize(page, screen):
    """Returns once every chart is drawn at the size that it now has."""
    page.set_viewport_size(screen)
    assert any(page.evaluate(_SETTLED) for _ in range(200)), page.evaluate(_SIZES)


def survey(page):
    """(kind, chart, text) for each label that overlaps another, is cut off by its chart's edge, or is hidden."""
    return [tuple(found) for found in page.evaluate(_SURVEY)]


def contrast(element, colour, background):
    """The ratio of WCAG, between an element's CSS property `colour` and the background of another."""

    def luminance(where, name):
        written = where.evaluate("(node, name) => getComputedStyle(node)[name]", name)
        parts = np.array(re.findall(r"[\d.]+", written)[:3], dtype=float) / 255
        return np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]

    darker, lighter = sorted([luminance(element, colour), luminance(background, "backgroundColor")])
    return (lighter + 0.05) / (darker + 0.05)
