"""The one summary that a site releases: the sums that the square loss needs, each with a bound on a patient's part.

A row is put in standard units by the agreed scales, clipped, and shortened to a fixed length. A patient adds the mean
of their rows' terms, which is no longer than the longest term. So the bounds hold however many rows a patient has.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fmlada._utils.typing import Floats, Ints
from fmlada.federation.messages import Message
from fmlada.federation.scales import CLIP, standardising

_OUTCOME_CLIP = 2.5  # Spreads.
_LONGEST_CROSS = 1.8  # Times a row's length, for a continuous outcome. Less would shrink the weights noticeably.
_NO_MEASUREMENT = 15  # Spreads. A value this far out is a code or a slip, and counts as missing.
# How the summary's budget is shared out. The link with the outcome matters most, and is the hardest to replace.
_SHARES = {"outcome": 0.04, "outcome_squares": 0.03, "sums": 0.16, "cross": 0.5, "squares": 0.04, "products": 0.25}


def bounds(features: int, has_classes: bool, products: bool) -> dict[str, float]:
    """For each part of a summary, how far one patient can move it, in Euclidean length."""
    length = float(np.sqrt(features))
    parts = {"outcome": 1.0} if has_classes else {"outcome": _OUTCOME_CLIP, "outcome_squares": _OUTCOME_CLIP**2}
    parts |= {
        "sums": length,
        "cross": length * (1.0 if has_classes else _LONGEST_CROSS),
        "squares": length * min(length, CLIP),
    }
    return parts | ({"products": features / np.sqrt(2)} if products and features > 1 else {})


def shares(parts: dict[str, float]) -> dict[str, float]:
    total = sum(_SHARES[name] for name in parts)
    return {name: _SHARES[name] / total for name in parts}


def _shortened(rows: Floats) -> Floats:
    return rows / np.maximum(np.sqrt(np.mean(rows**2, axis=1, keepdims=True)), 1.0)


def _sums(Z: Floats, y: Floats, cross: Floats, weights: Floats, products: bool) -> dict[str, Floats]:
    sums = {"outcome": np.array(weights @ y), "outcome_squares": np.array(weights @ y**2)}
    sums |= {"sums": weights @ Z, "cross": weights @ cross, "squares": weights @ Z**2}
    return sums | ({"products": ((Z.T * weights) @ Z)[np.triu_indices(Z.shape[1], 1)]} if products else {})


def bounded_sums(
    X: Floats, y: Floats, patient: Ints, scales: Floats, has_classes: bool, products: bool
) -> dict[str, Floats]:
    """The parts that `bounds` names. No value, however large, makes this fail."""
    with np.errstate(all="ignore"):
        standard = standardising(scales).apply(np.column_stack([X, y]), 0)
    Z = _shortened(np.where(np.abs(standard[:, :-1]) < _NO_MEASUREMENT, standard[:, :-1], 0.0).clip(-CLIP, CLIP))
    y = np.sign(y) if has_classes else np.nan_to_num(standard[:, -1]).clip(-_OUTCOME_CLIP, _OUTCOME_CLIP)
    cross = Z * y[:, None] if has_classes else _LONGEST_CROSS * _shortened(Z * y[:, None] / _LONGEST_CROSS)
    sums = _sums(Z, y, cross, 1 / np.bincount(patient)[patient], products)
    return {name: sums[name] for name in bounds(X.shape[1], has_classes, products)}


def exact_sums(X: Floats, y: Floats, scales: Floats) -> dict[str, Floats]:
    """For the opt-in: nothing is clipped, and every row counts."""
    standard = standardising(scales).apply(np.column_stack([X, y]), 0)
    Z, y = standard[:, :-1], standard[:, -1]
    return {"rows": np.array(float(len(y)))} | _sums(Z, y, Z * y[:, None], np.ones(len(y)), True)


@dataclass(frozen=True, eq=False)
class Summary:
    """As the coordinator receives it, in standard units."""

    patients: float  # Without noise, rows.
    outcome: float
    outcome_squares: float
    sums: Floats
    cross: Floats
    squares: Floats
    products: Floats | None  # (features, features), with the squares on its diagonal.
    noise: dict[str, float]  # The standard deviation in each part, and in `patients`. Empty if there is none.

    @classmethod
    def of(cls, count: Message, reply: Message) -> Self:
        parts, products = reply.arrays, None
        patients = float(parts.get("rows", count["patients"]))
        if "products" in parts:
            products = np.zeros((len(parts["sums"]),) * 2)
            products[np.triu_indices(len(products), 1)] = parts["products"]
            products += products.T + np.diag(parts["squares"])
        noise = count.facts["noise"] | reply.facts["noise"] if "noise" in reply.facts else {}
        outcome = float(parts["outcome"]), float(parts.get("outcome_squares", patients))
        return cls(patients, *outcome, parts["sums"], parts["cross"], parts["squares"], products, noise)

    def matrix(self) -> Floats:
        """The Gram matrix of [1, X, y], with zeros for what was not sent."""
        gram = np.zeros((len(self.sums) + 2,) * 2)
        gram[1:-1, 1:-1] = np.diag(self.squares) if self.products is None else self.products
        gram[0] = gram[:, 0] = [self.patients, *self.sums, self.outcome]
        gram[-1] = gram[:, -1] = [self.outcome, *self.cross, self.outcome_squares]
        return gram
