"""Recovery of a known G against p and lam."""

import numpy as np

from fmlada._utils.text import counted
from fmlada._utils.typing import Floats
from fmlada.figures.style import BLUE, FAINT, GREY, ORANGE, TEAL, axis, curve, dots, named_axis, note, plot, when_narrow
from fmlada.lessons.problems import Found, rows_found
from fmlada.lessons.recovery import EXPONENTS, RATIOS, found_on_grid, problem, surviving_share
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.learn.options import RECOVERY_LAM, P
from fmlada.ui.learn.step import Step, chart, heatmap


def _map_chart(p: float, ratio: float, perfect: Found) -> Chart:
    grid = found_on_grid()
    exact = np.array([[found == perfect for found in row] for row in grid], dtype=int)
    cells = {"type": "heatmap", "z": exact, "zmin": 0, "zmax": 1, "xgap": 2, "ygap": 2, "hoverinfo": "skip"}
    cells |= {"colorscale": [[0, FAINT], [1, "rgba(31,154,139,0.5)"]], "showscale": False}
    counts = [
        note(f"{found.true} + {found.false}", x, y, xref="x", yref="y")
        for y, row in enumerate(grid)
        for x, found in enumerate(row)
    ]
    x, y = np.interp(p, EXPONENTS, range(len(EXPONENTS))), np.interp(np.log(ratio), np.log(RATIOS), range(len(RATIOS)))
    here = dots([x], [y], ORANGE, symbol="circle-open", size=40, line={"width": 2}) | {"hoverinfo": "skip"}
    xaxis, yaxis = (
        named_axis([f"{value:g}" for value in values], name, range=[-0.5, len(values) - 0.5])
        for name, values in (("p", EXPONENTS), ("λ / λmax", RATIOS))
    )
    return chart(
        "recovery_map",
        plot(
            [cells, here | {"cliponaxis": False}],
            xaxis,
            yaxis,
            annotations=counts,
            showlegend=False,
            meta=when_narrow(260, font={"size": 9}),
        ),
        "Rows found + false rows",
        f"{exact.sum()} of {exact.size} fits, in green, have every planted row and no other. "
        "The ring marks your sliders.",
        "Each cell is a fit to the same sample. Another sample would move the edges.",
    )


def _shrinkage_chart(p: float, ratio: float, G: Floats) -> Chart:
    truth, convex = problem().truth, problem().weights(1, ratio)
    true = np.linalg.norm(truth, axis=1)
    reach = [-0.08, 1.15 * true.max()]
    traces = [
        curve(reach, reach, GREY, "no shrinkage", width=1, dash="dot"),
        dots(true, np.linalg.norm(convex, axis=1), BLUE, "p = 1", symbol="square-open"),
        dots(true, np.linalg.norm(G, axis=1), TEAL, f"p = {p:g}"),
    ]
    shares = {exponent: surviving_share(fitted, truth) for exponent, fitted in ((p, G), (1, convex))}
    result = " ".join(
        f"At p = {exponent:g} "
        + ("none survives." if np.isnan(share) else f"they have {share:.0%} of their true size.")
        for exponent, share in shares.items()
    )
    return chart(
        "shrinkage",
        plot(traces, axis("true row norm", range=reach), axis("fitted row norm", range=reach)),
        "The planted rows that survive",
        result,
        "A mark for each row. Those on the left edge above zero are false rows; those on the floor were dropped.",
    )


def view(choices: Choices) -> list[Widget]:
    p, ratio, truth = choices[P], choices[RECOVERY_LAM], problem().truth
    G, perfect = problem().weights(p, ratio), rows_found(truth, truth)
    found = rows_found(G, truth)
    fitted = chart(
        "recovered",
        heatmap(problem().study, G),
        "The fitted G",
        f"{found.true} of {perfect.true} planted rows found, and {counted(found.false, 'false row')}.",
        "A diamond marks each row that truly matters.",
    )
    return [
        Slider(P),
        Slider(RECOVERY_LAM, "λmax ×"),
        fitted,
        _map_chart(p, ratio, perfect),
        _shrinkage_chart(p, ratio, G),
    ]


STEP = Step(
    "Does it find the features that truly matter?",
    "Here the truth is known: a few rows were planted, from strong to weak, and the rest are noise. A fit can go "
    "wrong in three ways. It can miss a planted row, keep a false one, or shrink the rows that it finds.",
    "Move λ first: too low lets false rows in, and too high loses the weak ones. At p = 1, the λ that keeps noise "
    "out also shrinks every survivor. Then lower p, and watch the survivors rise toward the diagonal.",
    view,
    (1, 1, 1),
)
