import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from fmlada import export, intake
from fmlada.cli import main
from fmlada.intake.evidence.synonyms import abbreviations
from fmlada.intake.tables.corrections import Corrections
from fmlada.model_selection.grid import TunedFMLADA

QUICK = TunedFMLADA(p=1.0, lam_ratio=0.05, sharing=0.5)


def patients(seed=0, rows=160):
    random = np.random.default_rng(seed)
    age, sex = random.normal(60, 11, rows).round(), random.choice(["Male", "Female"], rows)
    risk = (age - 60) / 11 + (sex == "Male") + random.normal(size=rows)
    return pd.DataFrame(
        {
            "patient_id": [f"P{row:03}" for row in range(rows)],
            "site": np.repeat(["Leeds", "York"], rows // 2),
            "age": age,
            "sex": sex,
            "crp": random.lognormal(1.5, 1, rows).round(1),
            "pain": (risk * 10 + 50).round(1),
            "relapse": np.where(risk > 0.5, "yes", "no"),
        }
    )


def files(**tables):
    return [(f"{name}.csv", table.to_csv(index=False).encode()) for name, table in tables.items()]


def load(table, **given):
    return intake.load(files(trial=table), **{"outcome": "relapse", "exclude": ["pain"]} | given)


def same_study(first, second):
    assert (first.study.features, first.study.tasks) == (second.study.features, second.study.tasks)
    np.testing.assert_array_equal(first.study.X, second.study.X)
    np.testing.assert_array_equal(first.study.y, second.study.y)


def recoded(table, **codes):
    return table.assign(sex=table.sex.where(table.site == "Leeds", table.sex.map(codes)))


def test_a_stray_is_named_and_fitted_as_a_gap():
    table = patients()
    typed, blank = (table.assign(age=table.age.mask(table.index.isin([3, 90]), value)) for value in (1954, np.nan))
    study = load(typed)
    same_study(study, load(blank))
    (warning,) = [line for line in study.warnings if "“age”" in line]
    assert "row 5 of “trial.csv”; row 92 of “trial.csv”" in warning
    assert "1954" not in warning
    assert np.nanmax(load(typed, corrections=Corrections(as_is=("age",))).study.X) == 1954


def test_a_stray_outcome_costs_only_its_row():
    table, roles = patients(), {"outcome": "pain", "exclude": ["relapse"]}
    study = load(table.assign(pain=table.pain.mask(table.index == 3, 5120)), **roles)
    same_study(study, load(table.drop(index=3), **roles))
    assert any("“pain”" in line and "row 5 of" in line for line in study.warnings)


def test_abbreviations_are_merged_in_the_study_and_in_new_rows():
    table = patients()
    study = load(recoded(table, Male="M", Female="f"))
    same_study(study, load(table))
    predictor = export.fit(export.Origin.of_intake(study), QUICK)
    short, long = (export.predict(predictor, rows).scores for rows in (recoded(table, Male="M", Female="F"), table))
    pd.testing.assert_frame_equal(short, long)


@pytest.mark.parametrize(
    "labels",
    [
        "A AB B O",
        "I II III",
        "I II IIA IIIA",
        "T1 T1a T2 T2a",
        "no none some",
        "M F Mixed",
        "N M Never Married Widowed Now",
    ],
)
def test_other_short_labels_stay_apart(labels):
    assert abbreviations(labels.split()) == {}


def test_sites_with_no_category_in_common_are_a_question():
    table = recoded(patients(), Male="1", Female="2")
    with pytest.raises(intake.QuestionError, match=r"“sex” is .*“Leeds”.*“York”.*--merge-values"):
        load(table)
    with pytest.raises(intake.QuestionError, match="“2”, “Male” at “York”"):
        load(table, corrections=Corrections(merge_values=(("sex", "1", "Male"),)))
    merges = Corrections(merge_values=(("sex", "1", "Male"), ("sex", "2", "Female")))
    same_study(load(table, corrections=merges), load(patients()))
    assert len(load(table, corrections=Corrections(as_is=("sex",))).encoding.inputs[1].categories) == 4


def test_headings_merge_across_files_and_within_one():
    table, merge = patients(), Corrections(merge_columns=(("Alter", "age"),))
    apart = files(a=table[:80], b=table[80:].rename(columns={"age": "Alter"}))
    same_study(intake.load(apart, outcome="relapse", exclude=["pain"], corrections=merge), load(table))
    halves = table.assign(age=table.age[:90], Alter=table.age[80:])
    same_study(load(halves, corrections=merge), load(table))
    with pytest.raises(intake.IntakeError, match="differ in 160 rows, first in row 2"):
        load(table.assign(Alter=table.age + 1), corrections=merge)


def test_blank_means_no_but_a_question_mark_does_not():
    table = patients()
    flagged = table.assign(relapse=table.relapse.replace("no", "").mask(table.index == 0, "?"))
    same_study(load(flagged, corrections=Corrections(merge_values=(("relapse", "", "no"),))), load(table[1:]))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"merge_columns": [("Alter", "age")]}, "column “Alter”"),
        ({"merge_values": [("sex", "Mael", "Male")]}, "no value “Mael”"),
        ({"drop": [("site", "Hull")]}, "no value “Hull”"),
        ({"drop": [("site", "Leeds"), ("site", "York")]}, "Every row"),
        ({"drop_row": [("trial", 1)]}, "no record in row 1"),
    ],
)
def test_a_correction_that_cannot_be_meant_is_an_error(given, message):
    with pytest.raises(intake.IntakeError, match=message):
        load(patients(), corrections=Corrections.from_dict(given))


