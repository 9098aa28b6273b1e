"""What a visitor can set on the Federation page, beside p, λ and sharing."""

from fmlada.ui.core.options import Dial, Menu
from fmlada.ui.federation.traffic import SLOWNESS

TOPIC = Menu(
    "topic", "Section", "rounds",
    {"rounds": "Round by round", "solvers": "Our solvers", "methods": "All federated methods", "record": "A real run"},
)  # fmt: skip
ROUND = Dial(
    "round", "Round", 1, 1, 1000, 1, "In a round, the coordinator asks every site one thing, and each replies."
)
OPT_IN = Menu(
    "opt_in", "Sites send X'X", "no", {"no": "No", "yes": "Yes, once"},
    "X'X is the table of how each measurement goes with each other one. If every site opts in to sending it, the "
    "coordinator can solve alone, and a few rounds are enough.",
)  # fmt: skip
SHARED = Menu("shared", "People in several tasks", "refuse", {"refuse": "Refuse", "deal": "Deal out"})
STRAGGLERS = Dial(
    "stragglers", "Stragglers, %", 0, 0, 90, 5, f"The chance that a site, in a round, is {SLOWNESS} times as slow."
)
DROPS = Dial("drops", "Dropped rounds, %", 0, 0, 90, 5, "The chance that a site does not answer a request.")

ALL: dict[str, Dial | Menu] = {option.key: option for option in (TOPIC, ROUND, OPT_IN, SHARED, STRAGGLERS, DROPS)}
