"""Three solvers for one objective. Each yields its iterations, and `solve` grades them all alike."""

import numpy as np

from fmlada.solvers import admm, descent, irls, newton
from fmlada.solvers.job import Job, Step
from fmlada.solvers.run import Snapshot
from fmlada.solvers.solution import Solution

SOLVERS = {"descent": descent.iterate, "irls": irls.iterate, "admm": admm.iterate}


def solve(job: Job, solver: str = "descent") -> Solution:
    # lam is zero only where lam_max is: no feature tells anything, and G = 0 is the answer.
    empty = [Step(np.zeros_like(job.problem.curvature), converged=True)]
    parts, warm_up = [], 0
    snapshots: list[Snapshot] = []
    iterate = newton.iterate if job.logistic else SOLVERS[solver]
    for step in iterate(job) if job.penalty.lam > 0.0 else empty:
        parts.append(job.evaluate(step.G))
        warm_up += step.warming_up
        if job.trace:
            rows = np.flatnonzero(step.G.any(axis=1))
            snapshots.append((rows, step.G[rows]))
    loss, penalty = np.transpose(parts)
    return Solution(step.G, job.penalty.lam, loss, penalty, step.converged, warm_up, snapshots)
