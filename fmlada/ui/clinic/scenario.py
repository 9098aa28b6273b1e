"""What would happen to 100 people of one task, at a threshold and a prevalence, in numbers and in sentences."""

from dataclasses import dataclass
from functools import cached_property

from fmlada._utils.text import counted
from fmlada.data.study import Study
from fmlada.ui.clinic.decisions import Hundred, Risks
from fmlada.ui.clinic.words import FEW, Words, outcome_in, short_names


@dataclass(frozen=True, eq=False)
class Scenario:
    study: Study
    words: Words
    task: int
    risks: Risks
    threshold: int  # In percent.
    cases: int  # In every 100.

    @cached_property
    def counts(self) -> Hundred:
        return self.risks.hundred(self.threshold, self.cases)

    @property
    def assumed(self) -> bool:
        """Whether the prevalence is other than the task's own."""
        return self.cases != round(100 * self.risks.case.mean())

    @property
    def sentence(self) -> str:
        found, missed, alarms, _ = self.counts
        people, outcome = self.words.people, outcome_in(self.study, self.task)
        opening = (
            f"Suppose that {self.cases} of 100 {people} counted as {outcome}."
            if self.assumed
            else f"Of 100 {people}, {self.cases} would count as {outcome}."
        )
        return f"{opening} The model finds {found} and misses {missed}, with {counted(alarms, 'false alarm')}."

    @property
    def basis(self) -> str:
        assert self.study.classes
        case, where = self.risks.case, f"“{short_names(self.study.tasks)[self.task]}”"
        if self.study.stages:
            where += f" against “{short_names(self.study.classes)[0]}”"
        share = f"{100 * case.mean():.0f}" if 0.01 <= case.mean() <= 0.99 else f"{100 * case.mean():.2f}"
        said = [f"Estimated from {where}, where {case.sum():,} of {len(case):,} records ({share}%) had the outcome."]
        if self.assumed:
            said.append(f"The {self.cases} in 100 is an assumption, not a finding.")
        if self.risks.rarer_people < FEW:
            said.append(f"With only {self.risks.rarer_people} of the rarer outcome, the counts are rough.")
        return " ".join(said)
