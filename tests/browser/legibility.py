"""Measure the text that the charts on a page have really drawn."""

SCREENS = {"laptop": (1366, 650), "projector": (1280, 720), "small": (1024, 700), "phone": (390, 800)}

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


def resize(page, width, height):
    """Returns once every chart is drawn at the size that it now has."""
    page.set_viewport_size({"width": width, "height": height})
    assert any(page.evaluate(_SETTLED) for _ in range(200)), page.evaluate(_SIZES)


def survey(page):
    """(kind, chart, text) for each label that overlaps another, is cut off by its chart's edge, or is hidden."""
    return [tuple(found) for found in page.evaluate(_SURVEY)]
