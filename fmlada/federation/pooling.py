"""From summaries to square losses that count for only as much as their noise allows. It uses no rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fmlada._utils.typing import Floats
from fmlada.datafits.quadratic import Quadratic
from fmlada.federation.summary import Summary

# How far sites are taken to differ, as variances in standard units: in a covariance of two features, and in a
# feature's covariance with the outcome.
SITES_DIFFER, _LINKS_DIFFER = 0.01, 0.001


class Centred(NamedTuple):
    """A site's, or several sites', means of products about the means. Stacked, the sites are the first axis."""

    size: Floats
    covariance: Floats
    covariance_noise: Floats  # The variance of an entry off the diagonal; very large if none was sent.
    cross: Floats
    cross_noise: Floats
    label_variance: Floats

    def of(self, m: int) -> "Centred":
        return Centred(*(part[m] for part in self))


def _noise(summaries: Sequence[Summary], part: str) -> Floats:
    return np.array([each.noise.get(part, 0.0) for each in summaries])[:, None] ** 2


def _shrunk(sums: Floats, noise: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """Each site's means, drawn toward all sites' as far as they are noise; those; and how much was kept."""
    means, chance = sums / sizes, 1 / sizes + noise / sizes**2
    weights = 1 / (chance + 0.05)
    common = np.sum(weights * means, axis=0) / weights.sum()
    between = np.maximum(np.sum(weights * ((means - common) ** 2 - chance), axis=0) / weights.sum(), 0.0)
    real = (between + between.mean()) / 2 + 1 / sizes
    kept = real / (real + noise / sizes**2)
    return common + kept * (means - common), common, kept


def centre(summaries: Sequence[Summary], has_classes: bool) -> tuple[Centred, Floats, Floats]:
    """All sites stacked, with their means of the features and of the outcome."""

    def sent(part: str) -> Floats:
        return np.array([getattr(each, part) for each in summaries]).reshape(len(summaries), -1)

    is_exact = np.array([not each.noise for each in summaries])[:, None]
    sizes = np.maximum(sent("patients"), 1 + np.sqrt(_noise(summaries, "patients")) / 2)
    means, _, kept = _shrunk(sent("sums"), _noise(summaries, "sums"), sizes)
    labels, label, _ = _shrunk(sent("outcome"), _noise(summaries, "outcome"), sizes)
    if has_classes:
        labels = np.where(is_exact, labels, labels.clip(-0.98, 0.98))
        label_variance = 1 - labels**2
    else:
        label_variance = _shrunk(sent("outcome_squares"), _noise(summaries, "outcome_squares"), sizes)[0] - labels**2
    label_variance = np.maximum(label_variance, np.where(is_exact, 0.0, 0.05))
    cross_noise = _noise(summaries, "cross") + np.mean(means**2, axis=1, keepdims=True) * _noise(summaries, "outcome")
    cross_noise += _noise(summaries, "sums") * (label**2 + kept.mean(axis=1, keepdims=True) * (labels - label) ** 2)

    squares = _shrunk(sent("squares"), _noise(summaries, "squares"), sizes)[0]
    # Noise may hide a spread, so none is taken to be far from 1. Without noise, a constant column has only rounding.
    variances = np.where(is_exact, squares - means**2, np.clip(squares - means**2, 0.25, 2.0))
    covariance = np.zeros((*means.shape, means.shape[1]))
    for m, each in enumerate(summaries):
        if each.products is not None:
            covariance[m] = each.products / sizes[m] - np.outer(means[m], means[m])
        np.fill_diagonal(covariance[m], variances[m])
    varies = variances > 1e-12 * (1 + np.abs(squares))
    covariance *= varies[:, :, None] * varies[:, None, :]
    unsent = np.array([each.products is None for each in summaries])
    covariance_noise = np.where(unsent, 1e6, (_noise(summaries, "products") / sizes**2)[:, 0])
    cross = varies * (sent("cross") / sizes - labels * means)
    noise = (cross_noise / sizes**2)[:, 0]
    return Centred(sizes[:, 0], covariance, covariance_noise, cross, noise, label_variance[:, 0]), means, labels[:, 0]


def pool(sites: Centred, without: int | None = None) -> Centred:
    """As one site. Each counts by its precision."""

    def weights(variance: Floats) -> Floats:
        precision = np.where(np.arange(len(variance)) == without, 0.0, 1 / variance)
        return precision / precision.sum()

    typical = max(float(sites.label_variance.mean()), 1e-300)
    a = weights(1 / sites.size + sites.cross_noise / typical + _LINKS_DIFFER)
    b = weights(1 / sites.size + sites.covariance_noise + _LINKS_DIFFER)
    covariance = np.tensordot(b, sites.covariance, 1)
    np.fill_diagonal(covariance, a @ np.einsum("mjj->mj", sites.covariance))
    return Centred(
        1 / (a**2 @ (1 / sites.size)),
        covariance,
        b**2 @ sites.covariance_noise,
        a @ sites.cross,
        a**2 @ sites.cross_noise,
        a @ sites.label_variance,
    )


def denoised(covariance: Floats, noise: float, excess: float = 0.0) -> Floats:
    """Off the diagonal, keep only the directions that stand out from what noise of this variance would show.

    In a sample's own covariance the largest directions are also too large, by an `excess` of features over rows.
    """
    if not noise:
        return covariance
    diagonal = np.diag(covariance.diagonal())
    values, vectors = np.linalg.eigh(covariance - diagonal)
    values -= values.clip(0.0, excess)
    values = np.sign(values) * np.sqrt(np.maximum(values**2 - 4 * noise * len(values), 0.0))
    kept = (vectors * values) @ vectors.T
    return floored(kept - np.diag(kept.diagonal()) + diagonal, noise)


def floored(covariance: Floats, noise: float) -> Floats:
    if not noise:
        return covariance
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * np.maximum(values, min(np.sqrt(noise * len(values)) / 2, 0.25))) @ vectors.T


class Sums(NamedTuple):
    """Of rows, about their means."""

    size: int
    XtX: Floats
    Xty: Floats
    yty: float


def as_rows(site: Centred) -> Sums:
    """The sums of exact rows that would say as much about the weights as this noisy summary does."""
    size, variance = float(site.size), float(site.label_variance)
    if not site.cross_noise:
        return Sums(round(size), size * site.covariance, size * site.cross, size * variance)
    values, vectors = np.linalg.eigh(site.covariance)
    sampling = np.maximum(values, 0.0) * variance / size
    kept = sampling / (sampling + site.cross_noise)
    rows = round(size) + len(values)  # Each direction's noise acts as one more row of errors.
    XtX, Xty = size * (vectors * (values * kept)) @ vectors.T, size * vectors @ (kept * (site.cross @ vectors))
    return Sums(rows, XtX, Xty, rows * variance)


def quadratic_of(tasks: Sequence[Sums]) -> Quadratic:
    """Every task is held as X'X, however few its rows."""
    sizes = np.array([each.size for each in tasks], dtype=np.int64)
    total, features = sizes.sum(), len(tasks[0].Xty)
    return Quadratic(
        np.ascontiguousarray(np.hstack([each.XtX for each in tasks])) / total,
        np.concatenate([each.Xty for each in tasks]) / total,
        features * np.arange(len(tasks) + 1, dtype=np.int64),
        np.column_stack([each.XtX.diagonal() for each in tasks]) / total,
        np.array([each.yty for each in tasks]) / total,
        sizes,
    )
