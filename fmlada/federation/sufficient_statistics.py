"""The second round: all that the coordinator knows of one row set, made of the sites' sums."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.alignment import Moments, scaling_from
from fmlada.datafits.quadratic import Quadratic, quadratic_from_sums
from fmlada.federation.messages import Message
from fmlada.fitting import Centring
from fmlada.outcomes import Outcome


@dataclass(frozen=True, eq=False)
class SufficientStatistics(Centring):
    """Arrays are (features, sites) and aligned, as in a `Quadratic`. Sites work in their files' own units."""

    rows: int
    curvature: Floats
    neg_grads: Floats
    yty: float
    quadratic: Quadratic | None  # If the sites sent X'X.

    @property
    def unit(self) -> Floats:
        """A weight on an aligned feature, times this, is the weight on the raw one."""
        return 1 / self.alignment.spread.T


def statistics_of(replies: Mapping[str, Message], number: int, align: str, outcome: Outcome) -> SufficientStatistics:
    def sent(name: str) -> np.ndarray:
        return np.stack([reply[name][number] for reply in replies.values()], axis=-1)

    moments = [Moments(*(reply[name][number] for name in Moments._fields)) for reply in replies.values()]
    alignment = scaling_from(moments, per_task=align != "none")
    unit, sizes, yty = 1 / alignment.spread.T, sent("size"), sent("energy")
    neg_grads, rows, quadratic = sent("pull") * unit, int(sizes.sum()), None
    if all("products" in reply.arrays for reply in replies.values()):
        blocks = [gram * np.outer(u, u) for gram, u in zip(np.moveaxis(sent("products"), -1, 0), unit.T, strict=True)]
        quadratic = quadratic_from_sums(np.ascontiguousarray(np.hstack(blocks)), neg_grads.T.flatten(), yty, sizes)
    means = (np.where(sent("rows") > 0, sent("mean"), alignment.fill.T) - alignment.centre.T) * unit
    curvature = np.ascontiguousarray(sent("squares") * unit**2 / rows)
    neg_grads = np.ascontiguousarray(neg_grads / rows)
    return SufficientStatistics(
        alignment, means, sent("label_mean"), sizes, outcome, rows, curvature, neg_grads, yty.sum() / rows, quadratic
    )
