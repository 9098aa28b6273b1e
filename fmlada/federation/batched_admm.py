"""The rounds of ADMM. Every cell of the grid, on every row set, takes its step in the same message."""

from collections.abc import Sequence

import numpy as np

from fmlada._utils.typing import Bools, Floats
from fmlada.federation.link import Link
from fmlada.federation.messages import stacked
from fmlada.federation.sufficient_statistics import SufficientStatistics
from fmlada.fitting import Settings
from fmlada.penalties.l2p import L2p, convex_ratios, l2p_value, largest_lam
from fmlada.solvers.admm import TOLERANCE, Consensus

MOST_ROUNDS = 500
# Cells that are to be compared or averaged need not be solved to the last digit.
GRID_ROUNDS, GRID_TOLERANCE = 40, 1e-8
_UNSETTLED = 1e-5  # An error above this could change a cell's score.


class Run:
    """One cell on one row set."""

    def __init__(self, number: int, statistics: SufficientStatistics, cell: Settings) -> None:
        top, convex_top = (
            largest_lam(statistics.neg_grads, statistics.curvature, p, cell.sharing) for p in (cell.p, 1.0)
        )
        self.number, self.statistics, self.penalty = number, statistics, L2p(cell.p, cell.lam_ratio * top, cell.sharing)
        convex_lam = convex_top * convex_ratios(np.array(cell.lam_ratio), cell.p)
        self._rounds = Consensus(statistics.curvature, statistics.yty).rounds(self.penalty, float(convex_lam))
        self.asked = next(self._rounds)
        if top == 0.0 or cell.lam_ratio >= 1.0:  # No feature is worth its price, and G = 0 is the answer.
            self.asked = self.asked._replace(error=0.0)

    def take(self, G: Floats) -> None:
        self.asked = self._rounds.send(G)


def advance(link: Link, runs: Sequence[Run], most_rounds: int, watched: Run | None = None) -> None:
    """The `watched` run, which is on all the rows, is solved closely, and its objective goes on record."""
    for _ in range(most_rounds):
        if not (runs := [run for run in runs if run.asked.error > (TOLERANCE if run is watched else GRID_TOLERANCE)]):
            return
        units = np.array([run.statistics.unit for run in runs])
        own = {"anchors": np.array([run.asked.anchors for run in runs]) * units}
        if watched:
            own["model"] = watched.asked.Z * watched.statistics.unit
        sets = np.array([run.number for run in runs], dtype=np.uint8)
        replies = link.ask("step", own, {"sets": sets, "stiffness": np.array([run.asked.rho for run in runs])})
        link.note(fits=len(runs))
        if watched:
            loss = stacked(replies, "squared_error").sum() / (2 * watched.statistics.rows)
            link.note(objective=loss + l2p_value(watched.penalty, watched.asked.Z))
        for run, G in zip(runs, stacked(replies, "weights") / units, strict=True):
            run.take(G)


class BatchedADMM:
    def __init__(self, link: Link, row_sets: Sequence[SufficientStatistics], cells: Sequence[Settings]) -> None:
        self._link = link
        self._runs = [[Run(number, statistics, cell) for cell in cells] for number, statistics in enumerate(row_sets)]
        everything = [run for runs in self._runs for run in runs]
        advance(link, everything, GRID_ROUNDS, everything[0] if len(cells) == 1 else None)
        if len(cells) == 1:
            self.finish(0)

    @property
    def cells(self) -> Floats:
        """(row sets, cells, features, sites)"""
        return np.array([[run.asked.Z for run in runs] for runs in self._runs])

    @property
    def converged(self) -> Bools:
        return np.array([[run.asked.error <= _UNSETTLED for run in runs] for runs in self._runs])

    def finish(self, cell: int) -> None:
        """Solve one cell on all the rows to the end, since it alone will be the model."""
        run = self._runs[0][cell]
        advance(self._link, [run], MOST_ROUNDS, run)
