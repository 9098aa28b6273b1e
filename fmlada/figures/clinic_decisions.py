"""Figures of what acting on the model would mean: 100 icons, calibration and net benefit."""

from collections.abc import Sequence

import numpy as np

from fmlada.arrays import Floats
from fmlada.clinic.decisions import Band, Hundred, Risks
from fmlada.clinic.findings import FATES
from fmlada.figures.clinic import large, large_axis
from fmlada.figures.style import BLUE, CLEAR, GREY, LEGEND_BELOW, ORANGE, TEAL, Figure, line

_HALF_NARROW = 370  # For the charts that have under half of the page.
_THRESHOLDS = np.arange(1, 100)
_TURN = np.exp(1j * np.linspace(0, 2 * np.pi, 17))
_GAP = [complex(np.nan, np.nan)]

# Outlines as complex numbers, x + iy. Unlike markers, they grow with the chart.
_HEAD, _SHOULDERS = 0.18 * _TURN + 0.22j, 0.36 * _TURN[:9] - 0.38j
_PERSON = np.concatenate([_HEAD, _GAP, _SHOULDERS, _SHOULDERS[:1], _GAP])
_DISC = np.concatenate([0.36 * _TURN, _GAP])


def hundred_figure(counts: Hundred, human: bool) -> Figure:
    """Orange has the outcome and blue has not; filled is flagged."""
    place = np.arange(100)
    centres = np.split(place % 10 - 1j * (place // 10), np.cumsum(counts)[:-1])
    looks = ((ORANGE, ORANGE), (ORANGE, CLEAR), (BLUE, BLUE), (BLUE, CLEAR))
    icons, legend = [], []
    for some, fate, (edge, fill) in zip(centres, FATES, looks, strict=True):
        outline = (some[:, None] + (_PERSON if human else _DISC)).ravel().round(2)
        icons.append(
            {"type": "scatter", "mode": "lines", "x": outline.real, "y": outline.imag, "showlegend": False}
            | {"fill": "toself", "fillcolor": fill, "line": {"color": edge, "width": 1.5}, "hoverinfo": "skip"}
        )
        # A trace of its own keeps a count of 0 in the legend.
        legend.append(
            {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "name": f"<b>{len(some)}</b> {fate}"}
            | {"marker": {"color": fill, "size": 15, "line": {"color": edge, "width": 2}}}
        )
    return large(
        icons + legend,
        narrow={"legend": LEGEND_BELOW, "margin": {"r": 0, "b": 56}},
        under=400,
        showlegend=True,
        legend={"x": 1, "y": 0.5, "yanchor": "middle", "itemclick": False, "itemdoubleclick": False},
        margin={"l": 0, "r": 190, "t": 8, "b": 4, "autoexpand": False},
        xaxis={"visible": False, "range": [-0.5, 9.5]},
        yaxis={"visible": False, "range": [-9.5, 0.5], "scaleanchor": "x"},
    )


def calibration_figure(bands: Sequence[Band]) -> Figure:
    predicted, seen, low, high = 100 * np.transpose(bands)
    top = min(1.15 * max(high.max(), predicted.max()), 104)
    dots = {"type": "scatter", "mode": "markers", "x": predicted, "y": seen, "marker": {"color": TEAL, "size": 11}}
    dots |= {
        "error_y": {"array": high - seen, "arrayminus": seen - low, "color": TEAL, "width": 0},
        "hovertemplate": "predicted %{x:.0f}%, happened %{y:.0f}%<extra></extra>",
        "showlegend": False,
    }
    perfect = {"type": "scatter", "mode": "lines", "x": [0, 100], "y": [0, 100], "name": "perfect"}
    scale = {"range": [-0.04 * top, top], "ticksuffix": "%", "nticks": 6}
    return large(
        [perfect | {"line": {"color": GREY, "dash": "dot"}, "hoverinfo": "skip"}, dots],
        under=_HALF_NARROW,
        showlegend=True,
        legend={"x": 1, "y": 0, "xanchor": "right", "yanchor": "bottom"},
        xaxis=large_axis("predicted risk", **scale),
        yaxis=large_axis("happened", **scale),
    )


def benefit_figure(risks: Risks, threshold: int, cases: int) -> Figure:
    model, everybody = risks.net_benefit(_THRESHOLDS / 100, cases / 100)
    curves: dict[str, tuple[Floats, dict[str, object]]] = {
        "model": (model, {"color": TEAL, "width": 3}),
        "flag all": (everybody, {"color": GREY, "dash": "6px,4px"}),
        "flag none": (0 * model, {"color": GREY}),
    }
    traces = [
        {"type": "scatter", "mode": "lines", "x": _THRESHOLDS, "y": 100 * curve, "name": name, "line": look}
        | {"hovertemplate": "%{y:.1f}<extra></extra>"}
        for name, (curve, look) in curves.items()
    ]
    here = {"type": "scatter", "mode": "markers", "x": [threshold], "y": [100 * model[threshold - 1]]}
    return large(
        [*traces, here | {"marker": {"color": TEAL, "size": 12}, "showlegend": False, "hoverinfo": "skip"}],
        under=_HALF_NARROW,
        showlegend=True,
        xaxis=large_axis("flag from a risk of", range=[0, 100], ticksuffix="%"),
        yaxis=large_axis("net benefit", range=[-0.2 * cases, 1.1 * cases], nticks=4),
        shapes=[line("x", threshold)],
    )
