from dataclasses import dataclass, replace

import numpy as np
import pytest

from fmlada.comparison import learning_curve as module
from fmlada.comparison.learning_curve import LearningCurve, fits_for, learning_curve, sites_with_curves
from fmlada.comparison.wording import reach_of_gain, worth_of_partners
from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate
from fmlada.model_selection.grid import TunedFMLADA

QUICK = TunedFMLADA(p=1.0, lam_ratio=0.1, sharing=0.9, folds=2)


def curve_of(alone, together, noise=0.01):
    wobble = np.append(0, np.random.default_rng(0).normal(0, noise, 400))[:, None]
    return LearningCurve(np.array([10, 40, 160]), alone + 0 * wobble, together + wobble)


@pytest.mark.parametrize(
    ("together", "size", "said"),
    [
        ([0.75, 0.78, 0.8], 10, "With 10 patients and partners, we do as well as with about 80 alone."),
        ([0.7, 0.8, 0.8], 20, "With 20 patients and partners, we do as well as with about 80 alone."),
        ([0.9, 0.9, 0.9], 10, "With 10 patients and partners, we do at least as well as with 160 alone."),
        ([0.75, 0.78, 0.81], 160, "With 160 patients, it is not clear that partners help us."),
        ([0.5, 0.6, 0.7], 40, "With 40 patients, partners do harm: we do better alone."),
    ],
)
def test_the_sentence_follows_the_curves(together, size, said):
    assert worth_of_partners(curve_of([0.6, 0.7, 0.8], together), size, "patients") == said


def test_a_gain_is_claimed_only_as_far_as_it_is_clear():
    fading = curve_of([0.6, 0.7, 0.8], [0.75, 0.7, 0.9], noise=0.001)
    assert reach_of_gain(fading, "people") == "The gain is clear up to about 38 people."
    assert "every size" in reach_of_gain(curve_of([0.6, 0.7, 0.8], [0.9, 0.9, 0.9]), "people")
    assert reach_of_gain(curve_of([0.6, 0.7, 0.8], [0.9, 0.9, 0.9], noise=0.5), "people") == ""


def test_like_partners_help_a_small_site_and_unlike_ones_are_not_said_to():
    alike = simulate(tasks=4, rows=70, features=10, similarity=1.0, shift=0.0)
    ticks = []
    curve = learning_curve(alike, 0, QUICK, lambda: ticks.append(1))
    assert len(ticks) == fits_for(alike, 0)
    assert curve.gain(10)[1] > 0
    assert curve.matched_alone(10) > 20
    opposed = replace(alike, y=np.where(alike.task == 0, alike.y, -alike.y))
    assert "partners do harm" in worth_of_partners(learning_curve(opposed, 0, QUICK), 10, "people")


def test_both_approaches_learn_from_the_same_people_and_are_tested_on_others(monkeypatch):
    once, seen = simulate(tasks=2, rows=60, features=10), []
    study = once.take(np.repeat(np.arange(120), 3))  # Three visits each.

    @dataclass
    class Spy:
        own: set = frozenset()

        def fit(self, training):
            seen.append(own := set(training.X[training.task == 0, 0]))
            return Spy(own)

        def scores(self, X, task):
            assert not self.own & set(X[:, 0])
            return X[:, 0]

    monkeypatch.setattr(module, "Alone", lambda ours: ours)
    curve = learning_curve(study, 1, Spy())
    assert seen[::2] == seen[1::2]
    assert sorted(set(map(len, seen))) == curve.sizes.tolist() == [10, 20, 45]
    assert set().union(*seen) <= set(study.X[study.task == 1, 0])


def test_a_small_site_and_a_stage_have_no_curve():
    heart = load_sample("heart")
    assert [heart.tasks[m] for m in sites_with_curves(heart)] == ["Cleveland", "Hungary", "Long Beach"]
    assert sites_with_curves(load_sample("dermatology")) == []
    with pytest.raises(ValueError, match="at least 20 people"):
        learning_curve(heart, heart.tasks.index("Switzerland"))
