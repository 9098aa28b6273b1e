"""The one evaluator of the objective. No solver grades itself.

F(G) = 1/(2N) sum_m min over Q ( ||y_m - Q X_m g_m||^2 + mu n_m ||Q - I||^2 )  +  lam sum_j r(G_j)^p
"""

from fmlada.arrays import Floats
from fmlada.maths.compiled import compiled
from fmlada.maths.penalty import Penalty, penalty_value
from fmlada.maths.problem import Problem, score_moments, share_of, state_of
from fmlada.maths.rotation import turned_agreement


@compiled
def loss_at(problem: Problem, G: Floats, state: Floats, rotation: float) -> float:
    loss = 0.0
    for m in range(G.shape[1]):
        ys, ss = score_moments(problem, G, state, m)
        if rotation > 0.0:
            ys = turned_agreement(problem.energy[m], ys, ss, share_of(problem, m), rotation)
        loss += (problem.energy[m] + ss) / 2 - ys
    return max(loss, 0.0)


@compiled
def objective_at(problem: Problem, penalty: Penalty, G: Floats, state: Floats) -> float:
    """F without rotation, for a solver that already holds G's state."""
    return loss_at(problem, G, state, 0.0) + penalty_value(penalty, G)


@compiled
def evaluate(problem: Problem, penalty: Penalty, G: Floats, rotation: float) -> tuple[float, float]:
    """The loss and the penalty, whose sum is F."""
    return loss_at(problem, G, state_of(problem, G), rotation), penalty_value(penalty, G)
