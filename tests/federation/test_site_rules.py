from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from listening import FEW_CELLS, ONE_CELL, federate, sites_data
from scipy.spatial.distance import cdist

from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate, simulate_stages
from fmlada.federation.messages import Message
from fmlada.federation.site import Site
from fmlada.federation.site_data import hold
from fmlada.model_selection.folds import assign_folds

HEART = load_sample("heart")


def summary(site_data, products=False):
    asked = {"features": np.arange(site_data.X.shape[1]), "sets": np.arange(16)}
    return Site(site_data, opt_in=True).answer(Message("summarise", asked, {"products": products}))


def rows_given_away(site_data, sent=()):
    """How many patients' rows are among the vectors sent, each class's sums, or the differences of any two."""
    said, features = summary(site_data), site_data.X.shape[1]
    size, label = said["size"][:, None], said["label_mean"][:, None]
    total = size * said["mean"]
    signed = said["pull"] + label * total
    vectors = np.unique(np.vstack([total, (total + signed) / 2, (total - signed) / 2, *sent]), axis=0)
    guesses = np.vstack([vectors, (vectors[:, None] - vectors).reshape(-1, features)])
    whole = ~np.isnan(site_data.X).any(axis=0)
    return np.sum(cdist(site_data.X[:, whole], guesses[:, whole], "chebyshev").min(axis=1) < 1e-6)


def test_no_message_or_difference_from_the_swiss_site_is_a_patient():
    swiss, (_, heard) = sites_data(HEART)["Switzerland"], federate(HEART, ONE_CELL)
    held = heard[1][0]["Switzerland"]["features"] >= 0
    arrays = [each for _, replies in heard for each in replies["Switzerland"].arrays.values()]
    sent = [each[:, held] for each in arrays if each.shape[1:] == held.shape]
    assert len(sent) > 20
    assert rows_given_away(swiss, sent) == 0
    # The same search does find patients if the site makes folds of its 8 healthy ones.
    assert rows_given_away(replace(swiss, fold=assign_folds(swiss.study, 5))) > 0


@pytest.mark.parametrize("opt_in", [False, True])
def test_no_message_grows_with_the_rows(opt_in):
    study = simulate(tasks=2, rows=3000, features=6)
    _, heard = federate(study.take((study.task == 0) | (np.arange(6000) % 30 == 0)), FEW_CELLS, opt_in)
    for requests, replies in heard:
        for large, small in (requests.values(), replies.values()):
            assert {name: each.shape for name, each in large.arrays.items()} == {
                name: each.shape for name, each in small.arrays.items()
            }
            assert large.size <= small.size + 6  # Counts have more digits.
    assert any("products" in reply.arrays for _, replies in heard for reply in replies.values()) == opt_in


def awkward_site(seed, people, visits):
    """Rare categories already spread over columns, a rare flag, a sparse dose, and a few gaps."""
    rng, study = np.random.default_rng(seed), simulate(tasks=1, rows=people, features=3, seed=seed)
    category = np.eye(4)[rng.choice(4, people, p=[0.6, 0.3, 0.08, 0.02])]
    X = np.column_stack([study.X, category, rng.random(people) < 0.05, rng.random(people) * (rng.random(people) < 0.1)])
    X[rng.random(people) < 0.03, 0] = X[rng.random(people) < 0.85, 1] = np.nan
    study = replace(study, X=X).take(np.repeat(np.arange(people), visits))
    return hold(study, [(str(j), None) for j in range(9)], {}, simulated=True)[0]


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(20, 200), st.integers(1, 3))
def test_within_every_fold_no_class_value_or_gap_belongs_to_one_or_two_people(seed, people, visits):
    site = awkward_site(seed, people, visits)
    categories = [j for j, (name, _) in enumerate(site.columns) if name in "3456"]
    for k in np.unique(site.fold):
        X, y, subject = (each[site.fold == k] for each in (site.X, site.y, site.subject))
        rest = np.abs(X[:, categories].sum(axis=1) - 1) > 1e-9  # What the other categories would give away.
        cells = [y > 0, y < 0, rest, *np.isnan(X).T, *~np.isnan(X).T, *(np.abs(X) > 0).T]
        assert all(len(set(subject[cell])) not in (1, 2) for cell in cells)


