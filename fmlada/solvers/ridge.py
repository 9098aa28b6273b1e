"""Ridge fits: the dense start, and the factorisations from which `irls` and `admm` solve theirs."""

from scipy.sparse.linalg import LinearOperator, cg

from fmlada.arrays import Floats
from fmlada.maths.problem import Problem, pulls_of, segments_of, state_of
from fmlada.maths.task_step import Spectrum, inverse_scale, spectrum_of


def ridge_start(problem: Problem) -> Floats:
    """Each task's own ridge fit. A column's penalty equals its curvature, so units do not matter."""
    unit = inverse_scale(problem.curvature)
    pulls = pulls_of(problem, problem.target)

    def times(flat: Floats) -> Floats:
        G = flat.reshape(unit.shape) * unit
        return ((pulls - pulls_of(problem, state_of(problem, G))) * unit).ravel() + flat

    system = LinearOperator((unit.size, unit.size), times, dtype=float)
    return cg(system, (pulls * unit).ravel(), rtol=1e-4)[0].reshape(unit.shape) * unit


def spectra(problem: Problem) -> list[Spectrum]:
    return [spectrum_of(columns, problem.curvature[:, m]) for m, (columns, _) in enumerate(segments_of(problem))]
