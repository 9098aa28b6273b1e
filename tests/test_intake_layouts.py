"""Totals, notes, rows of headings and merged cells: the records come out whole, and every other row is counted."""

import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fmlada.intake import read_files

MEASURES = ["age", "crp", "weight", "died"]


def patients(rows=45, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        "code": [f"P-{row + 1:03d}" for row in range(rows)],
        "centre": np.array(["Lille", "Lyon", "Nice"])[np.arange(rows) * 3 // rows],
        "sex": rng.choice(["F", "M"], rows),
        "age": rng.integers(30, 90, rows),
        "crp": rng.lognormal(1, 1, rows).round(1),
        "weight": rng.normal(75, 12, rows).round(1),
        "died": rng.integers(2, size=rows),
    }
    return pd.DataFrame(columns)


def lines(frame):
    return [list(frame.columns), *frame.astype(object).to_numpy().tolist()]


def as_csv(rows):
    text, width = io.StringIO(), max(map(len, rows))
    csv.writer(text).writerows(
        [cell if cell == cell else None for cell in row] + [None] * (width - len(row)) for row in rows
    )
    return "a.csv", text.getvalue().encode()


def as_xlsx(rows, merges=()):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(buffer)
    return "a.xlsx", buffer.getvalue()


def assert_records(file, frame, others):
    (table,) = read_files([file])
    assert (table.rows, table.rows_read) == (len(frame), len(frame) + others)
    assert not any(each.lost for each in table.left_out)
    for name in frame.select_dtypes("number"):
        np.testing.assert_array_equal(table[name].numbers, frame[name].astype(float))
    return table


def summary(frame, statistic, labels):
    measures = frame[[name for name in MEASURES if name in frame]]
    cells = labels | measures.agg(statistic).round(2).to_dict()
    return [cells.get(name) for name in frame]


SHAPES = {
    "ids": lambda frame: frame,
    "numbered": lambda frame: frame.assign(code=range(1, len(frame) + 1)),
    "names": lambda frame: frame.assign(code=[chr(65 + row % 26) + "ab" * (1 + row // 26) for row in frame.index]),
    "no ids": lambda frame: frame.drop(columns="code"),
    "site and numbers": lambda frame: frame.drop(columns=["code", "sex"]),
    "ids last": lambda frame: frame.iloc[:, ::-1],
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "feet",
    [
        {"sum": "Gesamt"},
        {"mean": "平均"},
        {"count": "N"},
        {"sum": None},
        {"mean": None},
        {"mean": "Moyenne", "std": "Écart-type", "median": "Médiane", "min": "Mini", "max": "Maxi"},
    ],
    ids=lambda feet: " ".join(feet),
)
def test_statistics_at_the_foot_are_no_records(shape, feet):
    frame = SHAPES[shape](patients())
    labelled = "code" if "code" in frame else "centre"
    rows = lines(frame) + [summary(frame, statistic, {labelled: label}) for statistic, label in feet.items()]
    assert_records(as_csv(rows), frame, len(feet))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("statistic", ["sum", "mean"])
@pytest.mark.parametrize("size", [30, 1500])
def test_subtotals_between_groups_are_no_records(shape, statistic, size):
    frame = SHAPES[shape](patients(size))
    rows = [list(frame)]
    for centre, group in frame.groupby("centre"):
        rows += [*lines(group)[1:], summary(group, statistic, {"centre": f"{centre} Ergebnis"})]
    assert_records(as_csv([*rows, summary(frame, statistic, {"centre": "Alle"})]), frame, 4)


@pytest.mark.parametrize(
    "foot",
    [
        [["Total (n=45)", None, None, None, None, None, 99]],
        [["Mean (SD)", None, "22 (49%)", "61.2 (17.0)", "4.1 (3.9)", "75.0 (11.8)", "20 (44%)"]],
        [[None], ["* measured fasting"], ["Source: ward lists"]],
        [["Average", None, "F", 58.3, 4.44, 71.25, 0.41]],
        [["Normal range", None, None, None, "0-5", "50-90", None]],
        [["# exported on Monday"], ["#end"]],
    ],
)
def test_notes_at_the_foot_are_no_records(foot):
    frame = patients()
    assert_records(as_xlsx(lines(frame) + foot), frame, sum(any(row) for row in foot))


def test_a_summary_above_the_records_and_headings_between_them_are_no_records():
    frame = patients()
    header, *rows = lines(frame)
    rows = [header, summary(frame, "mean", {"code": "Overall"}), *rows[:20], ["Second wave"], *rows[20:]]
    assert assert_records(as_csv(rows), frame, 2).place(20) == "row 24 of “a.csv”"


@pytest.mark.parametrize(
    "last",
    [
        ["extra", "Nice", "F", 50, 2.0, 70.5, 1],
        ["Total", "Nice", "F", 50, 2.0, 70.5, 1],
        [None, "Nice", "M", 50, None, None, 0],
        ["P-046", "Max", None, None, None, None, 1],
        ["P-046", None, None, None, None, None, None],
        ["46b", "Metz", "F", 1961, 250.0, 999.0, 9],
    ],
)
def test_an_odd_patient_at_the_foot_is_kept(last):
    frame = patients()
    frame.loc[len(frame)] = last
    assert_records(as_csv(lines(frame)), frame.infer_objects(), 0)


def random_records(seed):
    """Tables that tempt the search: few values, gaps, repeated people, and gaps filled with the mean."""
    rng = np.random.default_rng(seed)
    rows, width, visits = rng.choice([5, 12, 40, 200]), rng.choice([2, 3, 6, 30]), rng.choice([1, 1, 5])
    draws = [
        lambda: rng.random(rows) < rng.choice([0.03, 0.5]),
        lambda: rng.integers(1, 6, rows),
        lambda: rng.poisson(rng.choice([0.3, 20]), rows),
        lambda: rng.lognormal(0, 2, rows).round(1),
        lambda: rng.normal(60, 10, rows).round(rng.integers(3)),
    ]
    kinds = rng.choice(draws, rng.choice([1, 5]))
    values = np.column_stack([rng.choice(kinds)() for _ in range(width)]).astype(float).repeat(visits, axis=0)
    values += rng.choice([0, 0, 1]) * rng.integers(-1, 2, values.shape)
    values[:, 1:][rng.random((len(values), width - 1)) < rng.choice([0, 0.1, 0.6])] = np.nan
    frame = pd.DataFrame(values).add_prefix("x")
    if rng.random() < 0.3:
        frame = frame.fillna(frame.mean().round(2))
    if rng.random() < 0.5:
        frame.insert(0, "site", rng.choice(["St Mary", "Leeds", "York"], len(frame), p=[0.8, 0.17, 0.03]))
    return frame


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_no_record_is_taken_for_a_summary(seed):
    frame = random_records(seed)
    assert read_files([frame])[0].rows == len(frame)


@pytest.mark.parametrize(
    "below",
    [
        [[None, None, None, "years", "mg/L", "kg", "0/1"]],
        [
            ["Response ID", "Where were you seen?", "Your sex", "How old are you?", "CRP", "Your weight", "Died"],
            [f'{{"ImportId":"QID{number}"}}' for number in range(7)],
        ],
        [[None, None, None, None, None, "kg", None]],
        [[1, 2, 3, 4, 5, 6, 7]],
    ],
    ids=["units", "survey", "one unit", "numbers"],
)
def test_rows_that_describe_the_columns_are_no_records(below):
    header, *rows = lines(frame := patients())
    assert list(assert_records(as_csv([header, *below, *rows]), frame, len(below)).columns) == header


@pytest.mark.parametrize("count", [1, 4, 50])
def test_comment_lines_are_no_records(count):
    header, *rows = (frame := patients()).to_csv(index=False, sep="\t").splitlines()
    comments = ["#" + "\t".join(f"About, {at}" for at in range(7))] * count
    text = "\n".join([*comments, header, *rows[:9], "# a, b\t" * 9, *rows[9:]])
    assert list(assert_records(("a.txt", text.encode()), frame, count + 1).columns) == list(frame)


@pytest.mark.parametrize("heading", ["#", "#code"])
def test_a_heading_or_an_id_may_start_with_a_hash(heading):
    frame = patients().rename(columns={"code": heading})
    for ids in (frame[heading], "#" + frame[heading]):
        assert heading in assert_records(as_csv(lines(frame.assign(**{heading: ids}))), frame, 0).columns


HEADINGS = {
    "two rows": (
        [["Code", "Centre", "Sex", "Day 1", None, "Day 7", None], [None, None, None, "Na", "K", "Na", "K"]],
        ["A1:A2", "B1:B2", "C1:C2", "D1:E1", "F1:G1"],
        ["Code", "Centre", "Sex", "Day 1: Na", "Day 1: K", "Day 7: Na", "Day 7: K"],
    ),
    "names below": (
        [[None, None, None, "Left", None, "Right", None], ["Code", "Centre", "Sex", "a", "b", "a", "b"]],
        ["D1:E1", "F1:G1"],
        ["Code", "Centre", "Sex", "Left: a", "Left: b", "Right: a", "Right: b"],
    ),
    "numbers below": (
        [["Code", "Centre", "Sex", "Weight", None, None, "Died"], [None, None, None, 0, 6, 12, None]],
        ["A1:A2", "B1:B2", "C1:C2", "D1:F1", "G1:G2"],
        ["Code", "Centre", "Sex", "Weight: 0", "Weight: 6", "Weight: 12", "Died"],
    ),
    "three rows": (
        [
            ["Code", "Centre", "Before", None, None, "After", None],
            [None, None, "Serum", None, "Urine", "Serum", None],
            [None, None, "Na", "K", "Na", "Na", "K"],
        ],
        ["A1:A3", "B1:B3", "C1:E1", "F1:G1", "C2:D2", "F2:G2"],
        [
            "Code",
            "Centre",
            "Before: Serum: Na",
            "Before: Serum: K",
            "Before: Urine: Na",
            "After: Serum: Na",
            "After: Serum: K",
        ],
    ),
}


@pytest.mark.parametrize("merged", [True, False])
@pytest.mark.parametrize("layout", HEADINGS)
def test_rows_of_headings_are_read_as_one_name_each(layout, merged):
    top, merges, expected = HEADINGS[layout]
    frame = patients().set_axis(expected, axis=1)
    rows = [*top, *lines(frame)[1:]]
    table = assert_records(as_xlsx(rows, merges) if merged else as_csv([["Trial 7"], *rows]), frame, not merged)
    assert list(table.columns) == expected


def test_groups_above_complete_headings_are_a_title_and_a_last_part_finds_its_column():
    frame = patients()
    assert list(assert_records(as_csv([["Who", None, None, "What"], *lines(frame)]), frame, 1).columns) == list(frame)
    top = [["Code", None, None, "Tests", None, None, None], [None, "centre", "sex", *MEASURES]]
    assert assert_records(as_csv(top + lines(frame)[1:]), frame, 0).find("Died") == "Tests: died"


def as_ods(frame, height):
    """The first column is merged down `height` rows at a time."""

    def cell(value, span=""):
        kind = 'o:value-type="string"' if isinstance(value, str) else f'o:value-type="float" o:value="{value}"'
        return f"<table:table-cell {kind} {span}><text:p>{value}</text:p></table:table-cell>".replace(" o:", " office:")

    header, *rows = lines(frame)
    body = [list(map(cell, header))]
    for at, (first, *others) in enumerate(rows):
        start = "<table:covered-table-cell/>" if at % height else cell(first, f'table:number-rows-spanned="{height}"')
        body.append([start, *map(cell, others)])
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    table = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in body)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Data">'
            f"{table}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return "a.ods", buffer.getvalue()


@pytest.mark.parametrize("kind", ["xlsx", "ods", "csv"])
def test_a_site_that_is_merged_down_is_in_each_of_its_rows(kind):
    size = 45 if kind == "csv" else 9
    frame = patients(size).drop(columns="code")
    files = {
        "xlsx": lambda: as_xlsx([[], *([None, *row] for row in lines(frame))], ["B3:B5", "B6:B8", "B9:B11"]),
        "ods": lambda: as_ods(frame, 3),
        "csv": lambda: as_csv(lines(frame.assign(centre=frame.centre.mask(frame.centre.duplicated())))),
    }
    assert assert_records(files[kind](), frame, 0)["centre"].text.to_pylist() == frame.centre.tolist()
