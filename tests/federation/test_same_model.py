from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from listening import FEW_CELLS, ONE_CELL, federate, sites_data
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate
from fmlada.federation.coordinator import coordinate
from fmlada.federation.journal import journalled
from fmlada.federation.messages import Message
from fmlada.federation.record import Record
from fmlada.federation.simulation import after_rules, in_process, plan_of
from fmlada.federation.site import Site
from fmlada.fitting import Settings, fit, model_of, prepare
from fmlada.model_selection.grid import Grid
from fmlada.outcomes import Continuous

HEART = load_sample("heart")


def continuous(seed, features):
    rng, study = np.random.default_rng(seed), simulate(tasks=3, rows=40, features=features, seed=seed)
    X = study.X * rng.lognormal(0, 2, features) + rng.normal(0, 50, features)
    y = np.einsum("ij,ji->i", study.X, study.truth[:, study.task]) + rng.normal(size=120) + 3 * study.task
    return replace(study, X=np.where(rng.random(X.shape) < 0.2, np.nan, X), y=y, outcome=Continuous())


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([6, 50]), st.sampled_from([1.0, 0.5]), st.sampled_from(["none", "scale"]))
def test_the_model_is_the_one_that_admm_fits_to_the_pooled_rows(seed, features, p, align):
    study, chosen = continuous(seed, features), Settings(p, 0.2, 0.5, align=align, solver="admm")
    model = federate(study, Grid(align=align).fixing(p, 0.2, 0.5))[0].model
    prepared = prepare(after_rules(study), align)
    expected = model_of(prepared, chosen, fit(prepared, chosen).G)
    assert pytest.approx(expected.G, abs=1e-6) == model.G
    assert model.scores(study.X, study.task) == pytest.approx(expected.scores(study.X, study.task), abs=1e-5)


@pytest.mark.parametrize("p", [1.0, 0.5])
def test_the_opt_in_gives_the_model_of_descent_in_five_rounds(p):
    outcome, _ = federate(HEART, Grid().fixing(p, 0.1, 0.7), opt_in=True)
    G, expected = outcome.model.G, fit(prepare(after_rules(HEART), "scale"), Settings(p, 0.1, 0.7)).G
    # Calibration rescales each site's weights.
    assert G / np.linalg.norm(G, axis=0) == pytest.approx(expected / np.linalg.norm(expected, axis=0), abs=1e-3)
    assert (outcome.record.solver, len(outcome.record.rounds)) == ("descent", 5)


def test_rounds_reach_the_objective_of_descent_and_tuning_at_most_doubles_them():
    rounds = federate(HEART)[0].record.rounds
    best = fit(prepare(after_rules(HEART), "scale"), Settings(1.0, 0.1)).objective[-1]
    gaps = {number: each.objective / best - 1 for number, each in enumerate(rounds, 1) if each.objective}
    assert max(number for number, gap in gaps.items() if abs(gap) > 1e-4) < 30
    assert gaps[max(gaps)] == pytest.approx(0, abs=1e-8)
    assert len(federate(HEART, FEW_CELLS)[0].record.rounds) <= 2 * len(rounds)


def test_a_chosen_cell_is_solved_to_the_end():
    study = continuous(1, 12)
    predictor = federate(study, FEW_CELLS, select="sparsest")[0].model
    chosen = Settings(**{name: predictor.settings[name] for name in ("p", "lam_ratio", "sharing", "solver")})
    assert pytest.approx(fit(prepare(after_rules(study), "scale"), chosen).G, abs=1e-6) == predictor.G


@pytest.mark.parametrize("opt_in", [False, True])
def test_the_rule_graded_on_a_fold_owes_nothing_to_that_fold(opt_in):
    study = simulate(tasks=3, rows=80, features=8)
    held, rng = sites_data(study), np.random.default_rng(0)
    changed = {
        name: replace(
            each,
            X=each.X + (each.fold == 2)[:, None] * rng.normal(3, 5, each.X.shape),
            y=np.where(each.fold == 2, -each.y, each.y),
        )
        for name, each in held.items()
    }
    before, after = (federate(study, FEW_CELLS, opt_in, rows)[1][-1][0][study.tasks[0]] for rows in (held, changed))
    assert after["nested"][2] == pytest.approx(before["nested"][2], abs=1e-12)
    assert after["nested"][1] != pytest.approx(before["nested"][1], abs=1e-3)


def test_a_grade_is_the_auc_of_held_out_rows():
    outcome, heard = federate(HEART)
    site, rules = sites_data(HEART)["Cleveland"], heard[-1][0]["Cleveland"]["nested"]
    aucs, pairs = [], []
    for k, rule in enumerate(rules):
        X, y = site.X[site.fold == k], site.y[site.fold == k]
        aucs.append(roc_auc_score(y, np.where(np.isnan(X), np.nanmean(site.X[site.fold != k], axis=0), X) @ rule))
        pairs.append(np.sum(y > 0) * np.sum(y < 0))
    grades = dict(zip(HEART.tasks, outcome.record.grades, strict=True))
    assert grades["Cleveland"].value == pytest.approx(np.average(aucs, weights=pairs))
    assert grades["Cleveland"].low < grades["Cleveland"].value < grades["Cleveland"].high
    assert grades["Switzerland"] is None


def test_probabilities_hold_on_new_people():
    study = simulate(tasks=3, rows=3000, features=8, noise=1.0)
    seen = np.arange(len(study.y)) % 5 == 0
    model, new = federate(study.take(seen), FEW_CELLS)[0].model, study.take(~seen)
    chance = expit(model.scores(new.X, new.task))
    for rows in np.array_split(np.argsort(chance), 4):
        assert chance[rows].mean() == pytest.approx(np.mean(new.y[rows] > 0), abs=0.04)


def test_a_run_resumes_from_its_last_round(tmp_path):
    sites, asked = in_process({name: Site(each) for name, each in sites_data(HEART).items()}), []

    def flaky(requests):
        asked.append(requests)
        if len(asked) == 9:
            raise ValueError("Hungary is lost.")
        return sites(requests | {"Hungary": Message("garbled")} if len(asked) == 14 else requests)

    for fault in ("Hungary is lost", "“Hungary” refused"):
        with pytest.raises(ValueError, match=fault):
            coordinate(journalled(flaky, tmp_path), HEART.tasks, plan_of(HEART), ONE_CELL)
    resumed, whole = coordinate(journalled(flaky, tmp_path), HEART.tasks, plan_of(HEART), ONE_CELL), federate(HEART)[0]
    assert np.array_equal(resumed.model.G, whole.model.G)
    assert len(asked) == len(whole.record.rounds) + 4  # Twice over: the failed round, and the first.


def test_a_stored_record_opens_whole_and_a_damaged_one_is_refused():
    stored = (Path(__file__).parents[1] / "fixtures" / "record_v1.json").read_bytes()
    assert Record.from_json(stored).to_json() == stored
    for damaged in (stored[:-9], b"[]", stored.replace(b'"patients": [', b'"patients": ["x", ')):
        with pytest.raises(ValueError, match="damaged"):
            Record.from_json(damaged)
    with pytest.raises(ValueError, match="Upgrade"):
        Record.from_json(stored.replace(b'_version": 1', b'_version": 2'))
