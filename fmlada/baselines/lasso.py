"""The pooled lasso, as it is usually fitted: logistic for two classes, with the lam that cross-validates best."""

from fmlada._utils.parallel import Tick, no_tick
from fmlada.baselines.pooled import Pooled
from fmlada.data.study import Study
from fmlada.model import Model
from fmlada.model_selection.grid import TunedFMLADA
from fmlada.model_selection.method import Method


class PooledLasso(Method):
    name = "Pooled lasso"

    def fit(self, study: Study, tick: Tick = no_tick) -> Model:
        return Pooled(TunedFMLADA("best", loss=study.outcome.natural_loss, p=1.0)).fit(study, tick)
