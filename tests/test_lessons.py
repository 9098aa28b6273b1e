import itertools

import numpy as np
import oracles
import pytest
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import roc_auc_score

from fmlada import FMLADA, FMLADARegressor
from fmlada.lessons import ball, failures, penalties, recovery, reweighting, sharing, threshold
from fmlada.penalties.l2p import L2p, prox_rows
from fmlada.ui.core import options
from fmlada.ui.core.choices import Choices
from fmlada.ui.core.widgets import Chart, Slider
from fmlada.ui.learn import options as learn_options
from fmlada.ui.learn.frame import STEPS


def charts(step, **chosen):
    return {part.key: part for part in STEPS[step].view(Choices(chosen)) if isinstance(part, Chart)}


def cells(chart):
    return np.nan_to_num(chart.figure["data"][0]["z"])


def centred_tasks(example):
    return example.prepared.Xs, [y - y.mean() for y in example.prepared.ys]


def test_no_option_takes_the_name_of_another():
    others = [value.key for value in vars(options).values() if isinstance(value, options.Dial | options.Menu)]
    assert not set(learn_options.ALL) & {*others, *(dial.key for dial in options.SIMULATION)}


@pytest.mark.parametrize("step", learn_options.STEP.names)
def test_a_step_draws_at_the_ends_of_its_sliders(step):
    dials = [part.dial for part in STEPS[step].view(Choices()) if isinstance(part, Slider)]
    assert 1 <= len(dials) <= 2
    for ends in itertools.product(*[(dial.low, dial.high) for dial in dials]):
        choices = Choices({dial.key: dial.parse(str(end)) for dial, end in zip(dials, ends, strict=True)})
        drawn = [part.data(choices) for part in STEPS[step].view(choices)]
        assert len({part["key"] for part in drawn}) == len(dials) + len(STEPS[step].widths)
        assert not any("nan" in part.get("subtitle", "") for part in drawn)


def test_the_three_penalties_match_other_solvers_and_rows_vanish_at_p_1():
    shown, (Xs, ys) = charts("penalties", strength=0.3), centred_tasks(penalties.problem())
    pulls = np.column_stack([y @ X / len(y) for X, y in zip(Xs, ys, strict=True)])
    lam = 0.3 * np.abs(pulls).max()
    for key, peer in (("lasso", Lasso(lam, tol=1e-12)), ("ridge", Ridge(2 * lam * len(ys[0])))):
        expected = np.column_stack([peer.fit(X, y).coef_ for X, y in zip(Xs, ys, strict=True)])
        assert cells(shown[key]) == pytest.approx(expected, abs=1e-5)
        assert shown[key].subtitle.startswith(f"{np.sum(expected == 0)} of 64 weights are zero")
    rows = cells(shown["rows"])
    assert 0 < rows.any(axis=1).sum() == rows.all(axis=1).sum() < len(rows)
    assert cells(shown["lasso"]).any(axis=1).sum() > cells(shown["lasso"]).all(axis=1).sum()


@pytest.mark.parametrize("p", [0.3, 0.7, 1.0])
def test_the_wires_lie_on_the_unit_ball_and_no_point_of_them_beats_the_touch(p):
    points = np.vstack(ball.wires(p))
    assert np.linalg.norm(points[:, :2], axis=1) ** p + np.abs(points[:, 2]) ** p == pytest.approx(1)
    for pull in (0.2, 0.9, 1.3):
        target, touch = ball.in_space(np.array([ball.ROW_1_PULL, pull])), ball.in_space(ball.touch(p, pull))
        assert np.linalg.norm(target - touch) <= np.linalg.norm(points - target, axis=1).min() + 1e-9


@pytest.mark.parametrize(("pull", "lam", "said"), [(0.3, 0.4, "dropped."), (0.9, 0.65, "kept, at 0.25.")])
def test_at_p_1_the_touch_is_the_proximal_map(pull, lam, said):
    pulls = np.array([ball.ROW_1_PULL * ball.ROW_1_DIRECTION, [pull, 0]])
    G = prox_rows(pulls, np.ones((2, 2)), L2p(1.0, lam, 0.0))
    assert ball.in_space(ball.touch(1, pull)) == pytest.approx(G.ravel()[:3], abs=1e-3)
    assert charts("ball", exponent=1.0, pull=pull)["across"].subtitle.endswith(said)


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9, 1.0])
def test_the_threshold_is_the_lowest_point_of_the_objective_and_jumps_by_the_formula(p):
    x = np.linspace(0, 3, 30_001)
    for z in (0.5, 0.99, 1.01, 2.4):
        assert threshold.output(p, z) == pytest.approx(x[threshold.objective(p, z, x).argmin()], abs=1e-4)
        assert (threshold.output(p, z) == 0) == (z < 1)
    shown = charts("threshold", exponent=p)["threshold"]
    assert (f"jumps from 0 to {2 * (1 - p) / (2 - p):.2f}" if p < 1 else "no jump") in shown.subtitle
    assert np.isnan(shown.figure["data"][2]["y"]).sum() == 1


