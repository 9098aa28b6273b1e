"""A cell has the same value whichever format it came in."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from fmlada.intake import IntakeError, combine, read_files


def saved(write, **options):
    write(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def read(name, data, **options):
    return read_files([(name, data)], **options)[0]


def of_cells(cells, name="a.csv"):
    return read(name, pd.DataFrame({"x": cells, "y": 1}).to_csv(index=False).encode())


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_typed_number_is_never_parsed_again(decimal):
    frame = pd.DataFrame({"x": [2.345, 1.002, "3,5", 0.1 + 0.2], "y": np.float32([2.345] * 4)})
    book = saved(frame.round(3).to_excel, index=False)
    assert read("a.xlsx", book, decimal=decimal)["x"].numbers[:3].tolist() == [2.345, 1.002, 3.5]
    table = read("frame", frame, decimal=decimal)
    assert (table["x"].numbers.tolist(), table["y"].numbers[0]) == ([2.345, 1.002, 3.5, 0.1 + 0.2], 2.345)


def test_a_data_frame_keeps_its_types():
    columns = {
        "grade": pd.Categorical(["low", None, "high"]),
        "dose": pd.Categorical([2.5, 5, None]),
        "smokes": pd.array([True, None, False], "boolean"),
        "id": pd.array([2**60 + 1, None, 3], "Int64"),
        "seen": pd.to_datetime(["2020-01-31", None, "2021-03-04"]),
        "cost": [Decimal("1.250"), None, Decimal(2)],
    }
    (table,) = read_files([pd.DataFrame(columns, index=pd.Index(list("abc"), name="who"))])
    assert {name: column.text[0].as_py() for name, column in table.columns.items()} == {
        "who": "a",
        "grade": "low",
        "dose": "2.5",
        "smokes": "True",
        "id": str(2**60 + 1),
        "seen": "2020-01-31",
        "cost": "1.250",
    }
    assert [column.missing.sum() for column in table.columns.values()] == [0, 1, 1, 1, 1, 1, 1]


def test_percentages_are_the_same_in_text_as_in_a_workbook():
    assert of_cells(["45%", "7 %", "<1%"])["x"].numbers.tolist() == [0.45, 0.07, 0.01]
    assert of_cells(["45%", "0.5"])["x"].numbers.tolist() == [0.45, 0.5]
    assert of_cells(["45%", "50"])["x"].numbers.tolist() == [45, 50]
    stack = combine([of_cells(["45%", "7%"]), of_cells(["50", "61"], "b.csv")])
    assert stack["x"].numbers.tolist() == [45, 7, 50, 61]


def test_a_blood_pressure_is_two_numbers_even_in_one_row():
    table = of_cells(["120/80", "135 / 85 mmHg", None, "refused", "98/60"])
    np.testing.assert_array_equal(table["x (second)"].numbers, [80, 85, np.nan, np.nan, 60])
    assert table["x (first)"].words.tolist() == [False, False, False, True, False]
    assert of_cells(["120/80"])["x (first)"].numbers.tolist() == [120]


@pytest.mark.parametrize(
    "cells", [["12/03", "28/11"], ["20/40", "20/20"], ["104/2019", "105/2019"], ["101/1", "101/2"]]
)
def test_dates_acuities_and_ids_are_not_two_numbers(cells):
    assert of_cells(cells)["x"].text.to_pylist() == cells


@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([0, 2, 5, 8, 10, 99], {0: "none", 10: "worst", 99: "refused"}, [0, 2, 5, 8, 10, "refused"]),
        ([1, 2, 3, 4, 5, 8], {1: "never", 3: "at times", 5: "always", 8: "unsure"}, [1, 2, 3, 4, 5, "unsure"]),
        ([-1, 18, 50, 89, 90, 99], {-1: "skip", 90: "90+", 99: "refused"}, ["skip", 18, 50, 89, 90, "refused"]),
        ([1, 2, 3, 7], {1: "red", 2: "green", 3: "blue"}, ["red", "green", "blue", 7]),
    ],
)
@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labels_on_a_few_points_leave_a_scale_as_numbers(values, labels, expected, write, tmp_path):
    path = tmp_path / f"a.{write.__name__[-3:]}"
    write(pd.DataFrame({"x": np.array(values, float)}), path, variable_value_labels={"x": labels})
    column = read_files([path])[0]["x"]
    cells = zip(column.text.to_pylist(), column.numbers, column.words, strict=True)
    assert [text if is_word else number for text, number, is_word in cells] == expected


@pytest.mark.parametrize("heading", ["Urea (µmol/L)", "Größe", "Décès", "kg/m²", "°C", "Pressão", "Højde", "Año"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_western_and_unicode_text_needs_no_option(heading, encoding):
    table = read("a.csv", (f"id,{heading}\r\n" + "1,2.5\r\n" * 50).encode(encoding))
    assert list(table.columns) == ["id", heading]
    assert encoding.removeprefix("cp") in table.log[0].lower()


def test_any_other_encoding_can_be_given():
    data = "site,x\nŁódź,1\nPlzeň,2\n".encode("cp1250")
    assert read("a.csv", data, encoding="cp1250")["site"].labels.names == ("Plzeň", "Łódź")
    with pytest.raises(IntakeError, match=r"not utf-8 text.*--encoding"):
        read("a.csv", data, encoding="utf-8")
    with pytest.raises(IntakeError, match="no text encoding “base64”"):
        read("a.csv", data, encoding="base64")


@pytest.mark.parametrize(("word", "encoding"), [("Łódź", "utf-8"), ("Tromsø.", "cp1252")])
def test_old_stata_and_sas_text_is_read_and_a_blank_stays_blank(word, encoding, tmp_path):
    frame = pd.DataFrame({"site": ["XXXXXXX", ""], "x": [1.0, 2.0]})
    pyreadstat.write_xport(frame, tmp_path / "a.xpt")
    stata = [saved(frame.to_stata, version=version, write_index=False) for version in (114, 117)]
    for name, data in [("a.xpt", (tmp_path / "a.xpt").read_bytes()), *(("a.dta", each) for each in stata)]:
        assert read(name, data.replace(b"XXXXXXX", word.encode(encoding)))["site"].text.to_pylist() == [word, None]


def test_a_column_of_lists_is_skipped_by_name():
    frame = pd.DataFrame({"codes": [[1, 2], []], "x": [1.5, 2.5], "scan": [b"\xff", b""], "meta": [{"a": 1}] * 2})
    table = read("a.parquet", saved(frame.to_parquet))
    assert (list(table.columns), table["x"].numbers.tolist()) == (["x"], [1.5, 2.5])
    assert "“codes”, “scan”, “meta”" in table.log[0]
