"""Every method that can be compared. Each tunes itself on the rows that it is given, by the same rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fmlada.baselines import cocoa, dgsp, dnsp, dsml, fedavg, local, m3t, mocha, pooled, primal_dual, published
from fmlada.data.study import Study
from fmlada.evaluation.crossval import Candidates
from fmlada.model import Model
from fmlada.settings import AS_PUBLISHED, check_choice
from fmlada.tuning.procedure import RECOMMENDED, Procedure
from fmlada.tuning.search import Tick, near_best, search

Learner = Callable[[Study, Tick], Model]


@dataclass(frozen=True)
class Method:
    name: str
    learn: Learner
    takes_continuous: bool = False
    refusal: Callable[[int, int], str | None] = lambda features, tasks: None  # Why a study is too large, if it is.


def _searching(
    for_classes: Candidates, for_numbers: Candidates | None = None, align: str = "scale", alone: bool = False
) -> Learner:
    def learn(study: Study, tick: Tick) -> Model:
        found = search(study, for_classes if study.classes or not for_numbers else for_numbers, align, tick)
        return found.model(study, found.weights_per_task() if alone else near_best(found.tally.mean, found.tally.error))

    return learn


# The two references come first, since every other result is set against them.
METHODS = {
    "local": Method("Each task alone", _searching(local.candidates, local.regression_candidates, alone=True), True),
    "pooled": Method("Pooled", _searching(pooled.candidates, pooled.regression_candidates), True),
    "fmlada": Method("FMLADA", RECOMMENDED.learn, True),
    "published": Method("FMLADA as published", _searching(published.candidates, align=AS_PUBLISHED.align)),
    "l21": Method("Plain l2,1", Procedure(p=1.0, sharing=0.0).learn, True),
    "fedavg": Method("FedAvg", _searching(fedavg.candidates)),
    "m3t": Method("M3T", _searching(m3t.candidates)),
    "dsml": Method("DSML", _searching(dsml.candidates), refusal=dsml.refusal),
    "dgsp": Method("DGSP", _searching(dgsp.candidates)),
    "dnsp": Method("DNSP", _searching(dnsp.candidates)),
    "mocha": Method("MOCHA", _searching(mocha.candidates), refusal=primal_dual.refusal),
    "cocoa": Method("CoCoA", _searching(cocoa.candidates), refusal=primal_dual.refusal),
}
REFERENCES, OURS = ("local", "pooled"), "fmlada"


def methods_for(study: Study, wanted: Sequence[str] | None = None) -> list[str]:
    """Those wanted, checked; by default, all that can take this study."""
    able = [key for key, method in METHODS.items() if study.classes or method.takes_continuous]
    too_large = {key: why for key in able if (why := METHODS[key].refusal(len(study.features), len(study.tasks)))}
    if wanted is None:
        return [key for key in able if key not in too_large]
    if isinstance(wanted, str) or not len(wanted):
        raise ValueError(f"methods must be a list with some of {', '.join(able)}; got {wanted!r}.")
    for key in wanted:
        check_choice("Each of methods, for this study,", key, able)
        if key in too_large:
            raise ValueError(too_large[key])
    return [key for key in able if key in wanted]