def test_two_minima_swap_at_the_cut():
    (best, rival), (later_best, later_rival) = threshold.minima(0.5, 0.99), threshold.minima(0.5, 1.01)
    assert best == later_rival == 0
    assert rival == pytest.approx(later_best, abs=0.04)
    assert len(threshold.minima(0.5, 0.5)) == len(threshold.minima(1, 1.5)) == 1


def test_the_parabolas_drawn_are_the_ones_that_irls_minimises():
    p, (Xs, ys) = 0.5, centred_tasks(penalties.problem())
    now, then = reweighting.row_norms(p)[1:3]
    x = np.linspace(0, 2, 500)
    assert (reweighting.parabola(p, now[0], x) >= x**p).all()
    assert reweighting.parabola(p, now, now) == pytest.approx(now**p)
    steepness = reweighting.parabola(p, now, 1.0) - reweighting.parabola(p, now, 0.0)
    ridge = 2 * reweighting.race(p)["irls"].lam * sum(map(len, ys)) * np.diag(steepness)
    G = np.column_stack([np.linalg.solve(X.T @ X + ridge, y @ X) for X, y in zip(Xs, ys, strict=True)])
    assert np.linalg.norm(G, axis=1) == pytest.approx(then, rel=1e-6)
    assert "All reach the same" in charts("solvers", exponent=1.0)["race"].subtitle


def test_recovery_reports_the_librarys_fit_and_less_shrinkage_at_a_lower_p():
    study, shown = recovery.problem().study, charts("recovery", exponent=0.75, price=0.05)
    G = FMLADARegressor(p=0.75, lam_ratio=0.05, align="none").fit(study.X, study.y, task=study.task).coef_.T
    assert cells(shown["recovered"]) == pytest.approx(G)
    kept, true = set(np.flatnonzero(G[:, 0])), set(np.flatnonzero(study.truth[:, 0]))
    found, false = len(kept & true), len(kept - true)
    assert shown["recovered"].subtitle.startswith(f"{found} of 5 planted rows found, and {false} false")
    assert recovery.found_on_grid()[2][3] == (found, false)
    convex, sharp = (recovery.surviving_share(recovery.problem().weights(p, 0.2), study.truth) for p in (1, 0.3))
    assert convex + 0.1 < sharp < 1.05


def test_sharing_is_scored_on_new_people_and_helps_only_sites_that_are_alike():
    training, new = sharing.split(200, 0.9, seed=0)
    assert not set(training.subject) & set(new.subject)
    model = FMLADA(p=1, lam_ratio=0.1, sharing=0.5, align="none").fit(training.X, training.y, task=training.task)
    scores = model.decision_function(new.X, task=new.task)
    expected = np.mean([roc_auc_score(new.y[rows], scores[rows]) for rows in new.task_rows()])
    assert sharing.trials(200, 0.9)[0].auc[2] == pytest.approx(expected)
    alike, unlike = (np.mean([trial.auc for trial in sharing.trials(*at)], axis=0) for at in ((10, 1), (200, 0)))
    assert alike[-1] > alike[0] + 0.03
    assert unlike[-1] < unlike[0] - 0.03


def test_starts_agree_only_at_p_1_and_twins_stand_in_only_when_correlated():
    convex, rugged = failures.endings(1, 0.95), failures.endings(0.5, 0.95)
    assert convex.supports == 1 < rugged.supports
    assert convex.objectives == pytest.approx(convex.default)
    sample = failures.twin_samples(0.95)[0]
    model = FMLADARegressor(lam_ratio=failures.LAM_RATIO, align="none")
    model.fit(sample.study.X, sample.study.y, task=sample.study.task)
    assert rugged.default == pytest.approx(oracles.objective(*centred_tasks(sample), model.coef_.T, 0.5, model.lam_))
    apart, close = (int(charts("failures", twins=twins)["stand_ins"].subtitle.split()[1]) for twins in (0.0, 0.99))
    assert apart < 3 < 15 < close
