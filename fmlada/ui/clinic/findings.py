"""Sentences that state a result. Each is computed from the numbers that its chart draws."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fmlada._utils.text import number, with_interval
from fmlada.comparison.learning_curve import LearningCurve, sites_with_curves
from fmlada.comparison.summary import FEWEST_FOR_INTERVAL, MEAN
from fmlada.comparison.wording import (
    CALIBRATION,
    Entry,
    entries,
    entry,
    miscalibrated,
    reach_of_gain,
    where_risks_are_off,
    worth_of_partners,
)
from fmlada.data.study import Study
from fmlada.ui.clinic.decisions import Risks
from fmlada.ui.clinic.measurements import Measurement
from fmlada.ui.clinic.words import FEW, Words, short_names, some_of
from fmlada.ui.compare.partners import Position

SCORE = (
    "The score is how often, in 100 pairs of one with the outcome and one without, the right one gets the higher risk."
)
APPROACHES_EXPLAINED = (
    "All three use the same method. Alone: own records only. Together: a rule for each, learned with the others. "
    "Pooled: the same weights for all."
)
FATES = ("found", "missed", "falsely flagged", "rightly cleared")  # In the order of `Hundred`.
_SLIGHT = 0.01  # Of AUC. If even the top of its range is below this, a gain is not worth the name.
_CLOSE = 1.5  # Calibration is close if its ranges lie within this factor of the ideal.


def _points(found: Entry, signed: bool) -> str:
    value, low, high = 100 * np.array(found)
    return "cannot be scored" if np.isnan(value) else with_interval(value, low, high, signed, 1).replace("-", "−")


def points(table: pd.DataFrame, approach: str, metric: str = "auc", task: str = MEAN) -> str:
    """A score out of 100 with its range, or a difference between two."""
    return _points(entry(table, approach, metric, task), signed=metric != "auc")


def _kind(gap: Entry) -> str:
    _, low, high = gap
    return "better" if low > 0 else "worse" if high < 0 else "unclear"


def change(table: pd.DataFrame, against: str) -> str:
    """How working together compares with "local" or "pooled", by the interval of the paired difference."""
    return _kind(entry(table, "fmlada", f"auc_minus_{against}"))


def _beats_guessing(table: pd.DataFrame) -> bool:
    return entry(table, "fmlada", "auc")[1] > 0.5


def joining(study: Study, words: Words, table: pd.DataFrame) -> tuple[str, str]:
    """The answer, and what else to know."""
    together, alone = (100 * entry(table, approach, "auc")[0] for approach in ("fmlada", "local"))
    if np.isnan(together):
        return f"We cannot tell: no {words.group} has enough of both outcomes to be scored.", ""
    if (rarer := study.class_counts().sum(axis=0).min()) < FEW:
        return _too_few(rarer), f"The average score is {together:.1f} together and {alone:.1f} alone."
    guessing = "" if _beats_guessing(table) else " It is not clearly better than guessing."
    if len(study.tasks) == 1:
        answer = f"With one {words.group} there is nobody to join. The model scores {points(table, 'fmlada')}."
        return answer + guessing, "Alone, together and pooled are then one method on the same records."
    opening = {"better": "Yes.", "worse": "No, it does harm.", "unclear": "It is unclear."}[change(table, "local")]
    if change(table, "local") == "unclear" and entry(table, "fmlada", "auc_minus_local")[2] < _SLIGHT:
        opening = "No, hardly at all."
    answer = f"{opening} The average score is {together:.1f} together and {alone:.1f} alone"
    answer += ", a gap that could be chance." if change(table, "local") == "unclear" else "."
    details = [f"The gap is {points(table, 'fmlada', 'auc_minus_local')} points."]
    large, short = np.flatnonzero(study.class_counts().min(axis=1) >= FEW), short_names(study.tasks)
    gaps = entries(table, "fmlada", "auc_minus_local")
    for kind, verb in (("better", "helps"), ("worse", "harms")):
        if names := [short[m] for m in large if _kind(gaps[study.tasks[m]]) == kind]:
            details.append(f"Joining clearly {verb} {some_of(names)}.")
    pooling = {"better": "does worse than", "worse": "does better than", "unclear": "is not clearly different from"}
    details.append(f"Pooling all the records {pooling[change(table, 'pooled')]} working together.")
    if change(table, "local") == "unclear" and sites_with_curves(study):
        details.append(f"With fewer {words.people}, the answer may differ.")
    if study.stages and len(study.stages.names) == len(study.tasks):
        details.append(f"One pooled rule cannot tell the {words.groups} apart.")
    return answer + guessing, " ".join(details)


def on_small_groups(study: Study, words: Words, table: pd.DataFrame) -> str:
    """Why a group has no score, or no range. Empty if all have both."""
    found = entries(table, "fmlada", "auc")
    scores, lows, _ = np.transpose([found[task] for task in study.tasks])
    said = []
    if np.isnan(scores).any():
        said.append(f"A {words.group} with no score had no such pair to test, and is left out of the average.")
    if (np.isnan(lows) & ~np.isnan(scores)).any():
        said.append(
            f"A {words.group} with under {FEWEST_FOR_INTERVAL} of the rarer outcome has no range, and counts less."
        )
    return " ".join(said)


def why_not_sites(study: Study, words: Words) -> str:
    if len(study.tasks) == 1:
        return f"This study has one {words.group}, so there is nobody to join."
    return f"These {words.groups} share some {words.people}, so they cannot stand for separate sites."


def on_partners(study: Study, words: Words, now: Position) -> str:
    alone, together = (100 * draws[0] for draws in now.curve.at(now.size))
    return (
        f"“{short_names(study.tasks)[now.site]}” scores {together:.1f} together and {alone:.1f} alone, a gap of "
        f"{_points(now.curve.gain(now.size), signed=True)} points. {reach_of_gain(now.curve, words.people)}"
    )


def partners_everywhere(study: Study, words: Words, curves: Mapping[int, LearningCurve], size: int) -> dict[str, str]:
    """By site. Every curve at hand is told, so that the handout cannot show only the best."""
    return {
        f"{short_names(study.tasks)[site]}.": f"{worth_of_partners(curve, min(size, curve.sizes[-1]), words.people)} "
        + reach_of_gain(curve, words.people)
        for site, curve in sorted(curves.items())
    }


def newcomer(study: Study, words: Words, members: pd.DataFrame, newcomers: pd.DataFrame) -> tuple[str, str]:
    """The answer, and what else to know."""
    as_new, as_member = (100 * entry(table, "fmlada", "auc")[0] for table in (newcomers, members))
    if np.isnan(as_new):
        return f"We cannot tell: no {words.group} has enough of both outcomes to be scored.", ""
    scores = f"The average score is {as_new:.1f} as a newcomer, and {as_member:.1f} as a member."
    if (rarer := study.class_counts().sum(axis=0).min()) < FEW:
        return _too_few(rarer), scores
    opening = "" if _beats_guessing(newcomers) else "There the model is not clearly better than guessing. "
    _, low, high = 100 * np.array(entry(newcomers, "fmlada", "auc_prediction"))
    details = []
    if off := where_risks_are_off(study, newcomers, "fmlada", words.groups):
        details.append(f"{off} A newcomer should check the risks on its own {words.people} first.")
    if low > 50:
        details.append(f"Another {words.group} like these can expect a score of {low:.0f} to {high:.0f}.")
    else:
        details.append(f"These {len(study.tasks):,} {words.groups} cannot promise a good score at the next one.")
    return opening + scores, " ".join(details)


def what_matters(study: Study, table: pd.DataFrame, measurements: list[Measurement]) -> str:
    if not _beats_guessing(table):
        return "The model is not clearly better than guessing, so no measurement should be taken as a finding."
    if study.class_counts().min(axis=1).max() < FEW:
        return f"With under {FEW} of the rarer outcome everywhere, no measurement can be called steady."
    steady = [measurement.name for measurement in measurements if measurement.steady]
    if not steady:
        return "No measurement is steady, so none should be taken as a finding."
    used = f"The model uses {len(measurements):,} of the {len(study.measurements):,} measurements."
    count = f"{len(steady)} {'is' if len(steady) == 1 else 'are'}"
    return f"{used} {count} steady{', led by' if len(steady) > 3 else ':'} {some_of(steady[:3])}."


def _too_few(rarer: int) -> str:
    return f"With only {rarer} of the rarer outcome, there are too few to tell."


def calibration_verdict(study: Study, table: pd.DataFrame, task: int) -> str:
    """A few words on one task's risks. They are called a good match only where the ranges rule out a poor one."""
    level, spread = miscalibrated(study, table, "fmlada")[task]
    faults = [{1: "too low", -1: "too high"}.get(level), {1: "too timid", -1: "too extreme"}.get(spread)]
    if level or spread:
        return " and ".join(filter(None, faults))
    if study.class_counts()[task].min() < FEW:
        return "too few to tell"
    ends = np.array([entry(table, "fmlada", metric, study.tasks[task])[1:] for metric in CALIBRATION])
    return "about right" if np.all((ends > 1 / _CLOSE) & (ends < _CLOSE)) else "not clearly off, but unsure"


