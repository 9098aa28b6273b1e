"""Whether intervals cover the truth, and how often joining is called a gain where it is none."""

import argparse

import numpy as np
import pandas as pd
from accuracy import markdown
from scipy.special import expit, logit
from scipy.stats import norm

from fmlada.baselines import OURS
from fmlada.comparison.evaluate import evaluate
from fmlada.comparison.summary import resampled_scores, summarise
from fmlada.comparison.wording import entry
from fmlada.data.study import Study
from fmlada.model_selection.nested import outer_folds
from fmlada.outcomes import Binary

# Sites, people at each, share of cases, typical AUC, and the sites' standard deviation on the logit scale.
DESIGNS = [
    (4, 200, 0.5, 0.8, 0.0),
    (4, 200, 0.3, 0.8, 0.3),
    (4, 50, 0.5, 0.97, 0.0),
    (12, 60, 0.15, 0.75, 0.3),
    (60, 25, 0.4, 0.8, 0.2),
]


def covered(sites: int, people: int, share: float, auc: float, spread: float, seed: int) -> dict[str, float]:
    """For a fixed rule whose true AUC is known at each site, and at one more."""
    rng, task = np.random.default_rng(seed), np.repeat(np.arange(sites), people)
    true = expit(logit(auc) + spread * rng.normal(size=sites + 1))
    y = np.where(rng.random(len(task)) < share, 1.0, -1.0)
    scores = rng.normal(size=len(y)) + (y > 0) * np.sqrt(2) * norm.ppf(true)[task]
    study = Study(scores[:, None], y, task, np.arange(len(y)), ("x",), tuple(map(str, range(sites))), Binary())
    table = summarise(study, {OURS: {"auc": resampled_scores(study, scores, outer_folds(study))}})
    mean = expit(logit(auc) + spread * norm.ppf(np.linspace(0.005, 0.995, 100))).mean()
    checks = {
        "One site": (entry(table, OURS, "auc", "0"), true[0]),
        "Mean over sites": (entry(table, OURS, "auc"), mean),
        "Prediction interval": (entry(table, OURS, "auc_prediction"), true[-1]),
    }
    return {name: np.nan if np.isnan(low) else low <= truth <= high for name, ((_, low, high), truth) in checks.items()}


def says_yes(seed: int) -> bool:
    """Three sites of 100 people and 40 features, each with a different predictor."""
    rng, task = np.random.default_rng(seed), np.repeat(np.arange(3), 100)
    X = rng.normal(size=(300, 40))
    y = np.where(rng.random(300) < expit(1.8 * X[np.arange(300), task]), 1.0, -1.0)
    study = Study(X, y, task, np.arange(300), tuple(map(str, range(40))), ("A", "B", "C"), Binary())
    return entry(evaluate(study, [OURS, "local"], "balanced")[1], OURS, "auc_minus_local")[1] > 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--verdicts", type=int, default=20)
    options = parser.parse_args()
    shares = {
        "{} x {}, {:.0%} cases, AUC {}, τ {}".format(*design): pd.DataFrame(
            (covered(*design, seed) for seed in range(options.studies)), dtype=float
        ).mean()
        for design in DESIGNS
    }
    print(markdown(pd.DataFrame(shares).T.map("{:.0%}".format)), flush=True)
    print(f"“Yes” in {sum(map(says_yes, range(options.verdicts)))} of {options.verdicts} studies of unrelated sites")
