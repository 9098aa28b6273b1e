"""The first round: from what each site says it has, one list of features and categories for all."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fmlada._utils.text import listed
from fmlada._utils.typing import Bools, Floats, Ints
from fmlada.federation.messages import Message
from fmlada.federation.plan import Plan
from fmlada.intake import Encoding
from fmlada.intake.encoding import Input
from fmlada.intake.tables.column import fold, numbers_first

Places = dict[str | None, int]  # Where a site holds each category of a column; None stands for its numbers.


@dataclass(frozen=True, eq=False)
class SharedSchema:
    encoding: Encoding
    picks: dict[str, Ints]  # For each site, where it holds each feature; -1 if it does not.
    facts: dict[str, dict[str, Any]]  # What each site said of itself.

    def each(self, fact: str) -> Floats:
        return np.array([facts[fact] for facts in self.facts.values()], dtype=float)

    @property
    def scored(self) -> Bools:
        return self.each("scored") > 0

    @property
    def by_products(self) -> bool:
        """Whether every site will send X'X, so that the coordinator can solve alone."""
        tall = self.each("rows") >= 2 * len(self.encoding.features)
        return bool(self.each("sends products").all() and tall.all())


def _places(facts: dict[str, Any]) -> dict[str, Places]:
    places: dict[str, Places] = {}
    for place, (column, category) in enumerate(facts["features"]):
        places.setdefault(column, {})[category] = place
    return places


def _input(column: str, places: Mapping[str, Places], missing: list[str]) -> Input:
    numeric = [site for site, held in places.items() if None in held]
    worded = [site for site, held in places.items() if held and None not in held]
    if numeric and worded:
        raise ValueError(
            f"The columns do not match: “{column}” holds numbers at {listed(numeric)} and words at {listed(worded)}. "
            "Code it alike everywhere, and prepare the study again."
        )
    spellings = {fold(name): name for site in reversed(worded) for name in map(str, places[site])}
    categories = tuple(spellings[key] for key in sorted(spellings, key=numbers_first))
    return Input(column, categories, tuple(dict.fromkeys(missing)))


def _picks(each: Input, held: Places) -> list[int]:
    by_category = {name and fold(name): place for name, place in held.items()}
    return [by_category.get(fold(name), -1) for name in each.shown] or [held.get(None, -1)]


def agree(plan: Plan, replies: Mapping[str, Message]) -> SharedSchema:
    """A column that no site measures is left out."""
    facts = {site: reply.facts for site, reply in replies.items()}
    places, inputs = {site: _places(said) for site, said in facts.items()}, []
    for column in plan.roles.features:
        held = {site: places[site].get(column, {}) for site in facts}
        missing = [code for said in facts.values() for code in said["codes for missing"].get(column, ())]
        inputs += [_input(column, held, missing)] if any(held.values()) else []
    if not inputs:
        raise ValueError("No feature is measured in enough patients at any site.")
    picks = {
        site: np.array([pick for each in inputs for pick in _picks(each, held.get(each.column, {}))])
        for site, held in places.items()
    }
    return SharedSchema(Encoding(tuple(inputs), tuple(facts), plan.roles.task), picks, facts)
