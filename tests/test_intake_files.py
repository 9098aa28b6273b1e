"""However a table was saved, it gives the same study, or a message that names the cause."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from fmlada.intake import IntakeError, limits, load, read_files

CLEAN = pd.DataFrame(
    {
        "id": [f"{50 + row:04d}" for row in range(12)],
        "site": ["NA", "Köln"] * 6,
        "volume": [1200.5 + 101.25 * row for row in range(12)],
        "change": [0.125, -1.5, np.nan, 2.0] * 3,
        "smoker": ["yes", "no", "no"] * 4,
        "label": ["case", "case", "control", "control"] * 3,
    }
)
CSV = CLEAN.to_csv(index=False)
HEADER, *LINES = CSV.splitlines()


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def workbook(sheets, **options):
    def write(buffer):
        with pd.ExcelWriter(buffer) as writer:
            for name, frame in sheets.items():
                frame.to_excel(writer, sheet_name=name, index=False, **options)

    return saved(write)


def assert_is_clean(study):
    assert (study.tasks, study.classes) == (("Köln", "NA"), ("control", "case"))
    expected = {"volume": CLEAN.volume, "change": CLEAN.change, "smoker = yes": CLEAN.smoker == "yes"}
    assert sorted(study.features) == sorted(expected)
    order = np.argsort(study.X[:, study.features.index("volume")])
    np.testing.assert_array_equal(study.X[order], np.column_stack([expected[name] for name in study.features]))
    assert study.y[order].tolist() == [1, 1, -1, -1] * 3
    assert study.task[order].tolist() == [1, 0] * 6


TEXTS = {
    "clean": CSV,
    "decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "byte order mark": "\ufeff" + CSV,
    "title": "Memory clinic\nExported,today\n\n" + CSV,
    "empty rows": CSV.replace("\n", "\n,,,,,\n\n"),
    "totals and a note": CSV + "Total,,21088.5,1.875,,\nChecked in March\n",
    "repeated header": "\n".join([HEADER, *LINES[:5], HEADER, *LINES[5:]]),
    "case and spaces": CSV.replace("yes", " Yes ", 1).replace("case", "CASE ", 1).replace("Köln", "köln", 1),
    "words for missing": CSV.replace(",,", ",?,", 1).replace(",,", ",NA,"),
    "thousands": CSV.replace("1200.5", '"1,200.5"'),
    "other minus signs": CSV.replace("-1.5", "−1.5", 1).replace("-1.5", "(1.5)", 1),
    "another order": CLEAN.iloc[:, ::-1].to_csv(index=False),
    "row names from R": "\n".join([HEADER.removeprefix("id,"), *(f"r{line}" for line in LINES)]),
}
BINARIES = {
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "unicode.txt": TEXTS["tabs"].encode("utf-16"),
    "book.xlsx": workbook({"Data": CLEAN}, startrow=2, startcol=1),
    "with notes.xlsx": workbook({"Notes": pd.DataFrame({"About": ["Version 2"]}), "Data": CLEAN}),
    "sites.xlsx": workbook({site: rows.drop(columns="site") for site, rows in CLEAN.groupby("site")}),
    "table.parquet": saved(CLEAN.to_parquet),
    "table.dta": saved(lambda buffer: CLEAN.to_stata(buffer, write_index=False, version=118)),
}


@pytest.mark.parametrize("variant", TEXTS)
def test_messy_text_gives_the_same_study(variant):
    assert_is_clean(load([("table.csv", TEXTS[variant].encode())]).study)


@pytest.mark.parametrize("name", BINARIES)
def test_other_formats_give_the_same_study(name):
    assert_is_clean(load([(name, BINARIES[name])]).study)


def test_a_file_for_each_site_is_stacked_by_column_name():
    first, second = (rows.drop(columns="site") for _, rows in CLEAN.groupby("site"))
    second = second.iloc[:, ::-1].rename(columns=str.upper)
    files = [("Köln.csv", first.to_csv(index=False).encode()), ("NA.csv", second.to_csv(index=False).encode())]
    assert_is_clean(load(files).study)


def test_a_sheet_is_used_if_its_headings_differ_a_little_but_not_if_it_repeats_another():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 4)).round(3), columns=["a", "b", "c", "Dose (mg)"])
    rows = rows.assign(label=["yes", "no"] * 12)
    south = rows[12:].drop(columns="c").assign(d=1).rename(columns={"Dose (mg)": "dose_mg"})
    intake = load([("a.xlsx", workbook({"north": rows[:12], "south": south, "sorted": rows[:12][::-1]}))])
    assert intake.study.tasks == ("north", "south")
    assert intake.study.X[:, intake.study.features.index("Dose (mg)")].tolist() == rows["Dose (mg)"].tolist()
    assert "The rows of “sorted” are not in the study." in intake.warnings


def test_typed_columns_keep_long_ids_and_short_decimals():
    typed = {"id": [2**60 + 1, 2**60 + 2], "code": [123456789012.0, np.nan], "x": np.float32([0.7, np.inf])}
    (table,) = read_files([("a.parquet", saved(pd.DataFrame(typed).to_parquet))])
    assert table["id"].text.to_pylist() == [str(2**60 + 1), str(2**60 + 2)]
    assert table["code"].text.to_pylist() == ["123456789012", None]
    np.testing.assert_array_equal(table["x"].numbers, [0.7, np.nan])
    (stata,) = read_files([("a.dta", saved(pd.DataFrame({"x": np.float32([5.1, np.nan])}).to_stata))])
    np.testing.assert_array_equal(stata["x"].numbers, [5.1, np.nan])


@pytest.mark.parametrize("name", ["table.sav", "table.zsav"])
def test_spss_labels_are_categories_and_its_missing_values_are_missing(name, tmp_path):
    pyreadstat.write_sav(
        CLEAN.assign(smoker=1.0 + (CLEAN.smoker == "no"), change=CLEAN.change.fillna(77)),
        tmp_path / name,
        compress=name.endswith("zsav"),
        variable_value_labels={"smoker": {1: "yes", 2: "no"}},
        missing_ranges={"change": [77]},
    )
    assert_is_clean(load([tmp_path / name]).study)


def test_a_sas_transport_file_is_read(tmp_path):
    pyreadstat.write_xport(CLEAN, tmp_path / "table.xpt")
    assert_is_clean(load([tmp_path / "table.xpt"]).study)


def test_a_file_without_a_header_keeps_its_first_row():
    study = load([("site.data", b"1.5,a,0\n2.5,b,1\n?,a,1\n4.5,b,0\n")]).study
    np.testing.assert_array_equal(study.X, [[1.5, 0], [2.5, 1], [np.nan, 0], [4.5, 1]])


def test_matlab_cells_become_tasks_of_floats():
    X, Y = np.empty((2, 2), dtype=object)
    X[:] = [np.array([[200, 1], [250, 1]], np.uint8), np.array([[3, 1], [4, 1], [5, 1]], np.uint8)]
    Y[:] = [np.array([[1], [-1]]), np.array([[-1], [1], [1]])]
    study = load([("tasks.mat", saved(lambda buffer: scipy.io.savemat(buffer, {"Y": Y, "X": X})))]).study
    assert (study.X.T @ study.X)[0, 0] == 200**2 + 250**2 + 50
    assert (study.task.tolist(), study.y.tolist()) == ([0, 0, 1, 1, 1], [1, -1, -1, 1, 1])


def test_a_matlab_file_that_crashes_scipy_is_only_refused():
    cells = np.empty(1, dtype=object)
    cells[0] = np.ones((2, 2))
    data = saved(lambda buffer: scipy.io.savemat(buffer, {"X": cells, "Y": cells}))
    doubles, unknown_type = (np.array([kind, 32], "<u4").tobytes() for kind in (9, 0))
    with pytest.raises(IntakeError, match="damaged"):
        load([("tasks.mat", data.replace(doubles, unknown_type))])


AMBIGUOUS = b"x;label\n1,234;yes\n2,500;no\n"


@pytest.mark.parametrize(("decimal", "first"), [(",", 1.234), (".", 1234)])
def test_the_decimal_mark_can_be_given(decimal, first):
    assert load([("a.csv", AMBIGUOUS)], decimal=decimal).study.X[0, 0] == first


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", AMBIGUOUS, "1,234 could mark decimals or thousands"),
        ("a.csv", b"", "no rows of data"),
        ("a.csv", HEADER.encode(), "no rows of data"),
        ("a.csv", CSV.replace("1301.75", "1,301.75").encode(), "Row 3 .* more cells"),
        ("a.csv", CSV.replace("0055", '"0055').encode(), "stray quotation mark"),
        ("a.xlsx", BINARIES["book.xlsx"][:900], "damaged"),
        ("a.mat", b"MATLAB 7.3 MAT-file", "-v7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(name, data, cause):
    with pytest.raises(IntakeError, match=cause):
        load([(name, data)])


@pytest.mark.parametrize("limit", ["SIZE", "ROWS", "COLUMNS", "CELLS", "FEATURES", "TASKS", "WEIGHTS", "CATEGORIES"])
def test_each_limit_is_enforced(limit, monkeypatch):
    lowered = replace(getattr(limits, limit), most=0)
    monkeypatch.setattr(limits, limit, lowered)
    with pytest.raises(IntakeError) as refusal:
        load([("a.csv", CSV.encode())], outcome="label", features=["volume", "smoker"], positive=["case"])
    assert f"limit of 0 {lowered.unit}" in str(refusal.value)


def test_a_workbook_is_measured_before_it_is_unpacked(monkeypatch):
    def archive(contents):
        def write(buffer):
            with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as book:
                book.writestr("xl/worksheets/sheet1.xml", contents)

        return [("a.xlsx", saved(write))]

    monkeypatch.setattr(limits, "UNPACKED", replace(limits.UNPACKED, most=1))
    with pytest.raises(IntakeError, match="1 MB unpacked"):
        read_files(archive(bytes(2**21)))
    with pytest.raises(IntakeError, match="used range"):
        read_files(archive('<dimension ref="A1:XFD1048576"/>'))


def assert_study_or_clear_error(files):
    try:
        study = load(files).study
    except IntakeError as error:
        message = str(error)
    else:
        assert study.X.shape == (len(study.y), len(study.features))
        assert np.ptp(study.y) > 0
        assert not np.isinf(study.X).any()
        assert set(study.task) == set(range(len(study.tasks)))
        return
    assert message.endswith(".")
    assert "\n" not in message


@settings(deadline=None)
@given(st.sampled_from(["csv", "xlsx", "xls", "parquet", "sav", "dta", "mat", "xpt"]), st.binary(max_size=300))
def test_any_bytes_give_a_study_or_a_clear_error(extension, data):
    assert_study_or_clear_error([(f"a.{extension}", data)])


@settings(deadline=None)
@given(st.integers(0, len(CSV)), st.integers(0, 30), st.binary(max_size=6))
def test_a_damaged_table_gives_a_study_or_a_clear_error(start, length, patch):
    data = CSV.encode()
    assert_study_or_clear_error([("a.csv", data[:start] + patch + data[start + length :])])


CELLS = ["", "0", "1", "2", "1.0", "-4", "1e999", "<3", "?", "NA", "id", "site", "label", "yes", "No", "Total", "a b"]
GRIDS = st.lists(st.lists(st.sampled_from(CELLS), min_size=3, max_size=3).map(",".join), max_size=8).map("\n".join)


@settings(deadline=None, max_examples=100)
@given(st.lists(GRIDS, min_size=1, max_size=2))
def test_any_cells_give_a_study_or_a_clear_error(texts):
    assert_study_or_clear_error([(f"{index}.csv", text.encode()) for index, text in enumerate(texts)])


def test_a_dash_beside_plus_signs_is_a_negative_result():
    study = load([("a.csv", b"label,protein,age\n+,-,50\n-,++,-\n+,+,61\n-,-,47\n")]).study
    assert study.y.tolist() == [1, -1, 1, -1]
    levels = [study.features.index(f"protein = {level}") for level in ("+", "++")]
    assert study.X[:, levels].tolist() == [[0, 0], [0, 1], [1, 0], [0, 0]]  # The dash is the reference level.
    assert np.isnan(study.X[1, study.features.index("age")])


def test_a_compressed_matlab_file_is_measured_before_it_is_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED", replace(limits.UNPACKED, most=1))
    data = saved(lambda file: scipy.io.savemat(file, {"X": np.zeros((500, 500))}, do_compression=True))
    with pytest.raises(IntakeError, match="MB unpacked"):
        read_files([("a.mat", data)])
