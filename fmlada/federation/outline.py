"""The second round: all that the coordinator knows of one row set, made of the sites' sums."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fmlada.alignment import Moments, scaling_from
from fmlada.arrays import Floats
from fmlada.federation.messages import Message
from fmlada.fitting import Centring
from fmlada.maths.problem import Problem, joined


@dataclass(frozen=True, eq=False)
class Outline(Centring):
    """Arrays are (features, sites) and aligned, as in a `Problem`. Sites work in their files' own units."""

    rows: int
    curvature: Floats
    pulls: Floats
    energy: float
    problem: Problem | None  # If the sites sent X'X.

    @property
    def unit(self) -> Floats:
        """A weight on an aligned feature, times this, is the weight on the raw one."""
        return 1 / self.alignment.spread.T


def outline_of(replies: Mapping[str, Message], number: int, align: str, continuous: bool) -> Outline:
    def sent(name: str) -> np.ndarray:
        return np.stack([reply[name][number] for reply in replies.values()], axis=-1)

    moments = [Moments(*(reply[name][number] for name in Moments._fields)) for reply in replies.values()]
    alignment = scaling_from(moments, per_task=align != "none")
    unit, sizes, energy = 1 / alignment.spread.T, sent("size"), sent("energy")
    pulls, rows, problem = sent("pull") * unit, int(sizes.sum()), None
    if all("products" in reply.arrays for reply in replies.values()):
        blocks = [gram * np.outer(u, u) for gram, u in zip(np.moveaxis(sent("products"), -1, 0), unit.T, strict=True)]
        problem = joined(np.ascontiguousarray(np.hstack(blocks)), pulls.T.flatten(), energy, sizes)
    means = (alignment.fill - alignment.centre).T * unit
    curvature = np.ascontiguousarray(sent("squares") * unit**2 / rows)
    pulls = np.ascontiguousarray(pulls / rows)
    return Outline(
        alignment, means, sent("label_mean"), continuous, rows, curvature, pulls, energy.sum() / rows, problem
    )
