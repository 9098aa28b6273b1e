"""What happens in each round, in plain sentences."""

from typing import NamedTuple

from fmlada._utils.text import counted, listed
from fmlada.alignment import FEWEST_PEOPLE
from fmlada.federation.messages import FOLDS
from fmlada.federation.record import Record
from fmlada.federation.site_data import PEOPLE_PER_FEATURE, PEOPLE_PER_FEATURE_IN_A_FOLD, SMALLEST_CELL
from fmlada.ui.federation.simulation import Network, Replay


class Story(NamedTuple):
    name: str
    asked: str
    sent: str
    made: str


_STORIES = {
    "describe": Story(
        "Introductions",
        "“Who is there, and what do you measure?”",
        "Each counts its patients, as drawn here, and names the measurements that it has.",
        "It makes one list of {features} for all. There is no model yet.",
    ),
    "summarise": Story(
        "Summaries",
        "“Sum up each measurement over your patients.”",
        "Each sends counts, averages, spreads, and how each measurement goes with the outcome, as drawn here.",
        "It works out common units, so that weights from different sites can be compared.",
    ),
    "products": Story(
        "Summaries, with X'X",
        "“Sum up each measurement, and each pair of them, over your patients.”",
        "Each sends how every measurement goes with the outcome, as drawn here, and with every other one.",
        "With these sums it fits the whole model alone, and keeps {kept} of {features}.",
    ),
    "first": Story(
        "Each site alone",
        "“Fit a cautious model to your own patients.”",
        "Each sends one weight for each measurement. Orange points to {positive}, and blue away from it.",
        "It sets the answers side by side. So far, no site has learned from another.",
    ),
    "step": Story(
        "Coming to agree",
        "“Here are the weights that I suggest for you. Fit your patients again, staying near them.”",
        "Each sends its new weights. They differ from the joint model by at most {apart:.2g}.",
        "It blanks, for all sites at once, each measurement that helps too little. It keeps {kept} of {features}.",
    ),
    "folds": Story(
        "Finishing the trial models",
        "“The model is done. Go on with the trial models, which each leave some patients out.”",
        "Each sends weights for the trial models only. Drawn here are its last ones for the model itself.",
        "The model stays as it is, with {kept} of {features}.",
    ),
    "score": Story(
        "Scoring",
        "“Try the {folds} trial models, each on the patients that it left out.”",
        "Each sends totals, which give the {metric} drawn here. No patient's own score is sent.",
        "The model keeps {kept} of {features}. When tuning, it would choose the settings now.",
    ),
    "calibrate": Story(
        "From scores to risks",
        "“At your site, how fast does risk rise with the score?”",
        "Each sends a slope, as drawn here, an offset, and how sure it is of the slope.",
        "It finds the slope that is typical of the scored sites, to steady the small ones.",
    ),
    "assess": Story(
        "The result",
        "“How well does it work, on patients that it did not learn from?”",
        "Each sends its held-out {metric}, with a 95% interval.",
        "It writes the model, with {kept} of {features}. {result}",
    ),
}

RULES = (
    f"A site needs {FEWEST_PEOPLE} patients, and {SMALLEST_CELL} in each class of the outcome. It splits them into "
    f"{FOLDS} fixed groups, called folds, and sets aside any value that would single out fewer than {SMALLEST_CELL} "
    "patients of a fold. A real site also needs "
    f"{PEOPLE_PER_FEATURE} patients for each feature to take part, and {PEOPLE_PER_FEATURE_IN_A_FOLD} in every fold to "
    "be scored; this simulation goes on without them. The coordinator cannot change these rules."
)
PROTECTS = (
    "No row is sent. A site answers only a few kinds of request, with sums, weights and scores.",
    "No message grows with the number of patients, and sites never talk to each other.",
    "In a real run, each site keeps a readable log of everything that it sent.",
)
LEAKS = (
    "Summaries can leak. Someone who knows all patients of a fold but one can work out that one from the sums.",
    "Where a fold has about as few patients as features, the replies give its whole rows away.",
    "Many rounds reveal about as much as opting in to send X'X. A tuned fit reveals it in its first rounds.",
    "It is not differential privacy: no noise is added, and the coordinator sees each site's own numbers.",
)


def size(count: float) -> str:
    """Bytes, to three figures."""
    for unit in ("B", "kB", "MB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.3g} GB"


def unlike_a_real_run(network: Network) -> str:
    """What the simulation shows that real sites would refuse to send. Empty if there is nothing."""
    if absent := network.excused("take no part"):
        return (
            f"Only a simulation can run this. With under {PEOPLE_PER_FEATURE} patients a feature, the replies could "
            f"give rows away, so {listed(absent, 3)} would take no part in a real run."
        )
    if unscored := network.excused("not be scored"):
        return (
            f"A real run would not score {listed(unscored, 3)}: with under {PEOPLE_PER_FEATURE_IN_A_FOLD} patients a "
            "feature in a fold, the replies could give rows away. Here they are scored."
        )
    return ""


def result(record: Record) -> str:
    return f"Mean held-out {record.metric}: {record.mean}." if record.mean else "No site could be scored."


def story(replay: Replay, place: int, positive: str) -> Story:
    """`positive` is what a positive weight points to."""
    (act, sent, model), record = replay.frames[place], replay.record
    facts = {
        "features": counted(record.features, "measurement"),
        "kept": model.any(axis=1).sum(),
        "apart": abs(sent - model).max() if act == "step" else 0,
        "positive": positive,
        "folds": FOLDS,
        "metric": record.metric,
        "result": result(record)
        if model.any()
        else "It gives everybody at a site the same score, so it tells nothing.",
    }
    if act == "summarise" and record.solver == "descent":
        act = "products"
    elif act == "step" and replay.frames[place - 1].act == "summarise":
        act = "first"
    return Story(*(sentence.format(**facts) for sentence in _STORIES[act]))
