"""The story on one printed page: a single HTML file that loads nothing."""

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fmlada._utils import markup
from fmlada._utils.text import truncated
from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.model_selection.stability import RESAMPLES
from fmlada.ui.clinic import findings, setting
from fmlada.ui.clinic.evidence import APPROACHES, Measurement
from fmlada.ui.clinic.scenario import Scenario
from fmlada.ui.clinic.words import NOTICE, Words, outcome_in_general, short_names

# More rows than these would spill onto a second page.
_MOST_TASKS, _MOST_MEASUREMENTS = 6, 5
_TEMPLATES = Environment(loader=PackageLoader("fmlada.ui.clinic"), autoescape=True, undefined=StrictUndefined)


def _scores(study: Study, words: Words, results: pd.DataFrame) -> Markup:
    names = dict(zip(study.tasks, short_names(study.tasks), strict=True)) if 1 < len(study.tasks) <= _MOST_TASKS else {}
    rows = [
        [name, *(findings.points(results, approach, task=task) for approach in APPROACHES)]
        for task, name in (names | {MEAN: "Average"}).items()
    ]
    return markup.table([words.group.capitalize(), *APPROACHES.values()], rows)


def _strongest(study: Study, measurements: list[Measurement]) -> Markup:
    rows = [[one.name, one.direction, f"{one.kept} of {RESAMPLES}"] for one in measurements[:_MOST_MEASUREMENTS]]
    direction = f"When higher or present, {outcome_in_general(study)} is"
    return markup.table(["Strongest first", direction, "Chosen in repeat runs"], rows)


def handout(
    study: Study, words: Words, results: pd.DataFrame, measurements: list[Measurement], scenario: Scenario | None
) -> str:
    assert study.about
    return _TEMPLATES.get_template("handout.html").render(
        study=study,
        words=words,
        results=results,
        measurements=measurements,
        scenario=scenario,
        findings=findings,
        setting=setting,
        notice=NOTICE,
        scores=_scores(study, words, results),
        strongest=_strongest(study, measurements),
        limits=markup.headed_bullets(setting.limits(study, words)),
        source=truncated(study.about.source, 140),
    )
