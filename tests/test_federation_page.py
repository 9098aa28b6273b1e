import json
from dataclasses import replace
from functools import cache
from itertools import islice, repeat

import numpy as np
import pytest

from fmlada.baselines import fedavg
from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate
from fmlada.federation.coordinator import coordinate
from fmlada.federation.simulation import check_separate, in_process
from fmlada.fitting import Settings, fit
from fmlada.model_selection.grid import Grid
from fmlada.outcomes import Continuous
from fmlada.ui.core import options
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart
from fmlada.ui.federation import ledger, method_race, rounds, solvers
from fmlada.ui.federation.method_race import ENTRANTS, ROUNDS, entrants_for
from fmlada.ui.federation.options import OPT_IN, ROUND
from fmlada.ui.federation.simulation import dealt_out, network_of, replay, shared_people
from fmlada.ui.federation.solvers import arrival, gaps, solver_race
from fmlada.ui.federation.traffic import CALM, NUMBER, SLOWNESS, Conditions, Trip, admm_trip, cost

CONVEX = Settings(p=1.0)
STORMY = Conditions(0.4, 0.3)


@cache
def heart():
    return network_of(load_sample("heart"))


@cache
def run(opt_in=False):
    return replay(heart(), CONVEX, opt_in)


def small(continuous=False):
    study = simulate(tasks=3, rows=60, features=10)
    return replace(study, y=study.y + study.X[:, 0], outcome=Continuous()) if continuous else study


@pytest.mark.parametrize("opt_in", [False, True])
def test_the_replay_ends_at_the_fit_of_the_rows_that_the_rules_leave(opt_in):
    np.testing.assert_allclose(run(opt_in).frames[-1].model, fit(heart().prepared, CONVEX).G, atol=1e-4)
    assert (len(run(opt_in).frames) == 5) == opt_in


def test_the_sites_weights_come_to_agree_with_the_model():
    apart = [abs(frame.sent - frame.model).max() for frame in run().frames if frame.act == "step"]
    assert apart[1] > 0.01
    assert apart[-1] < 1e-4


def test_the_solver_race_has_the_records_objective_and_one_minimum():
    courses = solver_race(heart(), CONVEX, run(), run(True))
    recorded = [each.objective for each in run().record.rounds if each.objective]
    np.testing.assert_allclose(courses["admm"].objective[:-1], recorded[1:], rtol=1e-9)  # Recorded a round later.
    assert [arrival(gap) is not None for gap in gaps(courses).values()] == [True] * 3
    assert courses["descent"].rounds.tolist() == [2]


def test_irls_pays_for_sharing_with_a_second_round_and_a_matrix():
    for sharing, rounds_each, numbers in ((0.0, 1, 2 * 22), (0.5, 2, 22**2 + 4 * 22)):
        irls = solver_race(heart(), replace(CONVEX, sharing=sharing), run(), None)["irls"]
        assert set(np.diff(irls.rounds)) == {rounds_each}
        assert set(np.diff(irls.bytes)) == {4 * NUMBER * numbers}


def test_ours_races_with_the_models_and_message_sizes_of_the_real_protocol():
    models = ENTRANTS["admm"].history(heart().prepared, CONVEX, None)
    np.testing.assert_allclose(models[:15], [frame.model for frame in run().frames[2:17]], atol=1e-7)
    exchange, steps = in_process(heart().sites(False)), []

    def listening(requests):
        replies = exchange(requests)
        if (asked := requests["Hungary"]).kind == "step":
            steps.append((asked["anchors"][0].size + asked["stiffness"][0].size, replies["Hungary"]["weights"][0].size))
        return replies

    coordinate(listening, heart().study.tasks, heart().plan, Grid().fixing(1.0, 0.1, 0.0))
    assert set(steps) == {admm_trip(22)}


@pytest.mark.parametrize("key", ENTRANTS)
def test_a_fold_has_no_say_in_its_own_setting_or_model(key):
    network, entrant = network_of(small()), ENTRANTS[key]
    held = network.fold == 0
    X, y = network.study.X.copy(), np.where(held, -network.study.y, network.study.y)
    X[np.flatnonzero(held)[::2]] *= 50
    spoiled = replace(network, study=replace(network.study, X=X, y=y))
    chosen = [method_race.choose(each, entrant) for each in (network, spoiled)]
    assert chosen[0][0] == chosen[1][0]
    before, after = (method_race.race(each, entrant, chosen[0]).last for each in (network, spoiled))
    np.testing.assert_allclose(before[held][1::2], after[held][1::2])
    assert not np.allclose(before[~held], after[~held])


