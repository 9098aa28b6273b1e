"""The step with one slider: what partners are worth to a hospital with few patients."""

from fmlada.comparison.learning_curve import FEWEST_PEOPLE, sites_with_curves
from fmlada.comparison.wording import worth_of_partners
from fmlada.data.study import Study
from fmlada.ui.clinic import figures, findings
from fmlada.ui.clinic.frame import say
from fmlada.ui.clinic.options import SCENE
from fmlada.ui.clinic.words import Words, words_for
from fmlada.ui.compare.partners import position, site_picker
from fmlada.ui.core import live, options
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.results import study_of
from fmlada.ui.core.widgets import Chart, Widget


def view(choices: Choices) -> list[Widget]:
    if choices[SCENE] != "partners" or not (now := position(choices)):
        return []
    study = study_of(choices)
    words = words_for(choices[options.DATA], study)
    chart = Chart(
        "partners",
        figures.partners_figure(now.curve, now.size, words),
        worth_of_partners(now.curve, now.size, words.people),
        f"We drew that many {words.people} at random, built the model alone and together, and tested both on the "
        f"{words.group}'s other {words.people}. The curves are averages of many such draws. Shading is the 95% range.",
        findings.on_partners(study, words, now),
        "calc(var(--screen) - 4.4rem)",
        zoom=now.site,
    )
    return [chart, now.slider(f"Our {words.group} has this many {words.people}")]


def show(study: Study, words: Words, parts: dict[str, Widget]) -> None:
    if not study.tasks_are_sites:
        say(findings.why_not_sites(study, words))
    elif not sites_with_curves(study):
        say(f"No {words.group} has {FEWEST_PEOPLE} of the rarer outcome, so there are too few to tell.")
    else:
        if not parts:
            say(f"First the model must be built again from fewer {words.people}.", "This can take a few minutes.")
        site_picker(study, f"Our {words.group}", bool(parts))
        for part in parts.values():
            live.show(part)
