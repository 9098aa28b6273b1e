"""IRLS a step at a time, and the three solvers raced."""

from dataclasses import replace

import numpy as np

from fmlada._utils.text import counted
from fmlada.figures.style import GREY, TASK_COLOURS, TEAL, axis, curve, dots, plot
from fmlada.lessons.penalties import problem
from fmlada.lessons.reweighting import LAM_RATIO, parabola, race, row_norms, rows_to_watch
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.options import SOLVER
from fmlada.ui.core.widgets import Chart, Slider, Widget
from fmlada.ui.learn.options import IRLS_STEP, P
from fmlada.ui.learn.step import Step, chart, heatmap

_CLOSE = 1e-8  # Objectives nearer than this count as equal.


def _parabola_chart(p: float, iteration: int) -> Chart:
    norms = row_norms(p)
    reach = 1.15 * norms.max()
    x = reach * np.linspace(0, 1, 200) ** 3
    traces, moves = [curve(x, x**p, GREY, "penalty")], []
    for row, colour in zip(rows_to_watch(p), (TEAL, TASK_COLOURS[1]), strict=True):
        name, now, then = problem().study.features[row], norms[iteration, row], norms[iteration + 1 :, row][:1]
        traces += [
            curve(x, parabola(p, now, x), colour, f"for {name}", width=1.5),
            dots([now], [now**p], colour),
            dots(then, then**p, colour, symbol="circle-open"),
        ]
        moves.append(f"{name} goes from {now:.3g} to {then[0]:.3g}" if len(then) else f"{name} ends at {now:.3g}")
    key = "A dot is now, and a ring is next." if iteration + 1 < len(norms) else "This is the last iteration."
    return chart(
        "parabola",
        plot(traces, axis("norm of the row", range=[-0.05, reach]), axis("normᵖ", range=[-0.04, 1.3 * reach**p])),
        "The touching parabola",
        f"Row {', and '.join(moves)}. {key}",
        "Each parabola touches the penalty at the row's present norm and is nowhere below it. So whatever lowers "
        "loss plus parabolas lowers the true objective too.",
    )


def _weights_chart(p: float, iteration: int) -> Chart:
    solution = race(p)["irls"]
    G = solution.iterate(iteration)
    return chart(
        "reweighted",
        heatmap(problem().study, G),
        "G under IRLS",
        f"After {counted(iteration, 'iteration')}: {counted(G.any(axis=1).sum(), 'row')} left, and the objective is "
        f"{solution.objective[iteration]:.4f}.",
        "IRLS only approaches zero. A row is drawn blank once it is under 1/10,000 of its natural size.",
    )


def _race_chart(p: float, iteration: int) -> Chart:
    solutions = {SOLVER.names[name]: solution for name, solution in race(p).items()}
    best = min(solution.objective[-1] for solution in solutions.values())
    gaps = {name: np.maximum(solution.objective - best, _CLOSE) for name, solution in solutions.items()}
    colours = {name: TASK_COLOURS[n + 2] for n, name in enumerate(gaps)}
    traces = [curve(np.arange(len(gap)), gap, colours[name], name) for name, gap in gaps.items()]
    traces.append(dots([iteration], [gaps["IRLS"][iteration]], colours["IRLS"]))
    behind = [name for name, gap in gaps.items() if gap[-1] > 1e-6]
    ending = f"{' and '.join(behind)} stopped higher than the best." if behind else "All reach the same objective."
    return chart(
        "race",
        plot(traces, axis("iteration"), axis("objective above the best", type="log", exponentformat="power", dtick=2)),
        "The race",
        "Iterations: " + ", ".join(f"{name} {len(gap) - 1}" for name, gap in gaps.items()) + f". {ending}",
        "All start from one ridge fit. Below p = 1, Descent and ADMM first solve a problem at p = 1, hence their "
        "plateau. Iterations differ in cost: one of IRLS solves a linear system for each site. Gaps under "
        f"{_CLOSE:g} are drawn at that level.",
    )


def view(choices: Choices) -> list[Widget]:
    p = choices[P]
    last = race(p)["irls"].iterations
    at = min(choices[IRLS_STEP], last)
    sliders = [Slider(replace(IRLS_STEP, high=last), playable=True, outdates=False), Slider(P)]
    return [*sliders, _parabola_chart(p, at), _weights_chart(p, at), _race_chart(p, at)]


STEP = Step(
    "How do you minimise something with a cusp?",
    "The paper's solver, iteratively reweighted least squares (IRLS), swaps each row's penalty for a parabola that "
    f"touches it, solves that ridge problem, and repeats. This is the problem of step 1, at λ = {LAM_RATIO:g} λmax.",
    "Press Play. A small row gets a steep parabola, which makes it smaller, which steepens the parabola. A large row "
    "gets a flat one and is hardly held back. Descent and ADMM use the threshold of step 3 instead, which gives "
    "exact zeros. Only at p = 1 must all three agree.",
    view,
    (6, 5, 6),
)
