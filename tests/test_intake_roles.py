"""From columns to a study and back to new rows, on invented tables with the quirks of real sources."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from sklearn.metrics import roc_auc_score

from fmlada.fitting import Settings, fit, prepare
from fmlada.intake import Encoding, IntakeError, Roles, build, load, read_files
from fmlada.intake.evidence.strength import reaches
from fmlada.intake.tables.column import TEXT, Column, fold, numbers_first
from fmlada.ui.core.markdown import literal
from fmlada.ui.data.draft import Draft

ROWS = np.arange(60)
STUDY = pd.DataFrame(
    {
        "patient_id": [f"{row // 2:04d}" for row in ROWS],
        "site": np.repeat(["north", "south", "west"], 20),
        "age": 50.0 + ROWS * 7 % 31,
        "hand": np.array(["left", "right", "both"])[ROWS % 3],
        "label": np.array(["no", "yes"])[ROWS % 2],
    }
)


def file(frame, name="study.csv", **options):
    return name, frame.to_csv(index=False, **options).encode()


def said(lines, *parts):
    return any(all(part in line for part in parts) for line in lines)


def values(intake, feature):
    return intake.study.X[:, intake.study.features.index(feature)]


def test_roles_are_proposed_and_ids_dates_and_free_text_are_left_out():
    extra = {"story": [f"seen on day {row}" for row in ROWS], "seen": "2020-01-31", "n": ROWS + ROWS // 20}
    intake = load([file(STUDY.assign(**extra))])
    assert intake.study.features == ("age", "hand = left", "hand = right")
    assert (intake.roles.task, intake.roles.subject, intake.roles.positive) == ("site", "patient_id", ("yes",))
    assert intake.study.subject.tolist() == (ROWS // 2).tolist()
    assert intake.counts.loc["south"].tolist() == [20, 10, 10, 10]
    assert said(intake.log, "free text", "story")
    assert not intake.warnings


@pytest.mark.parametrize(
    ("given", "positive"),
    [
        ({"outcome": "HAND", "positive": ["Left", "both"]}, STUDY.hand != "right"),
        ({"outcome": "age", "cutoff": 64}, STUDY.age >= 64),
    ],
)
def test_the_positive_class_is_several_values_or_a_cutoff(given, positive):
    assert (load([file(STUDY)], **given).study.y > 0).tolist() == positive.tolist()


def test_an_outcome_of_many_numbers_is_continuous():
    study = load([file(STUDY)], outcome="age").study
    assert (study.classes, study.y.tolist()) == (None, STUDY.age.tolist())


def test_each_class_can_stand_against_the_rest():
    study = load([file(STUDY)], outcome="hand", kind="rest").study
    assert study.tasks == ("left", "right", "both")
    assert [(study.y[rows] > 0).tolist() for rows in study.task_rows()] == [(k == ROWS % 3).tolist() for k in range(3)]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"outcome": "lable"}, "Did you mean “label”"),
        ({"positive": ["maybe"]}, "no value “maybe”.*“no”, “yes”"),
        ({"outcome": "hand", "task": "site"}, "which values of “hand” are positive"),
        ({"outcome": "age", "cutoff": 0}, "same in every usable row"),
        ({"outcome": "same"}, "constant"),
        ({"outcome": "same", "kind": "continuous"}, "same in every usable row"),
        ({"features": ["label"]}, "cannot also be"),
        ({"tables": ["other"]}, "no file or sheet “other”"),
    ],
)
def test_roles_that_cannot_work_are_refused_with_the_cause(given, cause):
    with pytest.raises(IntakeError, match=cause):
        load([file(STUDY.assign(same=3))], **given)


ILL = ROWS % 2
LEAKS = {
    "dose": 10.5 * ILL + ROWS / 60,
    "ward": np.array(list("abcd"))[ROWS % 4],
    "ward code": ROWS % 4,
    "grade": ILL * (1 + ROWS % 3),
    "onset": np.where(ILL, STUDY.age, np.nan),
    "bed": 100 * (ROWS // 20) + 10 * ILL + ROWS / 60,  # Only within each site.
}
MARKERS = {"strong": 10.5 * ILL + ROWS % 15, "at one site": np.where(ROWS < 20, ILL + ROWS / 60, ROWS * 7 % 11 / 7)}


def test_columns_that_may_give_the_outcome_away_are_left_out_and_named():
    intake = load([file(STUDY.assign(**LEAKS, **MARKERS))])
    assert (intake.roles.features, intake.flagged) == (("age", "hand", *MARKERS), ())
    assert set(intake.set_aside) == set(LEAKS)
    assert all(said(intake.warnings, "Left out", f"“{name}”") for name in LEAKS)


@pytest.mark.parametrize("role", ["features", "include"])
def test_a_column_that_is_named_is_kept_with_a_warning(role):
    intake = load([file(STUDY.assign(**LEAKS))], **{role: ["Dose", "grade"]})
    assert intake.roles.features[-2:] == intake.flagged == ("dose", "grade")
    assert said(intake.warnings, "In use", "“dose”")


def test_the_only_feature_is_kept_however_strong():
    assert load([file(STUDY[["label"]].assign(dose=LEAKS["dose"]))]).flagged == ("dose",)


def test_the_shortcut_finds_the_columns_that_the_plain_auc_does():
    rng, y = np.random.default_rng(0), np.repeat([-1.0, 1.0], [25, 15])
    values = np.round(np.exp(rng.normal(size=(300, 40)) + np.linspace(-2.5, 2.5, 300)[:, None] * y), 1)
    values[:, ::9] = np.nan
    known = ~np.isnan(values[0])
    aucs = np.array([roc_auc_score(y[known], column[known]) for column in values])
    for level in (0.85, 0.98):
        assert reaches(values, y, level, False).tolist() == (np.maximum(aucs, 1 - aucs) >= level).tolist()


def test_the_data_page_screens_again_after_the_features_were_edited():
    draft = Draft(dict([file(STUDY.assign(dose=LEAKS["dose"], other=ROWS // 2 % 2, copy=ROWS // 2 % 2 + ROWS / 99))]))
    draft.use_features(["age", "dose", "copy"])
    assert draft.preview().roles.features == ("age", "dose", "copy")
    draft.give("outcome", "other")
    assert draft.preview().roles.features == ("age", "label", "dose")


def test_dates_that_were_saved_as_numbers_are_left_out():
    days = 43_000 + ROWS * 37 % 400
    numbers = {"Visit day": days, "when": days + 0.5, "t0": 20200101 + ROWS % 12 * 100 + ROWS % 7, "Ventricles": days}
    assert load([file(STUDY.assign(**numbers))]).roles.features == ("age", "hand", "Ventricles")


def test_constant_features_and_tiny_sites_are_named_and_still_fit():
    frame = STUDY.assign(same=1, local=np.where(STUDY.site == "south", 5, ROWS % 7))
    frame.loc[59, "site"] = "alone"
    intake = load([file(frame)])
    assert said(intake.log, "Constant", "every task", "“same”")
    assert said(intake.log, "Constant", "“south”", "“local”")
    assert said(intake.warnings, "never varies", "“alone”")
    assert np.isfinite(fit(prepare(intake.study, "scale"), Settings()).G).all()


def test_a_missing_outcome_drops_the_row_from_its_own_task_only():
    frame = STUDY.assign(patient_id=ROWS % 20, label=STUDY.label.mask(ROWS == 25, "?"))
    intake = load([file(frame)])
    assert intake.counts.Rows.to_dict() == {"north": 20, "south": 19, "west": 20}
    assert said(intake.log, "Dropped 1 row from “south”")


def test_an_unknown_or_misspelt_outcome_is_not_taken_for_a_case():
    label = pd.Series(np.where(ILL, "AD", "control"))
    intake = load([file(STUDY.assign(label=label.mask(ROWS < 3, "Unknown")))])
    assert (intake.study.classes, len(intake.study.y)) == (("control", "AD"), 57)
    assert sum(load([file(STUDY.assign(label=label.mask(ROWS < 3, "Unknown")))], positive=["unknown"]).study.y > 0) == 3
    with pytest.raises(IntakeError, match=r"which values .* are positive"):
        load([file(STUDY.assign(label=label.mask(ROWS == 0, "contrl")))])


def test_words_among_measurements_are_missing_and_reported():
    intake = load([file(STUDY.assign(age=STUDY.age.astype(object).mask(ROWS % 3 == 1, "<LOD")))])
    assert intake.missingness["age"] == pytest.approx(1 / 3)
    assert said(intake.warnings, "“age”", "20 cells", "row 3")


@pytest.mark.parametrize("diagnosis", ["DX_bl", "DX.bl"])
def test_adni_becomes_stages_against_the_controls(diagnosis):
    stage = np.array(["CN", "EMCI", "AD"])[ROWS // 2 % 3]
    adni = {"RID": ROWS // 2, "VISCODE": ["bl", "m06"] * 30, "SITE": ROWS // 6, diagnosis: stage, "DX": stage}
    adni |= {"ABETA": [">1700", "900", "<200", "-4"] * 15, "MMSE": 20 + ROWS % 11, "MMSE_bl": 25}
    intake = load([file(pd.DataFrame(adni))])
    assert (intake.study.tasks, intake.study.classes[0]) == (("EMCI", "AD"), "CN")
    assert (intake.study.features, intake.set_aside) == (("ABETA",), ("MMSE",))
    assert "MMSE" in load([file(pd.DataFrame(adni))], outcome="ABETA", kind="continuous").roles.features
    assert intake.counts.Subjects.tolist() == [20, 20]
    np.testing.assert_array_equal(values(intake, "ABETA")[:4], [1700, 900, 200, np.nan])
    assert said(intake.log, "ABETA", "30 bounds")
    assert -4 in values(load([file(pd.DataFrame(adni))], missing={"ABETA": []}), "ABETA")


def test_freesurfer_is_joined_by_id_never_by_position():
    clinical = STUDY.assign(patient_id=[f"{row:04d}" for row in ROWS])
    scans = pd.DataFrame({"lh.aparc.thickness": clinical.patient_id, "lh_insula_thickness": ROWS / 8})
    intake = load([file(scans.drop(index=50)[::-1], "lh.csv", sep="\t"), file(clinical)])
    np.testing.assert_array_equal(values(intake, "lh_insula_thickness"), [np.nan, *np.delete(ROWS, [0, 50]) / 8])
    assert intake.unmatched == {"study": ("0050",)}
    with pytest.raises(IntakeError, match="several rows for one id"):
        load([file(clinical), file(scans.iloc[[0, 1, 1]], "lh.csv")])


def test_tables_of_visits_are_joined_by_id_and_visit():
    clinical = STUDY.assign(visit=["bl", "m06"] * 30)
    labs = clinical[["patient_id", "visit"]].assign(tau=ROWS * 1.5)
    assert values(load([file(clinical), file(labs[::-1], "labs.csv")]), "tau").tolist() == labs.tau.tolist()


def test_rows_that_came_in_a_file_for_each_site_can_be_scored_from_one_table():
    encoding = load([file(rows.drop(columns="site"), f"{site}.csv") for site, rows in STUDY.groupby("site")]).encoding
    assert encoding.apply(*read_files([file(STUDY.rename(columns={"site": "Centre"}))])).task.tolist() == list(
        ROWS // 20
    )
    assert set(encoding.apply(*read_files([file(STUDY.drop(columns="site"), "West.csv")])).task) == {2}
    with pytest.raises(IntakeError, match="no column “site” to say which of “north”"):
        encoding.apply(*read_files([file(STUDY.drop(columns="site"))]))


@given(st.lists(st.text("aAB01.,-ßé１_ ", min_size=1, max_size=4).map(str.strip).filter(bool), max_size=12))
def test_labels_are_what_folding_and_sorting_each_cell_gives(cells):
    labels = Column(pa.array(cells, TEXT), np.full(len(cells), np.nan), np.full(len(cells), False)).labels
    expected = sorted(set(map(fold, cells)), key=numbers_first)
    assert (list(map(fold, labels.names)), [expected[at] for at in labels.of_row]) == (expected, list(map(fold, cells)))


def test_redcap_roles_are_recognised_and_personal_details_left_out():
    frame = STUDY.rename(columns={"patient_id": "entry", "site": "redcap_data_access_group"}).drop(columns="hand")
    frame = frame.assign(redcap_event_name=["a", "b"] * 30, drug___1=ROWS % 3 % 2, form_complete=2)
    intake = load([file(frame.assign(last_name=["x", "y", "z"] * 20, dob=19500101))])
    assert (intake.roles.subject, intake.roles.task) == ("entry", "redcap_data_access_group")
    assert intake.study.features == ("age", "drug___1")


def test_roles_and_encoding_survive_json_and_a_row_alone_equals_it_in_a_batch():
    tables = read_files([file(STUDY)])
    intake = load([file(STUDY)], missing={"age": ["57"]})
    roles = Roles.from_dict(json.loads(json.dumps(intake.roles.to_dict())))
    encoding = TypeAdapter(Encoding).validate_json(json.dumps(asdict(intake.encoding)))
    assert (roles, encoding) == (intake.roles, build(tables, roles).encoding)
    for row in (0, 1, 59):
        alone = encoding.apply(*read_files([file(STUDY.iloc[[row], ::-1].rename(columns=str.upper))]))
        np.testing.assert_array_equal(alone.X, intake.study.X[[row]])
        assert alone.task.tolist() == [intake.study.task[row]]


def test_what_new_rows_lack_or_add_is_reported():
    encoding = load([file(STUDY)]).encoding
    unseen = encoding.apply(*read_files([file(STUDY[:1].assign(hand="neither"))]))
    np.testing.assert_array_equal(unseen.X, [[50, np.nan, np.nan]])
    assert said(unseen.warnings, "“hand”", "1 cell")
    with pytest.raises(IntakeError, match=r"“east”.*“north”, “south”, “west”"):
        encoding.apply(*read_files([file(STUDY.assign(site="east"))]))
    with pytest.raises(IntakeError, match="lacks “age”"):
        encoding.apply(*read_files([file(STUDY.drop(columns="age"))]))


def test_names_that_look_like_markup_or_numbers_stay_text():
    odd = ("![x](/y.png)", "<b>", "%{y}", "=SUM(A1)", "0050")
    frame = pd.DataFrame({"site": np.array(odd)[ROWS % 5], "label": STUDY.label} | dict.fromkeys(odd, STUDY.age))
    study = load([file(frame)]).study
    assert (study.features, set(study.tasks)) == (odd, set(odd))


@pytest.mark.parametrize(
    ("text", "markdown"),
    [("Age (years)", "Age (years)"), ("a -> b", "` a -> b `"), ("``\n\n# x", "``` `` # x ```"), ("1. a", "` 1. a `")],
)
def test_text_is_fenced_where_markdown_could_change_it(text, markdown):
    assert literal(text) == markdown


@pytest.mark.parametrize(
    ("case", "control"),
    [("Heart disease", "No disease"), ("Demented", "Nondemented"), ("Died", "Survived"), ("AD", "Healthy control")],
)
def test_of_two_classes_the_one_that_lacks_something_is_not_the_positive(case, control):
    table = STUDY.assign(label=STUDY.label.map({"yes": case, "no": control}))
    assert load([file(table)]).study.classes == (control, case)
