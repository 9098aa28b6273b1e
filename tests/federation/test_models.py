"""What the coordinator and the sites make of the summaries."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sites import ONE_CELL, OPEN_PLAN, PLAN, file, patients, run, site_of

from fmlada import intake
from fmlada.baselines.local import Alone
from fmlada.data.study import Study
from fmlada.federation.ledger import Ledger
from fmlada.federation.simulation import simulate
from fmlada.federation.site import Policy
from fmlada.federation.site_folder import allowed_policy
from fmlada.model.file import from_json, to_json
from fmlada.model_selection.grid import TunedFMLADA
from fmlada.outcomes import Binary, Continuous

OPT_IN = Policy(opt_in=True)


def study_of(sizes, outcome, seed=0):
    rng, task = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    Z = rng.normal(size=(len(task), 8))
    y = Z[:, :4] @ [1, -0.8, 0.6, 0.5] + 1.5 * rng.normal(size=len(task))
    y = 100 + 10 * y if outcome.has_units else np.where(y > 0.5, 1.0, -1.0)
    names = tuple(map(str, range(len(sizes))))
    return Study(50 + 7 * Z, y, task, np.arange(len(y)), tuple("abcdefgh"), names, outcome)


@pytest.mark.parametrize("ours", [ONE_CELL, TunedFMLADA("best", "none", p=0.5, lam_ratio=0.02, sharing=0.7)])
def test_with_the_opt_in_the_model_is_the_central_one(ours):
    tables = [patients(0, wards=("east", "west")), patients(3), patients(5, 150).assign(sex=None)]
    model = run([site_of(table, OPEN_PLAN, OPT_IN) for table in tables], ours).model
    pooled = pd.concat([table.assign(site=name) for name, table in zip("abc", tables, strict=True)])
    study = intake.load(file(pooled), outcome="dx", positive=("AD", "MCI"), task="site").study
    central = ours.final_model(study)
    assert model.features == central.features
    assert (central.alignment.log_floor is None) == (ours.align == "none")
    for name, values in vars(central.alignment).items():
        assert getattr(model.alignment, name) == (values if values is None else pytest.approx(values)), name
    directions = [G / np.linalg.norm(G, axis=0) for G in (model.G, central.G)]
    assert directions[0] == pytest.approx(directions[1], abs=1e-5)
    risks = [expit(each.scores(study.X, study.task)) for each in (model, central)]
    assert np.abs(risks[0] - risks[1]).mean() < 0.03


def test_a_continuous_outcome_has_the_central_weights_too():
    study = study_of([90, 150], Continuous())
    assert pytest.approx(ONE_CELL.fit(study).G, abs=1e-6) == simulate(study, None, ours=ONE_CELL).model.G


@pytest.mark.parametrize(("outcome", "agreed"), [(Binary(), True), (Continuous(), True), (Continuous(), False)])
def test_small_sites_take_part_and_gain(outcome, agreed):
    training, test = study_of([600, 600, 25, 12, 3, 1], outcome), study_of([400] * 6, outcome, 1)
    found = simulate(training, agreed_ranges=agreed)
    model = from_json(to_json(found.model), "model")
    own, shared, alone = (
        test.score_per_task(each.scores(test.X, test.task)) for each in (found, model, Alone().fit(training))
    )
    assert own[2:].mean() > alone[2:].mean() + 0.05
    assert min(own[:2].mean(), shared[:2].mean()) > alone[:2].mean() - 0.03
    overall = model.new_site_scores(test.X)
    expected, observed = (overall, test.y) if outcome.has_units else (expit(overall), test.y > 0)
    assert np.polyfit(expected, observed, 1)[0] == pytest.approx(1, abs=0.25)
    assert expected.mean() == pytest.approx(observed.mean(), abs=0.2 * observed.std())
    assert len(found.record.rounds) <= 5


def test_a_site_that_is_unlike_the_others_keeps_its_own_rule():
    training, test = study_of([900, 900, 250], Binary()), study_of([1, 1, 800], Binary(), 1)
    training, test = (replace(each, y=np.where(each.task == 2, -each.y, each.y)) for each in (training, test))
    own, alone = (
        test.score_per_task(each.scores(test.X, test.task))[2] for each in (simulate(training), Alone().fit(training))
    )
    assert own > alone - 0.02


def test_one_site_may_opt_in_and_the_panel_is_kept():
    sites = [site_of(patients(0), policy=OPT_IN), site_of(patients(1))]
    result = run(sites, replace(ONE_CELL, force=("sex",), max_features=2))
    assert [bool(each.noise) for each in result.summaries] == [False, True]
    assert np.flatnonzero(result.model.G.any(axis=1)).tolist() == [0, 2]


def test_exact_sums_are_sent_once(tmp_path):
    def sites():
        return [site_of(patients(0), policy=OPT_IN, ledger=Ledger(tmp_path)), site_of(patients(1), policy=OPT_IN)]

    run(sites())
    run(sites(), replace(ONE_CELL, p=0.5))
    with pytest.raises(ValueError, match="only once"):
        run(sites(), replace(ONE_CELL, align="none"))


def test_the_opt_in_needs_enough_patients_and_the_sites_own_cell_size():
    rare = patients(0, wards=("east", "west"))
    rare.loc[:1, "ward"] = "north"
    for table, min_cell, holds, said in (
        (patients(0, 20), 1, False, "needs 25"),
        (rare, 3, False, "“ward”"),
        (rare, 2, True, "one or two patients"),
    ):
        wanted = Policy(opt_in=True, min_cell=min_cell)
        policy, notes = allowed_policy(site_of(table).data, PLAN, wanted)
        assert (policy.opt_in, said in " ".join(notes)) == (holds, True)