def on_calibration(study: Study, words: Words, table: pd.DataFrame, task: int) -> str:
    """For one task, and a warning of any others."""
    if (rarer := study.class_counts()[task].min()) < FEW and not miscalibrated(study, table, "fmlada")[task].any():
        return _too_few(rarer)
    ratio, slope = (with_interval(*entry(table, "fmlada", key, study.tasks[task]), places=2) for key in CALIBRATION)
    here = f"Here: {calibration_verdict(study, table, task)}. Seen ÷ predicted {ratio}, slope {slope}; 1 is ideal."
    return f"{here.replace('-', '−')} {where_risks_are_off(study, table, 'fmlada', words.groups)}".strip()


def on_benefit(risks: Risks, threshold: int, cases: int) -> str:
    if risks.rarer_people < FEW:
        return _too_few(risks.rarer_people)
    curves = risks.net_benefit(np.array([threshold / 100]), cases / 100)
    model, everybody = (round(100 * curve[0], 1) for curve in curves)
    rival, best = ("all", everybody) if everybody > 0 else ("none", 0.0)
    verdict = "better than" if model > best else "worse than" if model < best else "no better than"
    compared = f"{number(model, 1)}, {verdict} flagging {rival} ({number(best, 1)})".replace("-", "−")
    return f"Cases found per 100, less a charge for false alarms: {compared}."