def test_differences_of_products_show_no_patient():
    def found(site):
        said = summary(site, products=True)
        raw = said["products"] + said["size"][:, None, None] * said["mean"][:, :, None] * said["mean"][:, None]
        guesses = np.vstack([first - second for first, second in permutations(raw, 2)])
        whole = ~np.isnan(site.X).any(axis=0)
        return np.sum(cdist(site.X[:, whole], guesses[:, whole], "chebyshev").min(axis=1) < 1e-6)

    site = awkward_site(0, 150, 1)
    assert found(site) == 0
    assert found(replace(site, X=np.column_stack([site.X, np.arange(150) == 7]))) == 1


def test_a_site_too_small_or_with_a_small_class_stops_the_run_by_name():
    swiss = HEART.task == HEART.tasks.index("Switzerland")
    healthy = np.flatnonzero(swiss & (HEART.y < 0))
    with pytest.raises(ValueError, match=r"Switzerland.*3 patients in each class"):
        federate(HEART.take(np.delete(np.arange(len(swiss)), healthy[2:])))
    with pytest.raises(ValueError, match=r"Switzerland.*10 patients"):
        federate(HEART.take(np.concatenate([np.flatnonzero(~swiss), np.repeat(np.flatnonzero(swiss)[:9], 5)])))
    with pytest.raises(ValueError, match="share people"):
        federate(simulate_stages())


@pytest.mark.parametrize(("people", "scored"), [(60, False), (119, False), (120, True)])
def test_a_site_reports_on_folds_only_if_each_has_two_patients_a_feature(people, scored):
    study = simulate(tasks=1, rows=people, features=12).take(np.repeat(np.arange(people), 3))
    assert hold(study, [(name, None) for name in study.features], {})[0].scored == scored


def test_a_site_with_under_five_patients_a_feature_takes_no_part():
    study = simulate(tasks=1, rows=59, features=12).take(np.repeat(np.arange(59), 3))
    features = [(name, None) for name in study.features]
    with pytest.raises(ValueError, match="This one has 59 for 12 features"):
        hold(study, features, {})
    assert "A real site would take no part" in hold(study, features, {}, simulated=True)[1][0]


def test_a_site_refuses_what_it_has_not_agreed_to_and_logs_all_it_sends(tmp_path):
    site_data, log = sites_data(HEART)["Long Beach"], tmp_path / "sent.log"
    asked = {"features": np.arange(2), "sets": np.arange(2)}
    site, products = Site(site_data, log=log), Message("summarise", asked, {"products": True})
    crowded = Site(replace(site_data, X=np.tile(site_data.X, 3)), opt_in=True)
    for reply, reason in [
        (site.answer(Message("rows")), "does not know"),
        (site.answer(Message("__init__")), "does not know"),
        (site.answer(products), "opted in"),
        (crowded.answer(products), "5 patients a feature"),
        (site.answer(Message("summarise", asked | {"sets": np.array([99])}, {"products": False})), "could not"),
        (site.answer(Message("step", asked)), "could not"),
    ]:
        assert (reply.kind, reply.arrays) == ("refused", {})
        assert reason in reply.facts["reason"]
    means = site.answer(Message("summarise", asked, {"products": False}))["mean"]
    assert log.read_text().count("sent refused") == 5
    assert f"the mean of each feature\n {means[0, 0]:.9g} {means[0, 1]:.9g}\n" in log.read_text()


def test_one_site_without_the_opt_in_keeps_every_site_to_vectors():
    study = simulate(tasks=2, rows=200, features=12)
    outcome, heard = federate(study.take((study.task == 0) | (np.arange(400) % 4 == 0)), opt_in=True)
    assert outcome.record.solver == "admm"
    assert all("products" not in reply.arrays for _, replies in heard for reply in replies.values())
    assert "No X'X was asked for" in " ".join(outcome.record.lines())
