"""The story on one printed page: a single HTML file that loads nothing."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import pandas as pd

from fmlada.clinic import findings, setting
from fmlada.clinic.decisions import Hundred
from fmlada.clinic.evidence import APPROACHES
from fmlada.clinic.measurements import Measurement
from fmlada.clinic.words import NOTICE, Words, short
from fmlada.comparison.summary import MEAN
from fmlada.data.study import Study
from fmlada.tuning.stability import RESAMPLES

# More rows than these would spill onto a second page.
_MOST_TASKS, _MOST_MEASUREMENTS = 6, 5


def tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def headed(points: dict[str, str]) -> str:
    """A list whose items each open with a few bold words."""
    return "<ul>" + "".join(f"<li>{tag('b', head)} {escape(text)}</li>" for head, text in points.items()) + "</ul>"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["".join(tag("th", cell) for cell in head), *("".join(tag("td", cell) for cell in row) for row in rows)]
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def joining_section(study: Study, words: Words, table: pd.DataFrame) -> str:
    tasks = [*study.tasks, MEAN] if 1 < len(study.tasks) <= _MOST_TASKS else [MEAN]
    rows = [
        [short(task, 24) or "Average", *(findings.points(table, approach, task=task) for approach in APPROACHES)]
        for task in tasks
    ]
    return (
        tag("h2", "Does joining help?")
        + tag("p", " ".join(findings.joining(study, words, table)))
        + _table([words.group.capitalize(), *APPROACHES.values()], rows)
        + tag("small", f"{findings.SCORE} In brackets: the 95% range. {findings.APPROACHES_EXPLAINED}")
    )


def measurements_section(study: Study, table: pd.DataFrame, measurements: list[Measurement]) -> str:
    rows = [[short(one.name), one.direction, f"{one.kept} of {RESAMPLES}"] for one in measurements[:_MOST_MEASUREMENTS]]
    return (
        tag("h2", "Which measurements matter?")
        + tag("p", findings.what_matters(study, table, measurements))
        + _table(["Strongest first", "When higher or present, the outcome is", "Chosen in repeat runs"], rows)
    )


def hundred_section(words: Words, counts: Hundred, text: str) -> str:
    dots = "".join(f"<i class='{kind}'></i>" * count for kind, count in counts._asdict().items())
    key = " ".join(
        f"<i class='{kind}'></i> {escape(label)}" for kind, label in zip(counts._fields, findings.FATES, strict=True)
    )
    return (
        tag("h2", f"What happens to 100 {words.people}?")
        + f"<div class='hundred'><div class='dots'>{dots}</div><div>{tag('p', text)}<p>{key}</p></div></div>"
    )


def handout(study: Study, words: Words, sections: Iterable[str]) -> str:
    assert study.about
    style = Path(__file__).with_name("handout.css").read_text(encoding="utf-8")
    return (
        f"<!doctype html><html lang='en'><meta charset='utf-8'>{tag('title', study.about.title)}<style>{style}</style>"
        + "<body><button onclick='print()'>Print</button>"
        + tag("h1", study.about.title)
        + tag("strong", NOTICE)
        + tag("p", f"{setting.who(study, words)} {words.who}")
        + "".join(sections)
        + tag("h2", "Limits")
        + headed(setting.limits(study, words))
        + tag("small", f"Source: {short(study.about.source, 140)}.")
        + "</body></html>"
    )
