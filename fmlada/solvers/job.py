"""What a solver is asked, and what it yields at each iteration."""

from typing import NamedTuple

from fmlada.arrays import Floats
from fmlada.maths.logistic import Logistic
from fmlada.maths.objective import evaluate
from fmlada.maths.penalty import Penalty, penalty_value
from fmlada.maths.problem import Problem, lam_max

MAX_ITER = 10_000


class Job(NamedTuple):
    problem: Problem
    penalty: Penalty
    rotation: float = 0.0
    max_iter: int = MAX_ITER
    trace: bool = False  # For display: start from a dense fit, and show the p = 1 stage too.
    logistic: Logistic | None = None  # The loss, if not square. `problem` is then its quadratic at G = 0.

    def evaluate(self, G: Floats) -> tuple[float, float]:
        """The loss and the penalty."""
        if self.logistic:
            return self.logistic.value(self.logistic.log_odds(G)), penalty_value(self.penalty, G)
        return evaluate(self.problem, self.penalty, G, self.rotation)


class Step(NamedTuple):
    G: Floats
    converged: bool = False
    warming_up: bool = False  # Still in the p = 1 stage of a fit with p < 1.


def convex_ratios(ratios: Floats, p: float) -> Floats:
    """The shares of lam_max at which p = 1 keeps about the same rows as `ratios` do at `p`."""
    return ratios ** (1 / (2 - p))


def convex_lams(problem: Problem, p: float, sharing: float, lams: Floats) -> Floats:
    """The lams of the p = 1 solutions that fits start from. So a result depends on its settings alone."""
    if p == 1.0:
        return lams
    top = lam_max(problem, p, sharing)
    return lam_max(problem, 1.0, sharing) * convex_ratios(lams / top, p) if top > 0 else lams
