"""Sentences about the study itself: who is in it, what would be shared, and what it cannot show."""

import numpy as np

from fmlada._utils.text import counted
from fmlada.data.study import Study
from fmlada.federation.disclosure import describe
from fmlada.federation.simulation import sent_by_default
from fmlada.ui.clinic.words import FEW, Words, short_names, some_of
from fmlada.ui.core.cache import per_study


def who(study: Study, words: Words) -> str:
    kind = "invented" if study.about and study.about.simulated else "real"
    groups = f"{len(study.tasks)} {words.groups}" if len(study.tasks) > 1 else f"one {words.group}"
    measurements = counted(len(study.measurements), "measurement")
    return f"{study.subject_count:,} {kind} {words.people}, {groups}, and up to {measurements} each."


def holder(words: Words) -> str:
    return words.group if words.places else "site"


def sharing(study: Study, words: Words) -> str:
    answer = f"In a real collaboration the records would stay at each {holder(words)}, and only summaries would leave."
    if len(study.tasks) == 1:
        return f"This study has one {words.group}, so there is nobody to join yet. {answer}"
    return answer if words.places else f"Imagine each {words.group} at a site of its own. {answer}"


def what_stays(study: Study, words: Words) -> list[str]:
    return [
        f"The records of all {study.subject_count:,} {words.people}",
        "Every single measurement and outcome",
        "Names and identifiers, which the model never uses",
    ]


@per_study(1)
def what_leaves(study: Study) -> list[str]:
    """From the protocol's own messages."""
    items = describe(sent_by_default(study))
    said = [item.meaning.replace("feature", "measurement") + ("" if item.noisy else ", exactly") for item in items]
    return [each[0].upper() + each[1:] for each in said]


def what_returns(words: Words) -> list[str]:
    return ["One shared list of the measurements worth using", f"A scoring rule for each {holder(words)}"]


PRIVACY_CAUTIONS = {
    "Random noise hides each person.": "By default a real site adds it to all that it sends. That costs accuracy.",
    "In this demonstration, nothing is kept apart.": "All the records are on one computer, and no noise is added. So a "
    "real collaboration may gain less than the next steps show.",
}


def limits(study: Study, words: Words) -> dict[str, str]:
    """Each under a short heading. Those that do not apply to this study are left out."""
    found = {}
    if study.about and study.about.simulated:
        found["Invented data."] = f"The results show how the method works, and nothing about real {words.people}."
    found["No outside test."] = (
        f"Every test used {words.people} the model had not seen, but from this study. Elsewhere it may do worse."
    )
    rarer = study.class_counts().min(axis=1)
    if small := [name for name, count in zip(short_names(study.tasks), rarer, strict=True) if count < FEW]:
        count = rarer.min() if len(small) == 1 else f"fewer than {FEW}"
        found["Small numbers."] = f"Results are shaky for {some_of(small, 2)}, with {count} of the rarer outcome."
    if (missing := np.isnan(study.X).mean()) >= 0.01:
        found["Missing values."] = f"{missing:.0%} of the values were missing, and were filled in or left out."
    if len(study.y) > study.class_counts().sum():
        found["Repeated records."] = f"Some {words.people} have several records, and each record counts in the results."
    if study.stages:
        found["One question at a time."] = f"Each {words.group} is a yes-or-no question. Picking among them is harder."
    return found | {
        "Optimistic ranges.": "They leave out how much the model itself would change with new data.",
        "Association, not cause.": "Changing a measurement need not change the outcome.",
        "No privacy here.": "It all ran on one computer. Real sites add noise, and may gain less from joining.",
    }
