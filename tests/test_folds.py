import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate_eye_tracking
from fmlada.model_selection.folds import assign_folds

EYES, HEART = simulate_eye_tracking(), load_sample("heart")


@given(st.integers(2, 10), st.integers(0, 1000))
def test_a_subject_is_in_one_fold_across_all_tasks(folds, seed):
    fold = assign_folds(EYES, folds, seed)
    assert len(set(zip(EYES.subject, fold, strict=True))) == 48
    assert set(fold) == set(range(folds))


@given(st.integers(2, 10), st.integers(0, 1000))
def test_every_class_of_every_task_is_dealt_evenly(folds, seed):
    counts = np.zeros((4, 2, folds))
    np.add.at(counts, (HEART.task, (HEART.y > 0).astype(int), assign_folds(HEART, folds, seed)), 1)
    assert np.ptp(counts, axis=2).max() <= 1


def test_auc_counts_pairs_only_within_a_task_and_a_fold():
    scores, fold = np.round(HEART.X[:, 0] / 5), assign_folds(HEART, 10)
    expected = []
    for m in range(4):
        cells = [(HEART.task == m) & (fold == k) for k in range(10)]
        cells = [cell for cell in cells if len(set(HEART.y[cell])) == 2]
        pairs = [np.sum(HEART.y[cell] > 0) * np.sum(HEART.y[cell] < 0) for cell in cells]
        expected.append(np.average([roc_auc_score(HEART.y[cell], scores[cell]) for cell in cells], weights=pairs))
    assert HEART.score_per_task(scores + 100 * fold, fold) == pytest.approx(expected)


def test_auc_is_undefined_for_a_task_with_one_class():
    found = HEART.take((HEART.task != 1) | (HEART.y > 0)).score_per_task(np.zeros(732))
    assert found.tolist() == pytest.approx([0.5, np.nan, 0.5, 0.5], nan_ok=True)
