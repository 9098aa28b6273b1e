"""Minimise  sum_m (task m's loss in `hinge`)  +  lam tr(G S^-1 G') / 2,  S positive definite with trace 1.

MOCHA and CoCoA share these rounds (Smith et al. 2017), and differ in how much a site works in one.
Column m of B is site m's sum_i a_i y_i x_i, and G = B S / lam. A site sends only the change in its column.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.baselines.hinge import HingeSite
from fmlada.fitting import Prepared

LAMS = np.geomspace(30.0, 3e-4, 16)
MOST_TASKS = 1000  # Up to here, the sites' work outweighs that on S, which is tasks x tasks.
_SMOOTHING = 1e-3  # The eps of S, as a share of G's largest squared singular value.

SiteStep = Callable[[HingeSite, Floats, float], Floats]  # From a site, its weights and their reach.


class Round(NamedTuple):
    G: Floats
    S: Floats
    sites: list[HingeSite]  # These go on changing in later rounds.


def task_covariance(G: Floats) -> Floats:
    """(G'G + eps I)^(1/2), scaled to trace 1. As eps vanishes, it is the S that penalises G least."""
    _, lengths, right = np.linalg.svd(G, full_matrices=False)
    floor = np.sqrt(_SMOOTHING) * lengths[0] or 1.0
    S = (right.T * (np.hypot(lengths, floor) - floor)) @ right + floor * np.eye(G.shape[1])
    return S / S.trace()


def refusal(features: int, tasks: int) -> str | None:
    if tasks <= MOST_TASKS:
        return None
    return (
        f"MOCHA and CoCoA take at most {MOST_TASKS:,} tasks, since they learn a tasks x tasks matrix; "
        f"got {tasks:,}. Leave them out."
    )


def rounds(
    prepared: Prepared, lams: Iterable[float], site_steps: Iterable[list[SiteStep]], block: int | None
) -> Iterator[Round]:
    """Run one round for each of `lams`, in which each site does its entry of the next `site_steps`.

    S is learned anew after every `block` rounds. With None it stays at I / tasks.
    """
    if why := refusal(*prepared.feature_means.shape):
        raise ValueError(why)
    sites = list(map(HingeSite, prepared.Xs, prepared.ys))
    B, S = np.zeros(prepared.feature_means.shape), np.eye(len(sites)) / len(sites)
    BS, caution = B @ S, 1.0
    for done, (lam, steps) in enumerate(zip(lams, site_steps, strict=False)):
        if block and done % block == 0:
            S = task_covariance(BS)
            # All sites move at once, so each must allow for the others' moves adding to its own.
            BS, caution = B @ S, np.max(np.abs(S).sum(axis=1) / S.diagonal())
        weights, reaches = np.ascontiguousarray(BS.T) / lam, (caution * S.diagonal() / lam).tolist()
        turns = zip(steps, sites, weights, reaches, strict=True)
        B += np.array([step(site, own, reach) for step, site, own, reach in turns]).T
        BS = B @ S
        yield Round(BS / lam, S, sites)
