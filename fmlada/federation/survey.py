"""Find the ranges and categories that a plan lacks, from noisy histograms. Each counts one row of each patient."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from fmlada._utils.typing import Floats
from fmlada.federation.link import Link
from fmlada.federation.messages import NAMES, SPREADS, Message
from fmlada.federation.plan import Plan
from fmlada.federation.scales import Scale, flag_scale, rough_scale
from fmlada.federation.site_data import Rows
from fmlada.intake.encoding import Input
from fmlada.intake.tables.column import Column, fold

# The first histogram has a bin for each power of 4 on either side of 0; then for 0 and for 1; then for each of these
# pairs, which so can be agreed at sites too small to name a category; and last for any other word.
_POWERS = 4.0 ** np.arange(-9, 14)
_EDGES = np.concatenate([-_POWERS[::-1], [0.0], _POWERS])
_PAIRS = (("no", "yes"), ("n", "y"), ("false", "true"), ("female", "male"), ("f", "m"), ("negative", "positive"))
_ZERO, _ONE, _FIRST_PAIR = len(_EDGES) - 1, len(_EDGES), len(_EDGES) + 1
_BINS = _FIRST_PAIR + len(_PAIRS) + 1
_FINE_EDGES = np.linspace(-2.4, 2.4, 25)  # Of the second histogram, in the units that the first one suggests.
_CLEAR, _LIKELY = 3.3, 1.5  # Standard deviations of the noise, for a bin among many and among few.
_LONGEST_NAME = 200


def _column(rows: Rows, name: str) -> Column:
    return rows.columns[name] if name in rows.columns else Column(None, rows.y, np.isnan(rows.y))


def _bin(values: Floats, edges: Floats) -> np.ndarray:
    return np.searchsorted(edges, values).clip(1, len(edges) - 1) - 1


def magnitudes(rows: Rows, columns: Sequence[str]) -> Floats:
    """(columns, bins). A patient adds at most 1 to each row."""
    counts = []
    for column in (_column(rows, name) for name in columns):
        numbers = column.numbers
        bins = np.select([numbers == 0, numbers == 1], [_ZERO, _ONE], _bin(numbers, _EDGES))
        if column.words.any():
            word = column.labels.index_in([word for pair in _PAIRS for word in pair])
            bins = np.where(column.words, np.where(word < 0, _BINS - 1, _FIRST_PAIR + word // 2), bins)
        counts.append(np.bincount(bins[rows.first_rows][~column.missing[rows.first_rows]], minlength=_BINS))
    return np.array(counts, dtype=float)


def spreads(rows: Rows, columns: Sequence[str], scales: Floats) -> Floats:
    """The same, with finer bins about each column's centre."""
    counts = []
    for name, (centre, spread, floor) in zip(columns, scales, strict=True):
        values = _column(rows, name).numbers[rows.first_rows]
        values = np.log(np.maximum(values, floor)) if floor else values
        bins = _bin(values[~np.isnan(values)], centre + spread * _FINE_EDGES)
        counts.append(np.bincount(bins, minlength=len(_FINE_EDGES) - 1))
    return np.array(counts, dtype=float)


def name_counts(rows: Rows, columns: Sequence[str]) -> Counter[str]:
    """Names are folded, since the commonest spelling could turn on one patient."""
    counts: Counter[str] = Counter()
    for name in columns:
        labels = rows.columns[name].labels
        keys = [f"{name} = {fold(label)}".replace("\0", "") for label in labels.names]
        held = labels.of_row[rows.first_rows]
        counts.update(keys[at] for at in held[held >= 0] if len(keys[at]) <= len(name) + _LONGEST_NAME)
    return counts


def _total(replies: Sequence[Message], part: str) -> tuple[Floats, float]:
    """Over the sites, with its noise. A site counts less the more of its histogram is noise."""
    noise = np.array([reply.facts["noise"][part] for reply in replies])
    weights = (noise.min() / noise) ** 2
    return np.tensordot(weights, [reply[part] for reply in replies], 1), float(np.linalg.norm(weights * noise))


