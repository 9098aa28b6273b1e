from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest
from sklearn.model_selection import PredefinedSplit

from fmlada import FMLADA
from fmlada.data.samples import load_sample
from fmlada.data.simulations import simulate, simulate_eye_tracking
from fmlada.data.study import shuffled
from fmlada.figures.auc import auc_figure
from fmlada.figures.weights import weights_figure
from fmlada.fitting import AS_PUBLISHED, Settings, fit, prepare
from fmlada.model_selection.cross_validation import PreparedFolds
from fmlada.model_selection.folds import FOLDS, assign_folds
from fmlada.ui.core.projection import project_rows, rotated_points
from fmlada.ui.core.scatter import Panel, scatter_figure
from fmlada.ui.explore.convergence import gap_figure, objective_figure


def all_figures(study):
    prepared = prepare(study, "scale")
    solution, seen = fit(prepared, Settings(), trace=True), project_rows(study, "scale")
    turned = Panel("Q", rotated_points(study, seen, AS_PUBLISHED), study.y)
    return [
        weights_figure(study, solution.G, prepared.alignment.measured, 0.5),
        objective_figure(solution, 1),
        gap_figure(solution, 1),
        auc_figure(study, PreparedFolds(study, "scale").score_at(study, Settings())),
        scatter_figure(study, seen, [turned, turned], by_task=True),
    ]


@pytest.mark.parametrize(
    "study", [load_sample("heart"), simulate(features=700, rows=10), simulate(tasks=1, rows=3, features=2)]
)
def test_plotly_accepts_every_figure(study):
    assert all(go.Figure(figure).data for figure in all_figures(study))


def test_names_stay_text():
    study = simulate(tasks=1, features=2)
    drawn = str(all_figures(replace(study, features=("<b>%{y}", "0050"), tasks=("<i>$x$",))))
    assert "&lt;b&gt;&#37;{y}" in drawn
    assert not any(raw in drawn for raw in ("<b>", "<i>", "$x$"))


def test_the_heatmap_is_blank_only_at_exact_zeros_and_marks_what_was_not_measured():
    G, measured = np.array([[0.0, 0.0], [1e-9, -0.3]]), np.array([[True, True], [False, True]])
    cells, _, marks, *_ = weights_figure(simulate(tasks=2, features=2), G, measured, 1)["data"]
    assert np.isnan(cells["z"]).tolist() == [[True, True], [False, False]]
    assert (marks["name"], list(marks["x"]), list(marks["y"])) == ("not measured", [1], [0])


def test_cross_validated_auc_comes_from_models_that_never_saw_the_rows():
    study = load_sample("heart")
    fold, scores = assign_folds(study, FOLDS), np.empty(len(study.y))
    for training, test in PredefinedSplit(fold).split():
        model = FMLADA(align="coral").fit(study.X[training], study.y[training], study.task[training])
        scores[test] = model.decision_function(study.X[test], study.task[test])
    expected = study.score_per_task(scores, fold)
    assert PreparedFolds(study, "coral").score_at(study, Settings(align="coral")) == pytest.approx(expected)


def test_the_published_rotation_sorts_shuffled_training_labels_but_not_held_out_ones():
    study = shuffled(simulate(rows=300))
    seen = project_rows(study, "none")
    scores = rotated_points(study, seen, AS_PUBLISHED)[:, 1]
    training, held_out = (study.take(rows).score_per_task(scores[rows]) for rows in (~seen.held_out, seen.held_out))
    assert training.min() == 1
    assert abs(held_out.mean() - 0.5) < 0.1


def test_a_shuffle_moves_labels_between_whole_subjects():
    study = simulate_eye_tracking()
    control = shuffled(study)
    assert np.array_equal(control.class_counts(), study.class_counts())
    assert np.mean(control.y != study.y) > 0.2
