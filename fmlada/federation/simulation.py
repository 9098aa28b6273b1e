"""The same protocol in one process, with each task of a study playing a site."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fmlada.data.study import Study
from fmlada.federation.messages import Exchange, Message
from fmlada.federation.plan import Plan
from fmlada.federation.site import Site
from fmlada.federation.site_data import SiteData, hold
from fmlada.intake import Roles


def in_process(sites: Mapping[str, Site]) -> Exchange:
    def exchange(requests: dict[str, Message]) -> dict[str, Message]:
        return {name: sites[name].answer(request) for name, request in requests.items()}

    return exchange


def check_separate(study: Study) -> None:
    """Each site makes its own folds, so a person at two sites would be trained on while held out."""
    if sum(len(np.unique(study.subject[rows])) for rows in study.task_rows()) > study.subject_count:
        raise ValueError(
            "These tasks share people, or copies of a row, so they cannot be separate sites. If they are different "
            "people, say that each site numbers its own (--ids-per-site), or that no row is a copy (--no-subject)."
        )


def data_of_sites(study: Study) -> dict[str, tuple[SiteData, list[str]]]:
    """What each site would hold, and the notes of its rules."""
    check_separate(study)
    held = {}
    for name, rows in zip(study.tasks, study.task_rows(), strict=True):
        own = replace(study.take(rows), task=np.zeros(len(rows), dtype=int), tasks=(name,))
        try:
            held[name] = hold(own, [(feature, None) for feature in study.features], {}, simulated=True)
        except ValueError as refusal:
            raise ValueError(f"“{name}” cannot take part. {refusal}") from None
    return held


def plan_of(study: Study) -> Plan:
    return Plan(
        Roles("outcome", "classes" if study.classes else "continuous", study.features, task="site"), study.classes
    )


def after_rules(study: Study) -> Study:
    """The values that the sites would use, pooled again, so that any method can be set beside the protocol."""
    X, place = np.full(study.X.shape, np.nan), {name: j for j, name in enumerate(study.features)}
    for rows, (site_data, _) in zip(study.task_rows(), data_of_sites(study).values(), strict=True):
        X[np.ix_(rows, np.array([place[name] for name, _ in site_data.columns], dtype=int))] = site_data.X
    return replace(study, X=X)
