"""The paper's rotation Q, which turns a task's scores s = X g toward its labels y.

Q minimises ||y - Q s||^2 + mu n ||Q - I||^2, with mu = (1 - rotation) / rotation. It turns only the plane
of y and s, so three inner products describe it and no n x n matrix is ever built.
"""

import math

import numpy as np

from fmlada.arrays import Floats
from fmlada.maths.compiled import compiled, inlined
from fmlada.maths.problem import Problem, score_moments, segment_of, share_of, state_of


@inlined
def _turn(yy: float, ys: float, ss: float, share: float, rotation: float) -> tuple[float, float, float]:
    """The angle has sine cross / radius and cosine (ys + stiffness) / radius."""
    stiffness = 2 * share * (1 - rotation) / max(rotation, 1e-100)
    cross = math.sqrt(max(yy * ss - ys * ys, 0.0))
    return cross, stiffness, math.hypot(cross, ys + stiffness)


@inlined
def turned_agreement(yy: float, ys: float, ss: float, share: float, rotation: float) -> float:
    """y'Qs less the price of Q, which takes the place of y's in the loss."""
    _, stiffness, radius = _turn(yy, ys, ss, share, rotation)
    # radius - stiffness, written so that a weak rotation loses no digits
    return (yy * ss + 2 * ys * stiffness) / (radius + stiffness) if radius > 0.0 else ys


@compiled
def turned_problem(problem: Problem, G: Floats, rotation: float) -> Problem:
    """The problem with Q'y in place of y, for the best Q at G."""
    state, target = state_of(problem, G), problem.target.copy()
    for m in range(G.shape[1]):
        ys, ss = score_moments(problem, G, state, m)
        _, stiffness, radius = _turn(problem.energy[m], ys, ss, share_of(problem, m), rotation)
        if rotation > 0.0 and radius > 0.0:
            for i in segment_of(problem, m):
                target[i] = (stiffness * target[i] + problem.energy[m] * (target[i] - state[i])) / radius
    return Problem(problem.columns, target, problem.starts, problem.curvature, problem.energy, problem.sizes)


def turn_rows(X: Floats, y: Floats, scores: Floats, rotation: float) -> Floats:
    """Q X for one task: the paper's picture. It mixes rows by their labels, so it is for looking at only."""
    ys, ss = float(y @ scores), float(scores @ scores)
    cross, stiffness, radius = _turn(float(y @ y), ys, ss, float(len(y)), rotation)
    if rotation == 0.0 or cross == 0.0:
        return X
    plane = np.column_stack([scores, (y * ss - scores * ys) / cross]) / math.sqrt(ss)
    cos, sin = (ys + stiffness) / radius, cross / radius
    return X + plane @ np.array([[cos - 1, -sin], [sin, cos - 1]]) @ (plane.T @ X)
