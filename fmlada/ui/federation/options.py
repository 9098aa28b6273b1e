"""What a visitor can set on the Federation page, beside p, λ and sharing."""

from fmlada.ui.core.options import Dial, Menu
from fmlada.ui.federation.traffic import SLOWNESS

# There is no default section, so that a link with only a `round` can open on the rounds.
TOPIC = Menu(
    "topic", "Section", "",
    {
        "rounds": "Round by round", "solvers": "Our solvers",
        "methods": "All methods", "record": "A real run",
    },
)  # fmt: skip
ROUND = Dial(
    "round", "Round", 1, 1, 1000, 1, "In a round, the coordinator asks every site one thing, and each replies."
)
STRAGGLERS = Dial(
    "stragglers", "Stragglers, %", 0, 0, 90, 5, f"The chance that a site, in a round, is {SLOWNESS} times as slow."
)
DROPS = Dial("drops", "Dropped rounds, %", 0, 0, 90, 5, "The chance that a site does not answer a request.")

ALL: dict[str, Dial | Menu] = {option.key: option for option in (TOPIC, ROUND, STRAGGLERS, DROPS)}
