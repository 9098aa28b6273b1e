import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fmlada.data.study import study_of_stages

X = np.array([[10.0], [11.0], [12.0], [13.0]])
STAGE = ["well", "late", "early", "well"]


def test_each_stage_against_the_controls():
    study = study_of_stages(X, STAGE, features=["x"], control="well", subject=np.array([7, 8, 9, 7]))
    assert study.tasks == ("late", "early")
    assert study.stages.names == ("late", "early", "well")
    assert study.classes[0] == "well"
    assert study.X[:, 0].tolist() == [10, 11, 13, 10, 12, 13]
    assert study.y.tolist() == [-1, 1, -1, -1, 1, -1]
    assert study.task.tolist() == [0, 0, 0, 1, 1, 1]
    assert study.subject.tolist() == [7, 8, 7, 7, 9, 7]
    assert study.stages.record.tolist() == [0, 1, 3, 0, 2, 3]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from("abcd")).filter(lambda stage: len(set(stage)) > 1), st.booleans())
def test_every_task_has_its_records_once(stage, has_control):
    control = stage[-1] if has_control else None
    study = study_of_stages(np.arange(len(stage))[:, None] + 0.5, stage, features=["x"], control=control)
    assert sorted(study.tasks) == sorted(set(stage) - {control})
    for name, rows in zip(study.tasks, study.task_rows(), strict=True):
        records = [i for i, own in enumerate(stage) if control is None or own in (name, control)]
        assert study.subject[rows].tolist() == records
        assert study.X[rows, 0].tolist() == [i + 0.5 for i in records]
        assert study.y[rows].tolist() == [1 if stage[i] == name else -1 for i in records]
        assert [study.stages.names[s] for s in study.stages.of_row[rows]] == [stage[i] for i in records]


@pytest.mark.parametrize(
    ("stage", "control", "message"),
    [(STAGE, "healthy", "control must"), (["well"] * 4, None, "at least two"), (STAGE[:3], None, "4 rows")],
)
def test_bad_input_is_explained(stage, control, message):
    with pytest.raises(ValueError, match=message):
        study_of_stages(X, stage, features=["x"], control=control)