def test_a_mended_measurement_stays_out_of_the_model():
    table = patients()
    typed = table.assign(age=table.age.mask(table.index == 3, 1954))
    mended = load(typed, corrections=Corrections(merge_values=(("age", "1954", "67"),)))
    assert mended.study.X[3, 0] == 67
    assert "1954" not in json.dumps(asdict(mended.encoding))


@pytest.mark.skipif(sys.platform == "win32", reason="Needs a POSIX shell.")
def test_reproduce_sh_repeats_the_corrections_with_nothing_on_the_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = recoded(patients(), Male="1", Female="2").rename(columns={"age": "Alter"})
    table.assign(relapse=table.relapse.replace("no", "")).to_csv("trial.csv", index=False)
    command = (
        "evaluate trial.csv --label relapse --exclude pain --merge-columns Alter age --merge-values sex 1 Male "
        "--merge-values sex 2 Female --blank relapse no --drop patient_id P017 --drop-row trial 2 --methods fmlada "
        "--p 1 --lam-ratio 0.1 --sharing 0 --out results.csv --report report.zip"
    )
    main(command.split())
    ZipFile("report.zip").extractall("report")
    assert pd.read_csv("report/tables/cohort.csv").Rows.tolist() == [78, 80]
    for name in ("reproduce.sh", "report.html", "model.json"):
        text = Path("report", name).read_text(encoding="utf-8")
        assert not [secret for secret in ("P017", str(tmp_path), sys.prefix) if secret in text]

    def reproduce():
        bare = os.environ | {"PATH": os.defpath, "XDG_CACHE_HOME": str(tmp_path / "cache")}
        return subprocess.run(["sh", "report/reproduce.sh"], env=bare, capture_output=True, text=True)

    assert "Cannot find fmlada" in reproduce().stderr
    root = Path(__file__).parents[1]
    program = tmp_path / "a clone/.venv/bin/fmlada"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nPYTHONPATH="{root}" exec "{sys.executable}" -m fmlada "$@"\n')
    program.chmod(0o755)
    (tmp_path / "a clone/run.py").write_bytes((root / "run.py").read_bytes())
    recording = [sys.executable, "-c", "import run; run.record_program()"]
    subprocess.run(recording, cwd=tmp_path / "a clone", env={"XDG_CACHE_HOME": str(tmp_path / "cache")}, check=True)
    assert reproduce().returncode == 0
    assert Path("reproduced.csv").read_bytes() == Path("results.csv").read_bytes()
