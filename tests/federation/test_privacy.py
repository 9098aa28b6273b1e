"""The guarantee: the bounds, the noise, the accounting, and that nothing else depends on a patient."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta, norm
from sites import OPEN_PLAN, PLAN, file, patients, run, site_of

from fmlada.federation import summary
from fmlada.federation.ledger import Ledger
from fmlada.federation.messages import COUNT, MOMENTS, NAMES, REFUSED, SHAPES, SPREADS, SUMMARY, Message
from fmlada.federation.privacy import Budget, common_names, epsilon_of, noise_sd, secure_noise
from fmlada.federation.reading import read_site
from fmlada.federation.site import Policy, Site
from fmlada.federation.site_folder import budget_in

INPUTS = [PLAN.input(name, PLAN.categories.get(name, ())) for name in PLAN.roles.features]
ASKED = {"inputs": list(map(vars, INPUTS)), "products": True}
REQUEST = Message(SUMMARY, {"scales": PLAN.scale_table(INPUTS, {})}, ASKED)
SURVEY = [
    Message(COUNT),
    Message(SPREADS, {"scales": np.array([[70, 8, 0], [1, 1, 0.1]])}, {"columns": ["age", "crp"]}),
]
VALUES = st.one_of(st.floats(), st.floats(-4, 4), st.sampled_from([3.5, -3.5, 1.0, 14.9]))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(1, 20), st.sampled_from([1, 2, 40]), st.booleans(), st.lists(VALUES, min_size=1, max_size=21))
def test_no_patient_moves_a_sum_further_than_its_bound(features, rows, has_classes, values):
    rng = np.random.default_rng(features)
    table = np.vstack([rng.normal(size=(30, features + 1)), np.resize(values, (rows, features + 1))])
    X, y = table[:, :-1], np.where(table[:, -1] > 0, 1.0, -1.0) if has_classes else table[:, -1]
    patient, scales = np.minimum(np.arange(len(y)), 30), np.tile([0.0, 1.0, 0.0], (features + 1, 1))
    scales[0, 2] = 0.1 * (features % 2)
    without, whole = (summary.bounded_sums(X[:n], y[:n], patient[:n], scales, has_classes, True) for n in (30, None))
    for name, bound in summary.bounds(features, has_classes, True).items():
        assert np.linalg.norm(whole[name] - without[name]) <= bound * (1 + 1e-9), name


def before_noise(table):
    """All that a site hands to its noise, from a file."""
    handed = []
    data = read_site(file(table), OPEN_PLAN, subject="id", group_duplicates=False)[0]
    site = Site(data, OPEN_PLAN, Policy(), noise=lambda *part: handed.append(part) or 0 * part[0])
    replies = [site.answer(request) for request in (*SURVEY, REQUEST)]
    return handed, [reply.to_bytes() for reply in replies]


@pytest.mark.parametrize(
    "change",
    [
        {"age": -9999},
        {"age": 1e300, "crp": 1e-300},
        {"ward": "isolation", "sex": "Male"},
        {"age": "old"},
        {"crp": 9e4},
        {},
    ],
)
def test_a_file_with_one_more_patient_costs_no_more_than_the_budget(change):
    table = patients(0, 60).assign(id=[f"P{number}" for number in range(60)])
    table.loc[:2, "age"], table.loc[3, "crp"] = -9999, 5e4  # What a guess would read differently beside the newcomer.
    newcomer = pd.concat([table[5:6]] * 4).assign(id="new", **change)
    (first, rest), (second, other_rest) = before_noise(table), before_noise(pd.concat([newcomer, table]))
    assert rest == other_rest  # But for the noisy sums, the replies are the same to the byte.
    assert sum(rho for _, _, rho in first) == pytest.approx(Budget().rho)
    moved = [np.linalg.norm(a - b) / bound for (a, bound, _), (b, _, _) in zip(first, second, strict=True)]
    assert 0 < max(moved) <= 1 + 1e-9


@pytest.mark.parametrize("epsilon", [0.01, 1, 4, 100])
def test_the_budget_holds_by_the_exact_curve_of_the_gaussian_mechanism(epsilon):
    budget = Budget(epsilon)
    mu = np.sqrt(2 * budget.rho)  # Balle and Wang 2018.
    delta = norm.cdf(mu / 2 - epsilon / mu) - np.exp(epsilon + norm.logcdf(-mu / 2 - epsilon / mu))
    assert 1e-8 < delta <= budget.delta - budget.names_delta
    assert epsilon_of(budget.rho, budget.delta - budget.names_delta) <= epsilon


def test_the_real_noise_is_as_large_as_is_said_and_differs_each_time():
    first, second = (secure_noise(np.full(3000, 5.0), 2.0, 0.1) for _ in range(2))
    assert first.std() == pytest.approx(noise_sd(2.0, 0.1), rel=0.1)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.12


def test_only_common_names_are_released():
    rare = {f"rare {number}": 1 for number in range(50)}
    assert list(common_names({"common": 500} | rare, 3, 0.07, 1e-6)) == ["common"]


def test_the_best_membership_test_does_no_better_than_epsilon_allows():
    """It knows every other patient, and takes the likelihood ratio of all that the site sends."""
    budget, table, trials = Budget(1), patients(0, 40), 150
    outlier = pd.DataFrame([{"age": 120, "crp": 40, "sex": "M", "ward": "north", "dx": "AD"}])
    worlds = [read_site(file(each), PLAN)[0] for each in (table, pd.concat([table, outlier]))]

    def sent(data, **noise):
        site = Site(data, PLAN, Policy(budget), **noise)
        replies = [site.answer(request) for request in (Message(COUNT), REQUEST)]
        return np.concatenate(
            [np.ravel(each[name]) / sd for each in replies for name, sd in each.facts["noise"].items()]
        )

    out, within = (sent(data, noise=lambda sums, *_: sums) for data in worlds)
    assert 0.5 * budget.rho < np.sum((within - out) ** 2) / 2 <= budget.rho
    false, true = (
        sum((sent(data) - (out + within) / 2) @ (within - out) > 0 for _ in range(trials)) for data in worlds
    )
    least_true, most_false = beta.ppf(1e-5, true, trials - true + 1), beta.ppf(1 - 1e-5, false + 1, trials - false)
    assert least_true <= np.exp(budget.epsilon) * most_false + budget.delta


def test_a_restarted_site_repeats_its_release_and_refuses_a_new_one(tmp_path):
    data = read_site(file(patients(0)), PLAN)[0]

    def ask(request, dry_run=False):
        return Site(data, PLAN, Policy(), Ledger(tmp_path, dry_run)).answer(request)

    rehearsal = Site(data, PLAN, Policy(), Ledger(tmp_path, dry_run=True))
    shown = [rehearsal.answer(request).to_bytes() for request in (Message(COUNT), REQUEST)]
    assert not Ledger(tmp_path).releases
    for _ in range(2):
        assert [ask(request).to_bytes() for request in (Message(COUNT), REQUEST)] == shown
    assert sum(each.rho for each in Ledger(tmp_path).releases) == pytest.approx(Budget().rho)
    for new in (Message(SUMMARY, REQUEST.arrays, ASKED | {"products": False}), Message(COUNT, facts={"again": 1})):
        assert "is spent" in ask(new).facts["reason"]


def test_a_restart_without_the_option_keeps_the_budget(tmp_path):
    site_of(patients(0), policy=Policy(Budget(1)), ledger=Ledger(tmp_path)).answer(Message(COUNT))
    assert (budget_in(tmp_path, None, None), budget_in(tmp_path, 2, None)) == (Budget(1), Budget(2))
    with pytest.raises(ValueError, match="cannot be lower"):
        budget_in(tmp_path, 0.5, None)


def test_two_commands_cannot_spend_one_budget_twice(tmp_path):
    first, second = (site_of(patients(0), ledger=Ledger(tmp_path), seed=seed) for seed in range(2))
    assert [site.answer(REQUEST).kind for site in (first, second)] == [SUMMARY, REFUSED]


@pytest.mark.parametrize(
    "asked",
    [
        Message(kind, {"log_floor": np.zeros(5)}, ASKED | {"columns": ["dx"]})
        for kind in (SHAPES, MOMENTS, NAMES, "step")
    ]
    + [Message(SUMMARY, {"scales": np.full((6, 3), np.nan)}, ASKED), Message(SUMMARY)],
)
def test_a_refusal_is_the_same_for_any_rows(asked):
    first, second = (site_of(table).answer(asked) for table in (patients(0), patients(1, 2)))
    assert first.kind == REFUSED
    assert first.to_bytes() == second.to_bytes()


def test_a_rare_category_never_leaves():
    tables = [patients(seed, 600) for seed in range(2)]
    tables[0].loc[3, "ward"] = "isolation"
    sites = [site_of(table, OPEN_PLAN, seed=seed) for seed, table in enumerate(tables)]
    assert run(sites).model.encoding.inputs[3].categories == ("east", "north", "west")
    assert not any(b"isolation" in each.to_bytes() for each in sites[0].sent)
