"""Find categories that are one thing under two names, such as `M` and `Male`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fmlada._utils.text import listed
from fmlada.intake import limits
from fmlada.intake.errors import QuestionError
from fmlada.intake.tables.column import Labels, fold
from fmlada.intake.tables.corrections import Corrections
from fmlada.intake.tables.table import SOURCE, Table

_FEW_CATEGORIES = 4
_ENOUGH_ROWS = 10


def _abbreviates(short: str, long: str) -> bool:
    """`M` for `Male`, `neg` for `negative` or `N` for `No`; not the stage `II` for `IIA`, nor `A` for `AB`."""
    short, long = fold(short), fold(long)
    return (
        long.isalpha() and long.startswith(short) and len(short) <= 3 and (len(long) > len(short) + 1 or long == "no")
    )


def abbreviations(labels: Sequence[str]) -> dict[str, str]:
    """Each short label with the one label that spells it out. One such pair among other labels may be chance."""
    longer = {short: [long for long in labels if long != short and _abbreviates(short, long)] for short in labels}
    pairs = {short: longs[0] for short, longs in longer.items() if len(longs) == 1 and not longer[longs[0]]}
    is_numeral = all(set(fold(short)) <= set("ivx") for short in pairs)
    initials = [label for label in labels if len(label) == 1]
    is_only_initial = len(labels) == 3 and initials == list(pairs)  # As in M, Male and Female.
    return pairs if not is_numeral and (len(pairs) > 1 or is_only_initial) else {}


def _worded(table: Table, columns: Iterable[str], corrections: Corrections) -> dict[str, Labels]:
    exempt = set(map(table.find, corrections.as_is))
    worded = (name for name in columns if name not in exempt and not table[name].is_numeric)
    return {name: table[name].labels for name in worded if table[name].spellings <= limits.CATEGORIES.most}


def propose_merges(table: Table, features: Iterable[str], corrections: Corrections) -> Corrections:
    """The corrections that `table` has had, and a merge for each abbreviation left in its features."""
    merges = list(corrections.merge_values)
    for name, labels in _worded(table, features, corrections).items():
        pairs = abbreviations(labels.names)
        # What the user merged into a short label follows that label.
        merges = [(column, old, pairs.get(new, new) if column == name else new) for column, old, new in merges]
        merged = {fold(old) for column, old, _ in merges if column == name}
        merges += [(name, short, long) for short, long in pairs.items() if fold(short) not in merged]
    return replace(corrections, merge_values=tuple(merges))


def check_shared_categories(table: Table, features: Iterable[str], sites: Labels, corrections: Corrections) -> None:
    """Ask if two sites have as many categories but none in common, as when one writes 1 and 2 for M and F."""
    if len(sites.names) == 1 and SOURCE in table.columns:
        sites = table[SOURCE].ids
    for name, labels in _worded(table, features, corrections).items():
        known = (labels.of_row >= 0) & (sites.of_row >= 0)
        counts = np.zeros((len(sites.names), len(labels.names)), dtype=int)
        np.add.at(counts, (sites.of_row[known], labels.of_row[known]), 1)
        has, sizes = counts > 0, np.count_nonzero(counts, axis=1)
        judged = (counts.sum(axis=1) >= _ENOUGH_ROWS) & (sizes > 1) & (sizes <= _FEW_CATEGORIES)
        if len(labels.names) > 3 * _FEW_CATEGORIES or not judged.any():
            continue
        first = int(np.argmax(counts.sum(axis=1) * judged))
        shared = np.count_nonzero(has & has[first], axis=1)
        # Of two common categories, even one that differs is telling, as when only 1 has been merged into M.
        is_pair = (sizes == 2) & (np.sort(counts, axis=1)[:, -2] >= _ENOUGH_ROWS)
        apart = judged & (sizes == sizes[first]) & ((shared == 0) | ((shared == 1) & is_pair & is_pair[first]))
        if apart.any():
            ours, theirs = (
                f"{listed(np.array(labels.names)[has[site]])} at “{sites.names[site]}”"
                for site in (first, int(apart.argmax()))
            )
            raise QuestionError(
                f"“{name}” is {ours}, but {theirs}. Merge the values that mean the same, or keep the column as it is.",
                "corrections",
                "--merge-values COL VALUE NEW or --as-is COL",
            )
