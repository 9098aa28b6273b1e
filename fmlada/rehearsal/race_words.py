"""What a reader must know to judge the race of the methods."""

from fmlada.federation.messages import FOLDS, ROW_SETS
from fmlada.intake.errors import listed
from fmlada.rehearsal.entrants import ENTRANTS, ROUNDS, entrants_for
from fmlada.rehearsal.network import Network
from fmlada.rehearsal.traffic import NUMBER, SLOWNESS
from fmlada.tuning.grid import Grid

FAULTS = (
    f"FedAvg and MOCHA keep to a deadline: a straggler does 1/{SLOWNESS} of its work, and a silent site is skipped."
    "\n\nFMLADA waits for every site, as a real run does, and asks a silent one again. Its model stays the same, and "
    "it loses time. The other methods wait too."
    "\n\nHere a drop costs one round. In a real run it can take minutes, and a site that stays away stops the run."
)


def notes(network: Network) -> dict[str, list[str]]:
    scoring = [
        f"On the sites' own {FOLDS} folds, after their rules. For each fold, every method takes one setting of its own "
        f"grid, by cross-validation among the other folds, and runs for at most {ROUNDS} rounds.",
        "“Each site alone” and “Pooled” are tuned as on the Compare page. Pooling sends the rows themselves.",
        "Differences that are small beside the intervals may be chance.",
    ]
    if unscored := [site for site, holding in network.holdings.items() if not holding.scored]:
        scoring.append(f"Too small for folds, so trained on but not scored: {listed(unscored)}.")
    if absent := [entrant.name for key, entrant in ENTRANTS.items() if key not in entrants_for(network)]:
        scoring.append(f"Left out, for lack of two classes or of enough patients to send X'X: {listed(absent)}.")
    counting = [
        f"{NUMBER} bytes for each number, in both directions, summed over the sites. It covers a first round for "
        "alignment, the rounds of one fit, repeated requests, and handing out the model.",
        "Tuning is counted for no method. It multiplies the bytes: a tuned run of FMLADA carries up to "
        f"{len(Grid().settings) * len(ROW_SETS):,} fits in each message.",
        "Time counts rounds and waiting. It leaves out that methods compute more or less in a round.",
    ]
    return {"How methods are scored": scoring, "How costs are counted": counting}