def test_waiting_costs_time_and_repeated_requests_and_a_deadline_loses_replies():
    trips, (time, misses) = [Trip(3, 2)] * 400, STORMY.draw(400, 4)
    assert np.mean(misses > 0) == pytest.approx(0.3, abs=0.04)
    assert np.mean(time == SLOWNESS) == pytest.approx(0.4, abs=0.04)
    calm, waiting, hasty = (
        np.array(cost(trips, 4, *each))[:, -1] for each in ((CALM, True), (STORMY, True), (STORMY, False))
    )
    assert calm.tolist() == [400 * 4 * 5 * NUMBER, 400]
    assert waiting[0] == calm[0] + misses.sum() * 3 * NUMBER
    assert waiting[1] > 4 * calm[1]
    assert hasty[0] < calm[0]
    assert hasty[1] < 410


def test_faults_change_the_models_of_just_those_methods_that_do_not_wait():
    for entrant in ENTRANTS.values():
        setting = entrant.settings[len(entrant.settings) // 2]
        calm, stormy = (entrant.history(heart().prepared, setting, c.work(ROUNDS, 4))[-1] for c in (CALM, STORMY))
        assert np.array_equal(calm, stormy) == entrant.waits, entrant.name


def test_fedavg_leaves_a_silent_site_out_of_the_average():
    def first(*work):
        return next(fedavg.rounds(heart().prepared, repeat(0.1), work=[np.array(work)]))

    alone = np.array([first(*each) for each in np.eye(4)])
    np.testing.assert_allclose(first(1, 1, 0, 0), np.average(alone[:2], axis=0, weights=(303, 294)))
    np.testing.assert_array_equal(first(1, 1, 1, 1), next(islice(fedavg.rounds(heart().prepared, [0.1]), 1)))
    assert not first(0, 0, 0, 0).any()


def test_a_continuous_outcome_is_raced_by_the_methods_that_take_one():
    network = network_of(small(continuous=True))
    assert entrants_for(network) == ["admm", "descent", "dsml", "dgsp", "dnsp"]
    scored = method_race.race(network, ENTRANTS["admm"], [CONVEX] * 5)
    assert method_race.grade(network, scored).value == pytest.approx(scored.by_round[-1])
    assert scored.by_round[-1] == pytest.approx(replay(network, CONVEX, False).record.mean.value, abs=0.01)


def test_shared_people_are_dealt_to_one_task_each():
    study = load_sample("dermatology")
    dealt = dealt_out(study)
    check_separate(dealt)
    assert shared_people(study) == dealt.subject_count == study.subject_count


def test_too_large_a_study_is_refused():
    with pytest.raises(ValueError, match="at most 500 features"):
        network_of(simulate(features=501))


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("opt_in", OPT_IN.names)
def test_every_round_can_be_drawn_and_names_stay_text(continuous, opt_in):
    study = replace(small(continuous), tasks=("<b>a</b>", "%{x}", "7"))
    choices = Choices(upload=study).with_value(options.DATA, options.UPLOAD).with_value(OPT_IN, opt_in)
    last = rounds.view(choices)[0].dial.high
    drawn = [part for n in range(1, last + 1) for part in rounds.view(choices.with_value(ROUND, n))]
    for chart in (part for part in drawn + solvers.view(choices) if isinstance(part, Chart)):
        text = str(json.loads(chart.json))
        assert "<b>a" not in text
        assert "'%{x}'" not in text
    assert "Mean held-out" in drawn[-3].subtitle


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-40],
        lambda text: text.replace("Hungary", "Cleveland"),
        lambda text: text.replace("Hungary", r"\ud800"),
        lambda text: text.replace("summarise", "=1+1"),
        lambda text: text.replace("303", "-303"),
        lambda text: text + " " * ledger.MOST_BYTES,
    ],
)
def test_a_damaged_record_is_refused(damage):
    text = run().record.to_json().decode()
    assert ledger.table(ledger.opened(text.encode()))["From Hungary"].sum() == ledger.sizes(run().record)[0][:, 1].sum()
    with pytest.raises(ValueError, match="record"):
        ledger.opened(damage(text).encode())