def _clear(counts: Floats, noise: float) -> Floats:
    return np.where(counts > _CLEAR * noise, counts, 0.0)


def _like(counts: Floats, lows: Floats, highs: Floats) -> Floats:
    """A thousand values with this histogram."""
    sizes = np.rint(1000 * counts / counts.sum()).astype(int)
    return np.concatenate([np.linspace(low, high, size) for low, high, size in zip(lows, highs, sizes, strict=True)])


def _refined(scale: Scale, counts: Floats, noise: float) -> Scale:
    if not (clear := np.where(counts > _LIKELY * noise, counts, 0.0)).max() > _CLEAR * noise:
        return scale
    values = _like(clear, _FINE_EDGES[:-1], _FINE_EDGES[1:])
    # By quantiles, since a bin in the tails may hold only noise.
    low, high = np.quantile(values, [0.1, 0.9])
    spread = scale.spread * (high - low) / (2 * ndtri(0.9))
    return Scale(float(f"{scale.centre + scale.spread * values.mean():.4g}"), float(f"{spread:.2g}"), scale.log_floor)


def _named(link: Link, columns: list[str]) -> dict[str, Counter[str]]:
    found = {name: Counter[str]() for name in columns}
    for reply in link.ask_all(Message(NAMES, facts={"columns": columns})):
        for key, count in reply.facts["categories"].items():
            column = max((name for name in columns if key.startswith(f"{name} = ")), key=len)
            found[column][key.removeprefix(f"{column} = ")] += count
    return found


def agree(link: Link, plan: Plan, counts: Sequence[Message]) -> tuple[list[Input], Floats, list[str]]:
    """The inputs and the table of scales; and the columns of numbers whose range the noise hid."""
    categories, scales, unnamed, rough, hidden = dict(plan.categories), dict[str, Scale](), [], [], []
    histograms, noise = _total(counts, "magnitudes") if plan.open_columns else (np.empty(0), 0.0)
    for name, histogram in zip(plan.open_columns, histograms, strict=True):
        clear = _clear(histogram, noise)
        numbers, words = clear[:_FIRST_PAIR], clear[_FIRST_PAIR:]
        if not clear.any() and histogram[_FIRST_PAIR:-1].max() > 2 * noise:
            words = histogram[_FIRST_PAIR:]
        if name != plan.roles.outcome and words.sum() > numbers.sum() and not clear[-1]:
            categories[name] = _PAIRS[int(words[:-1].argmax())]
        elif name != plan.roles.outcome and (name in plan.roles.categorical or words.sum() > numbers.sum()):
            unnamed.append(name)
        elif not numbers.any():
            hidden.append(name)
        elif not numbers[:_ZERO].any():
            zeros, ones = np.maximum(histogram[[_ZERO, _ONE]], 0)
            scales[name] = flag_scale(ones / (zeros + ones))
        else:
            values = _like(numbers, np.append(_EDGES[:-1], (0, 1)), np.append(_EDGES[1:], (0, 1)))
            scales[name] = rough_scale(values, may_log=name != plan.roles.outcome) or Scale()
            rough.append(name)
    for column, found in _named(link, unnamed).items() if unnamed else ():
        categories[column] = tuple(name for name, _ in found.most_common())
    if rough:
        table = np.array([(scales[name].centre, scales[name].spread, scales[name].log_floor) for name in rough])
        histograms, noise = _total(link.ask_all(Message(SPREADS, {"scales": table}, {"columns": rough})), "spreads")
        scales |= {name: _refined(scales[name], each, noise) for name, each in zip(rough, histograms, strict=True)}
    usable = [name for name in plan.roles.features if name not in unnamed or len(categories[name]) > 1]
    inputs = [plan.input(name, categories.get(name, ())) for name in usable]
    return inputs, plan.scale_table(inputs, scales), hidden
