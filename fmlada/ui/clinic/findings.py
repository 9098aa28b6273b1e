"""Sentences that state a result. Each is computed from the numbers that its chart draws."""

import numpy as np
import pandas as pd

from fmlada._utils.text import number, with_interval
from fmlada.comparison.summary import FEWEST_FOR_INTERVAL, MEAN
from fmlada.comparison.wording import entry
from fmlada.data.study import Study
from fmlada.ui.clinic.decisions import Risks
from fmlada.ui.clinic.evidence import FEW, Measurement
from fmlada.ui.clinic.words import Words, short_names, some_of

SCORE = (
    "The score is how often, in 100 pairs of one with the outcome and one without, the right one gets the higher risk."
)
APPROACHES_EXPLAINED = "Alone: own records only. Together: sharing summaries. Pooled: one rule from all records."
FATES = ("found", "missed", "falsely flagged", "rightly cleared")  # In the order of `Hundred`.


def points(table: pd.DataFrame, approach: str, metric: str = "auc", task: str = MEAN) -> str:
    """A score out of 100 with its range, or a difference between two."""
    value, low, high = 100 * np.array(entry(table, approach, metric, task))
    if np.isnan(value):
        return "cannot be scored"
    return with_interval(value, low, high, signed=metric != "auc", places=1).replace("-", "−")


def change(table: pd.DataFrame, against: str, task: str = MEAN) -> str:
    """How working together compares with "local" or "pooled", by the interval of the paired difference."""
    _, low, high = entry(table, "fmlada", f"auc_minus_{against}", task)
    return "better" if low > 0 else "worse" if high < 0 else "unclear"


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
        return answer + guessing, "Any gap between the three comes from the kind of model, not from joining."
    opening = {"better": "Yes.", "worse": "No, it does harm.", "unclear": "It is unclear."}[change(table, "local")]
    answer = f"{opening} The average score is {together:.1f} together and {alone:.1f} alone"
    answer += ", a gap that could be chance." if change(table, "local") == "unclear" else "."
    details = [f"The gap is {points(table, 'fmlada', 'auc_minus_local')} points."]
    # A bootstrap of a handful of people can give a range of no width at all.
    large, short = np.flatnonzero(study.class_counts().min(axis=1) >= FEW), short_names(study.tasks)
    for kind, verb in (("better", "helps"), ("worse", "harms")):
        if names := [short[m] for m in large if change(table, "local", study.tasks[m]) == kind]:
            details.append(f"Joining clearly {verb} {some_of(names)}.")
    pooling = {"better": "does worse than", "worse": "does better than", "unclear": "is not clearly different from"}
    details.append(f"Pooling all the records {pooling[change(table, 'pooled')]} working together.")
    if study.stages and len(study.stages.names) == len(study.tasks):
        details.append(f"One pooled rule cannot tell the {words.groups} apart.")
    return answer + guessing, " ".join(details)


def on_small_groups(study: Study, words: Words, table: pd.DataFrame) -> str:
    """Why a group has no score, or no range. Empty if all have both."""
    scores, lows, _ = np.transpose([entry(table, "fmlada", "auc", task) for task in study.tasks])
    said = []
    if np.isnan(scores).any():
        said.append(f"A {words.group} with no score had no such pair to test, and is left out of the average.")
    if (np.isnan(lows) & ~np.isnan(scores)).any():
        said.append(
            f"A {words.group} with under {FEWEST_FOR_INTERVAL} of the rarer outcome has no range, and counts less."
        )
    return " ".join(said)


def what_matters(study: Study, table: pd.DataFrame, measurements: list[Measurement]) -> str:
    if not _beats_guessing(table):
        return "The model is not clearly better than guessing, so no measurement should be taken as a finding."
    if study.class_counts().min(axis=1).max() < FEW:
        return f"With under {FEW} of the rarer outcome everywhere, no measurement can be called steady."
    steady = [measurement.name for measurement in measurements if measurement.steady]
    if not steady:
        return "No measurement is steady, so none should be taken as a finding."
    count = f"{len(steady)} of the {len(study.features):,} measurements {'is' if len(steady) == 1 else 'are'}"
    return f"{count} steady{', led by' if len(steady) > 3 else ':'} {some_of(steady[:3])}."


def _too_few(rarer: int) -> str:
    return f"With only {rarer} of the rarer outcome, there are too few to tell."


def on_calibration(risks: Risks) -> str:
    if risks.rarer_people < FEW:
        return _too_few(risks.rarer_people)
    bands = risks.calibration()
    close = sum(band.low <= band.predicted <= band.high for band in bands)
    return f"In {close} of {len(bands)} bands, what happened matches the predicted risk, allowing for chance."


def on_benefit(risks: Risks, threshold: int, cases: int) -> str:
    if risks.rarer_people < FEW:
        return _too_few(risks.rarer_people)
    curves = risks.net_benefit(np.array([threshold / 100]), cases / 100)
    model, everybody = (round(100 * curve[0], 1) for curve in curves)
    rival, best = ("all", everybody) if everybody > 0 else ("none", 0.0)
    verdict = "better than" if model > best else "worse than" if model < best else "no better than"
    compared = f"{number(model, 1)}, {verdict} flagging {rival} ({number(best, 1)})".replace("-", "−")
    return f"Cases found per 100, less a charge for false alarms: {compared}."
