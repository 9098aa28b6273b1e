from dataclasses import replace

import numpy as np
import pytest

from fmlada.alignment import ALIGNMENTS, learn_alignment
from fmlada.data.simulations import simulate


def aligned_tasks(study, align):
    alignment = learn_alignment(study, align)
    return [alignment.apply(study.X[rows], m) for m, rows in enumerate(study.task_rows())]


def disagreement(summaries):
    return np.std(list(summaries), axis=0).mean()


def test_each_alignment_removes_what_it_claims_and_no_more():
    study = simulate(rows=3000, features=5, shift=0.7)
    none, scale, coral = (aligned_tasks(study, align) for align in ALIGNMENTS)
    assert np.vstack(none) == pytest.approx((study.X - study.X.mean(axis=0)) / study.X.std(axis=0))
    for X in scale:
        assert X.mean(axis=0) == pytest.approx(0, abs=0.01)  # Centres are partly pooled.
        assert X.std(axis=0) == pytest.approx(1, abs=0.05)
    before, after = (disagreement(np.corrcoef(X.T) for X in tasks) for tasks in (scale, coral))
    assert after < before / 20


@pytest.mark.parametrize("align", ALIGNMENTS)
def test_labels_play_no_part(align):
    study = simulate()
    shuffled = replace(study, y=np.random.default_rng(0).permutation(study.y))
    assert np.array_equal(aligned_tasks(study, align), aligned_tasks(shuffled, align))


@pytest.mark.parametrize("align", ALIGNMENTS)
def test_a_task_of_few_people_stores_only_pooled_figures(align):
    study = simulate(tasks=2, rows=60, features=4)
    study = replace(study, subject=np.where(study.task == 0, study.subject % 9, study.subject))
    alignment = learn_alignment(study, align)
    assert alignment.fill[0] == pytest.approx(study.X.mean(axis=0))
    assert alignment.centre[0] == pytest.approx(study.X.mean(axis=0))
    own, pooled = study.X[study.task == 1].mean(axis=0), study.X.mean(axis=0)
    share = (alignment.fill[1] - pooled) / (own - pooled)
    assert -1e-9 < share.min() < 0.5 < share.max() < 1
    assert alignment.mixing is None or np.array_equal(alignment.mixing[0], np.eye(4))


def test_centres_are_pooled_as_far_as_the_sites_are_alike():
    alike, shifted = (simulate(tasks=30, rows=12, features=4, shift=shift) for shift in (0, 3))
    for study, expected in ((alike, 0.0), (shifted, 1.0)):
        own = np.array([study.X[rows].mean(axis=0) for rows in study.task_rows()])
        share = learn_alignment(study, "scale").centre.std(axis=0) / own.std(axis=0)
        assert np.median(share) == pytest.approx(expected, abs=0.35)


def test_only_skewed_measurements_are_logged_and_a_zero_stays_finite():
    rng, study = np.random.default_rng(0), simulate(tasks=2, rows=200, features=5)
    columns = [rng.lognormal(0, 1, 400), rng.lognormal(0, 1, 400) * (rng.random(400) < 0.7), rng.normal(70, 10, 400)]
    X = np.column_stack([*columns, rng.random(400) < 0.1, rng.poisson(0.4, 400)])
    alignment = learn_alignment(replace(study, X=X), "scale")
    assert (alignment.log_floor > 0).tolist() == [True, True, False, False, False]
    assert np.abs(alignment.apply(np.zeros((1, 5)), 0)[0, :2]).max() < 4
    assert learn_alignment(replace(study, X=X), "none").log_floor is None


def test_a_value_known_for_one_patient_is_not_stored():
    study = simulate(tasks=2, rows=60, features=4)
    study.X[1:60, 0] = np.nan
    assert learn_alignment(study, "scale").fill[0, 0] == pytest.approx(np.nanmean(study.X[:, 0]))


def test_a_feature_that_is_constant_at_one_site_is_not_blown_up():
    study = simulate(tasks=2, rows=60, features=4)
    study.X[:, 0] = (study.task == 1) & (np.arange(120) % 3 == 0)
    assert learn_alignment(study, "scale").apply(np.ones((1, 4)), 0)[0, 0] < 10


@pytest.mark.parametrize("codes", [(0, 1), (1, 2)])
def test_a_flag_has_one_spread_however_rare_it_is_at_a_site(codes):
    study = simulate(tasks=3, rows=400)
    is_set = np.random.default_rng(0).random(len(study.y)) < np.array([0.005, 0.1, 0.5])[study.task]
    study.X[:, 0] = np.where(is_set, codes[1], codes[0])
    assert np.ptp(learn_alignment(study, "scale").spread[:, 0]) == 0


def test_coral_refuses_a_matrix_that_would_fill_the_memory():
    with pytest.raises(ValueError, match="at most 5,000 features"):
        learn_alignment(simulate(rows=3, features=6000), "coral")


def test_with_one_task_coral_has_nothing_to_align():
    assert learn_alignment(simulate(tasks=1), "coral").mixing[0] == pytest.approx(np.eye(30))


def test_a_feature_that_only_two_people_have_counts_as_unmeasured():
    study = simulate(tasks=2, rows=60, features=4)
    study.X[1:-1, 0] = np.nan
    alignment = learn_alignment(study, "scale")
    assert not alignment.measured[:, 0].any()
    assert (alignment.fill[0, 0], alignment.centre[0, 0], alignment.spread[0, 0]) == (0, 0, 1)
