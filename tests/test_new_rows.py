import json
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from test_corrections import QUICK, files, load, patients

from fmlada import export, intake
from fmlada.cli import main
from fmlada.export.formats import to_csv
from fmlada.intake.tables.corrections import Corrections
from fmlada.model.file import from_json, to_json

FIXTURES = Path(__file__).parent / "fixtures"
NEW = patients(seed=1, rows=40).drop(columns=["pain", "relapse"])


def as_version_1(predictor):
    fields = json.loads(to_json(predictor)) | {"format_version": 1}
    fields["encoding"] = {name: fields["encoding"][name] for name in ("inputs", "tasks", "task_column")}
    del fields["range"]
    return from_json(json.dumps(fields).encode(), "model.json")


@pytest.fixture(scope="module")
def newest():
    return from_json(to_json(export.fit(export.Origin.of_intake(load(patients())), QUICK)), "model.json")


@pytest.fixture(params=[1, 2])
def predictor(request, newest):
    return as_version_1(newest) if request.param == 1 else newest


@pytest.fixture(scope="module")
def by_file():
    sites = {name: rows.drop(columns=["site", "pain"]) for name, rows in patients().groupby("site")}
    return export.fit(export.Origin.of_intake(intake.load(files(**sites), outcome="relapse")), QUICK)


def test_an_impossible_or_empty_row_gets_a_reason_and_no_risk(predictor):
    odd = NEW.copy()
    odd.loc[0, "age"], odd.loc[1, ["age", "sex", "crp"]] = 999, np.nan
    (scores, notes), ordinary = export.predict(predictor, odd), export.predict(predictor, NEW).scores
    assert scores.loc[:1, ["score", "probability", "predicted"]].isna().all(axis=None)
    assert "“age” is 999, far outside" in scores.note[0]
    assert "Nothing that the model uses was measured" in scores.note[1]
    assert "no score to 2 rows" in notes[-1]
    assert ordinary.score.notna().all()
    pd.testing.assert_frame_equal(scores[2:], ordinary[2:])
    assert export.predict(predictor, odd[:1]).scores.note[0] == scores.note[0]


def test_stages_withhold_every_task_s_answer():
    table = patients().assign(relapse=lambda table: pd.cut(table.pain, [-99, 50, 62, 999], labels=["none", "a", "b"]))
    predictor = export.fit(export.Origin.of_intake(load(table, task=None, control="none")), QUICK)
    scores = export.predict(predictor, NEW.assign(age=NEW.age.mask(NEW.index == 0, 999))).scores
    answers = scores.filter(regex="task|score|probability|predicted")
    assert (answers.loc[0].isna().all(), answers[1:].notna().all(axis=None)) == (True, True)


@pytest.mark.parametrize("factor", [12, 1 / 12, np.where(NEW.site == "York", 12, 1)])
def test_a_column_in_other_units_is_a_stop(predictor, factor):
    with pytest.raises(intake.IntakeError, match="Most values of “age” are outside"):
        export.predict(predictor, NEW.assign(age=NEW.age * factor))


def test_a_column_in_other_codes_is_a_question(predictor):
    coded = NEW.assign(sex=NEW.sex.map({"Male": 1, "Female": 2}))
    with pytest.raises(intake.QuestionError, match="“sex” should be one of “Female”, “Male”"):
        export.predict(predictor, coded)
    merges = Corrections(merge_values=(("sex", "1", "Male"), ("sex", "2", "Female")))
    mended = export.predict(predictor, coded, corrections=merges).scores
    pd.testing.assert_frame_equal(mended, export.predict(predictor, NEW).scores)


def test_columns_are_matched_by_hand(newest, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    export.save(newest, "model.json")
    NEW.rename(columns={"age": "Alter", "site": "Ort"}).assign(crp=NEW.age, c=NEW.crp).to_csv("new.csv", index=False)
    with pytest.raises(intake.QuestionError, match=r"lacks “age”.*--match"):
        export.predict(newest, "new.csv")
    command = "predict model.json new.csv --match age Alter --match site Ort --match crp c --out scores.csv"
    main(command.split())
    assert Path("scores.csv").read_bytes() == to_csv(export.predict(newest, NEW).scores)
    assert "“relapse”" in capsys.readouterr().err
    unmeasured = export.predict(newest, NEW.drop(columns="age"), match={"age": ""}).scores
    pd.testing.assert_frame_equal(unmeasured, export.predict(newest, NEW.assign(age=np.nan)).scores)


@pytest.mark.parametrize("heading", ["Site", "Standort"])
def test_the_column_outranks_the_name_of_the_file(by_file, heading):
    rows = files(Leeds=NEW.rename(columns={"site": heading}))
    assert export.predict(by_file, rows).scores.task.tolist() == NEW.site.tolist()
    with pytest.raises(intake.IntakeError, match=f"“Leeds” was given, but “{heading}” says “York” in row 22"):
        export.predict(by_file, rows, task="Leeds")


def test_a_name_or_a_given_task_serves_rows_that_name_no_known_task(by_file):
    assert set(export.predict(by_file, files(York=NEW.drop(columns="site"))).scores.task) == {"York"}
    elsewhere = files(York=NEW.assign(site="Hull"))
    with pytest.raises(intake.QuestionError, match="unknown task, “Hull”"):
        export.predict(by_file, elsewhere)
    assert set(export.predict(by_file, elsewhere, task="Leeds").scores.task) == {"Leeds"}


def test_scores_carry_the_id_and_name_the_outcome(predictor, newest):
    assert export.predict(predictor, NEW).scores.patient_id.tolist() == NEW.patient_id.tolist()
    assert export.predict(predictor, NEW, keep=["sex"]).scores.columns[:2].tolist() == ["sex", "row"]
    assert set(export.predict(newest, NEW).scores.outcome) == {"relapse"}


def test_a_report_s_zip_is_a_model(newest):
    def packed(name):
        with ZipFile(data := BytesIO(), "w") as archive:
            archive.writestr(name, to_json(newest))
        return data.getvalue()

    assert to_json(from_json(packed("model.json"), "report.zip")) == to_json(newest)
    with pytest.raises(export.ModelFileError, match="not an fmlada model or report"):
        from_json(packed("other.json"), "book.xlsx")


def test_a_file_of_format_2_still_gives_its_scores():
    """Never remake these fixtures: they stand for the files that users hold."""
    scores = export.predict(export.load(FIXTURES / "model_v2.json"), FIXTURES / "model_v2_rows.csv").scores
    stored = pd.read_csv(FIXTURES / "model_v2_scores.csv")
    pd.testing.assert_frame_equal(pd.read_csv(BytesIO(to_csv(scores)))[stored.columns], stored, rtol=1e-10)
    elsewhere = pd.read_csv(FIXTURES / "model_v2_rows.csv").assign(site="Hull").head(1)
    overall = export.predict(export.load(FIXTURES / "model_v2.json"), elsewhere, new_site=True).scores
    assert overall.score[0] == pytest.approx(2.349955822778498, rel=1e-10)


def test_our_own_numbers_have_no_apostrophe():
    cells = ["+0.012 (-0.030 to +0.054)", "-0.100 (no interval)", "-1 (cmd to 2)"]
    assert pd.read_csv(BytesIO(to_csv(pd.DataFrame({"a": cells})))).a.tolist() == [*cells[:2], f"'{cells[2]}"]


def test_percent_signs_suit_a_model_that_was_fitted_without_them(predictor):
    signed = export.predict(predictor, files(new=NEW.assign(age=NEW.age.map("{:g}%".format)))).scores
    pd.testing.assert_frame_equal(signed, export.predict(predictor, NEW).scores)
