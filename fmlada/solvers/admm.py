"""The alternating direction method of multipliers, with the coordinator and every task in one process."""

from collections.abc import Iterator

import numpy as np

from fmlada.maths.problem import pulls_of
from fmlada.maths.rotation import turned_problem
from fmlada.maths.task_step import task_step
from fmlada.solvers.consensus import TOLERANCE, Consensus
from fmlada.solvers.job import Job, Step, convex_lams
from fmlada.solvers.ridge import spectra


def iterate(job: Job) -> Iterator[Step]:
    problem, (p, lam, sharing) = job.problem, job.penalty
    factors, pulls = spectra(problem), pulls_of(problem, problem.target)
    convex_lam = convex_lams(problem, p, sharing, np.array([lam]))[0]
    rounds = Consensus(problem.curvature, problem.energy.sum(), job.rotation == 0.0).rounds(job.penalty, convex_lam)
    asked = next(rounds)
    for _ in range(job.max_iter + 1):
        if job.rotation > 0.0 and not asked.warming_up:
            turned = turned_problem(problem, asked.Z, job.rotation)
            pulls = pulls_of(turned, turned.target)
        tasks = zip(factors, pulls.T, asked.anchors.T, strict=True)
        answered, asked = asked, rounds.send(np.column_stack([task_step(*task, asked.stiffness) for task in tasks]))
        yield Step(asked.Z, asked.error <= TOLERANCE, answered.warming_up and p < 1.0)
        if asked.error <= TOLERANCE:
            return
