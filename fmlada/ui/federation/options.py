"""What a visitor can set on the Federation page, beside p, λ and sharing."""

from math import log

from fmlada.ui.core.options import Dial, Menu
from fmlada.ui.federation.traffic import SLOWNESS

BUDGETS = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)


class _BudgetDial(Dial):
    def parse(self, text: str) -> float:
        """The nearest of `BUDGETS`, since those are scored ahead."""
        value = super().parse(text)
        return min(BUDGETS, key=lambda each: abs(log(each / value)))


# There is no default section, so that a link with only a `round` can open on the rounds.
TOPIC = Menu(
    "topic", "Section", "",
    {
        "privacy": "Privacy", "rounds": "Round by round", "leak": "Why add noise?", "solvers": "Our solvers",
        "methods": "All methods", "record": "A real run",
    },
)  # fmt: skip
EPSILON = _BudgetDial(
    "epsilon", "Privacy budget ε", 4.0, BUDGETS[0], BUDGETS[-1], 0.301,
    "How much a site's summary may depend on any one patient. A smaller ε means more noise. Each site sets its own; "
    "the default is 4.",
    log=True,
)  # fmt: skip
OPT_IN = Menu(
    "opt_in", "Sites opt in to no noise", "no", {"no": "No", "yes": "Yes"},
    "A site may choose to send its summary exactly, once, and give up the guarantee. A real site must be large for "
    "its number of features to do so; this simulation lets every site.",
)  # fmt: skip
PATIENTS = Dial("clinic_size", "Patients at the clinic", 60, 10, 100, 5, "A smaller site has smaller folds.")
# Its default stands for no round named, which shows the first.
ROUND = Dial(
    "round", "Round", 0, 1, 1000, 1, "In a round, the coordinator asks every site one thing, and each replies."
)
STRAGGLERS = Dial(
    "stragglers", "Stragglers, %", 0, 0, 90, 5, f"The chance that a site, in a round, is {SLOWNESS} times as slow."
)
DROPS = Dial("drops", "Dropped rounds, %", 0, 0, 90, 5, "The chance that a site does not answer a request.")

ALL: dict[str, Dial | Menu] = {
    option.key: option for option in (TOPIC, EPSILON, OPT_IN, PATIENTS, ROUND, STRAGGLERS, DROPS)
}
