"""People, sites, classes, lost rows and leaks are decided by a table's contents, or asked about."""

import click
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fmlada import compare
from fmlada.cli import options
from fmlada.cli.studies import origin_of
from fmlada.export import Origin
from fmlada.federation.plan import Plan
from fmlada.federation.reading import read_site
from fmlada.intake import QuestionError, Roles, load
from fmlada.intake.tables.corrections import Corrections

PERSON, VISIT = np.divmod(np.arange(160), 4)


def file(frame, name="study.csv"):
    return name, frame.to_csv(index=False).encode()


def study(frame, **given):
    return load([file(frame)], **{"outcome": "y"} | given)


def table(X, y, **columns):
    return pd.DataFrame(columns | {f"m{j}": X[:, j].round(2) for j in range(X.shape[1])} | {"y": y})


def strangers(rows=160, seed=0, y=None, **columns):
    rng = np.random.default_rng(seed)
    return table(rng.normal(size=(rows, 4)), rng.integers(0, 2, rows) if y is None else y, **columns)


def visits(noise=0.8, seed=0, features=20, **columns):
    """Forty people with four visits each, and coin-toss outcomes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, features))[PERSON] + noise * rng.normal(size=(160, features))
    return table(X, rng.integers(0, 2, 40)[PERSON], **columns)


def asked(frame, **given):
    with pytest.raises(QuestionError) as question:
        study(frame, **given)
    return question.value


IDS = {
    "numbers": PERSON * 37 % 101,
    "words": [f"x{person * 37 % 101}" for person in PERSON],
    "with the visit after": [f"P{person}-v{visit}" for person, visit in zip(PERSON, VISIT, strict=True)],
    "with the visit before": [f"v{visit}_{person:03d}" for person, visit in zip(PERSON, VISIT, strict=True)],
    "with the visit as a digit": 1000 + 10 * PERSON + VISIT,
    "written once": np.where(VISIT == 0, PERSON + 500, np.nan),
}


@pytest.mark.parametrize("kind", IDS)
def test_people_are_found_under_a_heading_that_says_nothing(kind):
    intake = study(visits(code=IDS[kind], clock=[f"{8 + row * 7 % 11}:{row % 4 * 15:02d}" for row in range(160)]))
    assert (intake.roles.subject, intake.study.subject.tolist()) == ("code", PERSON.tolist())
    assert intake.study.features == tuple(f"m{j}" for j in range(20))


def test_evidence_overrules_a_heading_and_a_donor_outranks_a_specimen():
    frame = visits(id=np.arange(160), specimen=[f"s{row // 2}" for row in range(160)], donor=IDS["words"])
    frame.loc[1::2, "m0":"m19"] = frame.loc[::2, "m0":"m19"].to_numpy() + 0.01
    assert study(frame).study.subject.tolist() == PERSON.tolist()


def test_without_an_id_similar_rows_are_one_person_and_their_age_stays_a_feature():
    frame = visits(noise=0.1, age=50 + PERSON * 7 % 17)
    intake = study(frame)
    assert (intake.study.subject.tolist(), intake.study.features[0]) == (PERSON.tolist(), "age")
    overruled = study(frame, subject=None)
    assert (overruled.study.subject_count, "so alike" in overruled.warnings[0]) == (160, True)


def test_copied_rows_are_one_person_and_keep_every_feature():
    frame = strangers(100, count=np.arange(100) * 37 % 1009)[["m0", "count", "m1", "m2", "m3", "y"]]
    intake = study(pd.concat([frame, frame[:60]]))
    assert (intake.study.subject_count, len(intake.study.features)) == (100, 5)


def test_repeats_that_cannot_be_told_apart_are_a_question():
    assert "--subject" in str(asked(visits(noise=0.6, features=30)))
    assert study(visits(noise=0.6, features=30), group_duplicates=False).study.subject_count == 160


def test_scores_and_bands_of_strangers_are_not_people():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(160, 1)) + 0.3 * rng.normal(size=(160, 8))
    bands = np.array(list("qwertyuiopasdf"))[pd.qcut(X[:, 0], 14, labels=False)]
    intake = study(table(X, rng.integers(0, 2, 160), score=X.sum(axis=1).round(), band=bands))
    assert (intake.roles.subject, intake.study.subject_count) == (None, 160)


@settings(max_examples=8)
@given(
    st.sampled_from([None, "MRN", "eid", "NHS number", "case_id", "Nr", "k"]),
    st.sampled_from(list(IDS)[:4]),
    st.sampled_from([0.0, 0.1, 0.3, 0.5]),
    st.integers(0, 100),
)
def test_noise_with_repeated_people_reaches_chance_or_stops(heading, kind, noise, seed):
    frame = visits(noise, seed, features=30, **({heading: IDS[kind]} if heading else {}))
    try:
        intake = study(frame.sample(frac=1, random_state=seed))
    except QuestionError:
        assert heading is None
    else:
        results = compare(intake.study, methods=["pooled"])
        assert results.query("task == '' and metric == 'auc'").low.item() <= 0.5


def test_ids_that_start_again_at_each_site_are_different_people():
    intake = study(visits(patient=PERSON % 20, site=np.where(PERSON < 20, "north", "south")))
    assert (intake.roles.ids_per_site, intake.study.subject.tolist()) == (True, PERSON.tolist())


def test_the_same_people_in_several_tasks_stay_one_person_or_are_asked_about():
    assert study(visits(patient=PERSON, task=VISIT)).study.subject.tolist() == PERSON.tolist()
    unalike = strangers(patient=PERSON, task=VISIT, y=PERSON % 2)
    assert asked(unalike).role == "ids_per_site"
    assert [study(unalike, ids_per_site=each).study.subject_count for each in (True, False)] == [160, 40]


def test_a_federated_site_finds_its_own_people_and_non_answers():
    plan = Plan.of_roles(Roles("y", "classes", ("m0", "m1", "m2"), positive=("1",)))
    frame = visits(code=IDS["with the visit after"]).astype({"y": str})
    frame.loc[156:, "y"] = "withdrawn"
    assert read_site([file(frame)], plan)[0].as_written.patient.tolist() == PERSON[:156].tolist()


PLACE = np.arange(160) % 4
CASE_MIX = (np.arange(160) // 4 % 10 < np.array([1, 9, 2, 8])[PLACE]) * 1
TOWNS = np.array(["Leeds", "York", "Hull", "Bath"])[PLACE]


@pytest.mark.parametrize(
    "columns",
    [
        {"institution": TOWNS},
        {"hospitalid": PLACE * 17},
        {"from": np.char.add(TOWNS, " Infirmary")},
        {"from": TOWNS, "code": [f"{town[:2]}-{row}" for row, town in enumerate(TOWNS)]},
    ],
)
def test_the_site_is_found_by_its_heading_its_values_or_the_ids(columns):
    intake = study(strangers(y=CASE_MIX, **columns))
    assert (intake.roles.task, intake.study.features) == (next(iter(columns)), ("m0", "m1", "m2", "m3"))


def test_a_column_that_may_be_the_site_is_asked_about_only_if_it_matters():
    frame = strangers(y=CASE_MIX, origin=TOWNS)
    assert asked(frame).role == "task"
    assert "origin" in study(frame, task=None).roles.features
    assert "origin" in study(strangers(origin=np.sort(TOWNS))).roles.features


def test_a_study_id_names_people_or_trials_as_its_rows_show():
    assert study(strangers(study_id=PERSON)).study.subject_count == 40
    trials = study(strangers(study_id=PLACE))
    assert (len(trials.study.tasks), trials.study.subject_count) == (4, 160)


def outcomes(counts):
    return strangers(100, y=np.random.default_rng(1).permutation(np.repeat(list(counts), list(counts.values()))))


@pytest.mark.parametrize(
    ("counts", "given"),
    [
        ({"Yes": 40, "No": 40, "Refused": 12, "Don't know": 8}, {}),
        ({"Yes": 40, "No": 40, "lost to follow-up": 12, "emigrated": 8}, {}),
        ({"1": 40, "0": 40, "9": 12, "99": 8}, {}),
        ({"1": 40, "0": 40, "9": 20}, {"cutoff": 1}),
        ({"1": 40, "2": 40, "7": 12, "9": 8}, {"positive": ["1"]}),
        ({"1": 40, "0": 40, "NASK": 12, "UNK": 8}, {"positive": ["1"]}),
        ({"Yes": 20, "1": 20, "No": 20, "0": 20, "U": 20}, {}),
        ({"AD": 40, "CN": 40, "MCI": 20}, {"positive": ["AD"], "negative": ["CN"]}),
    ],
)
def test_a_value_that_is_no_answer_is_in_neither_class(counts, given):
    intake = study(outcomes(counts), **given)
    assert intake.study.class_counts().tolist() == [[40, 40]]
    assert intake.log[0].startswith("Read 100 rows: used 80 and left out 20")
    assert "“y”" in intake.study.about.description


@pytest.mark.parametrize(
    ("counts", "given", "role"),
    [
        ({"Yes": 35, "No": 35, "Maybe": 30}, {}, "positive"),
        ({"Yes": 35, "No": 35, "Maybe": 30}, {"positive": ["Yes"]}, "negative"),
        ({"Relapse": 45, "Remission": 45, "Emigrated": 10}, {"positive": ["Relapse"]}, "negative"),
        ({"0": 48, "1": 48, "2": 4}, {}, "positive"),
        ({"Y": 50, "": 50}, {}, "corrections"),
    ],
)
def test_a_value_that_could_be_in_either_class_is_a_question(counts, given, role):
    assert asked(outcomes(counts), **given).role == role


def test_losing_a_site_or_many_rows_is_a_stop_that_can_be_answered():
    frame = strangers(site=TOWNS)
    without_site, without_half = frame.assign(y=frame.y.mask(PLACE == 1)), frame.assign(y=frame.y.mask(PERSON < 20))
    assert "All 40 rows of “York”" in str(asked(without_site))
    assert "80 of 160 rows" in str(asked(without_half))
    intake = study(without_half, allow_loss=True)
    assert (intake.rows_used, [each.rows for each in intake.left_out]) == (80, [80])
    dropped = study(frame, corrections=Corrections(drop=(("site", "York"), ("site", "Hull"))))
    assert dropped.study.tasks == ("Bath", "Leeds")


def test_many_sites_give_one_line_about_constant_features():
    intake = study(strangers(site=PERSON, dose=PERSON % 7))
    assert sum("Constant" in line for line in intake.log) == 1


def test_ages_at_yearly_visits_are_not_row_numbers():
    ages = (50 + np.arange(160) // 8 * 7 % 23) + np.arange(160) % 8
    assert "age" in study(strangers(patient=np.arange(160) // 8, age=ages)).roles.features


def test_adni_current_tables_and_freesurfer_zeros_are_recognised():
    adni = {"RID": range(160), "VISCODE2": "bl", "DIAGNOSIS": 1 + PERSON % 3, "DXDEP": VISIT % 2, "MMSCORE": 26 + VISIT}
    adni |= {
        "PTEDUCAT": np.array([12, 16, -4, -1])[VISIT],
        "lh_insula_area": np.arange(160) % 7 * 50,
        "falls": PERSON % 5,
    }
    intake = load(pd.DataFrame(adni))
    assert (intake.roles.kind, intake.roles.control) == ("stages", "1")
    assert intake.roles.features == ("PTEDUCAT", "lh_insula_area", "falls")
    assert intake.roles.missing == {"PTEDUCAT": ("-4", "-1"), "lh_insula_area": ("0",)}


def test_a_true_marker_of_auc_095_in_60_patients_is_kept():
    ill = np.arange(60) % 2
    markers = (np.random.default_rng(seed).normal(size=60) + 2.326 * ill for seed in range(30))
    assert [study(strangers(60, y=ill, marker=marker)).set_aside for marker in markers] == [()] * 30


def test_a_dose_that_only_cases_get_is_a_leak_in_60_patients():
    ill = np.arange(60) % 2
    assert study(strangers(60, y=ill, dose=ill * np.random.default_rng(0).lognormal(size=60))).set_aside == ("dose",)


def test_a_frequent_value_with_one_outcome_is_a_leak_but_a_strong_predictor_is_not():
    y, rng = np.arange(200) % 2, np.random.default_rng(0)
    some = y * (rng.random(200) < 0.5)
    leaks = {"autopsy": some, "cause": np.array(["none", "tumour"])[some], "morphine": some * rng.lognormal(size=200)}
    intake = study(strangers(200, y=y, **leaks, sign=(rng.random(200) < 0.1 + 0.7 * y) * 1))
    assert intake.set_aside == tuple(leaks)


@pytest.mark.parametrize("heading", ["time", "OS_MONTHS", "days in study", "TD"])
def test_follow_up_time_beside_a_status_is_a_leak(heading):
    rng = np.random.default_rng(0)
    death, end = rng.exponential(900, 300), rng.uniform(700, 1400, 300)
    died = death < end
    baseline = {"years of school": rng.normal(13 - 2 * died, 3).round(), "cd4": rng.lognormal(6 - died, 0.9).round()}
    frame = strangers(300, y=np.where(died, "Dead", "Alive"), **baseline, **{heading: np.ceil(np.minimum(death, end))})
    assert study(frame).set_aside == (heading,)


@pytest.mark.parametrize("columns", [{}, {"code": IDS["written once"]}, {"code": IDS["with the visit after"]}])
def test_the_arguments_of_a_study_make_it_again(columns, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = visits(noise=0.1, **columns, sex=np.array(["M", "Male", "F", "Female"])[PERSON % 4]).astype({"y": str})
    frame.loc[:59, "y"] = "Refused"
    frame.to_csv("study.csv", index=False)
    intake = load("study.csv", outcome="y", allow_loss=True, encoding="utf-8")
    command = click.command()(options.study(lambda **given: origin_of(**given)))
    again = command.main([word for each in Origin.of_intake(intake).arguments for word in each], standalone_mode=False)
    assert again.study.features == intake.study.features
    assert again.study.subject.tolist() == intake.study.subject.tolist() == PERSON[:100].tolist()
    assert again.arguments == Origin.of_intake(intake).arguments
