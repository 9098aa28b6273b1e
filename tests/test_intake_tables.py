"""Several tables become one, and every row that was read is in it or is counted under a reason."""

import io

import numpy as np
import pandas as pd
import pytest

from fmlada.intake import combine, read_files
from fmlada.intake.tables.arranging import propose_arrangement
from fmlada.intake.tables.redcap import bring_to_outcome


def site(prefix, rows, seed):
    rng = np.random.default_rng(seed)
    measures = pd.DataFrame(rng.normal(50, 9, (rows, 3)).round(1), columns=["height", "iron", "dose"])
    ids = pd.DataFrame({"patient id": [f"{prefix}{row}" for row in range(rows)]})
    return ids.join(measures).assign(Infect=rng.choice(["yes", "no"], rows))


EAST, WEST = site("E", 20, 0), site("W", 14, 1)
BOTH = pd.concat([EAST, WEST])


def workbook(sheets, hidden=(), name="a.xlsx"):
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        for title, frame in sheets.items():
            frame.to_excel(writer, sheet_name=title, index=False)
        for title in hidden:
            writer.book[title].sheet_state = "hidden"
    return name, buffer.getvalue()


def combined(files, use=()):
    tables = read_files(files)
    table = combine(tables, *propose_arrangement(tables, use, None))
    assert table.rows_read == sum(each.rows_read for each in tables)
    return table


def lost(table):
    return sum(each.rows for each in table.left_out if each.lost)


def sources(table):
    return table["(file or sheet)"].labels.names


def test_a_hidden_sheet_is_used_only_if_it_is_chosen():
    book = workbook({"east": EAST, "old": WEST}, hidden=["old"])
    assert (combined([book]).rows, lost(combined([book]))) == (20, 0)
    assert combined([book], use=["east", "old"]).rows == 34


@pytest.mark.parametrize(
    "extra",
    [
        BOTH.sort_values("iron"),
        BOTH[BOTH.Infect == "yes"],
        EAST.assign(Infect=(EAST.Infect == "yes").astype(int)),
        EAST.drop(columns="dose"),
        pd.DataFrame({"Variable": [*EAST.columns] * 3, "Meaning": "See the protocol", "Width": range(15)}),
    ],
    ids=["all", "cases", "coded anew", "fewer columns", "code book"],
)
def test_a_sheet_that_repeats_or_describes_the_others_is_no_site(extra):
    table = combined([workbook({"east": EAST, "west": WEST, "extra": extra})])
    assert (table.rows, sources(table), lost(table)) == (34, ("east", "west"), 0)


def test_a_sheet_that_has_more_than_its_parts_is_the_one_used():
    assert combined([workbook({"east": EAST, "west": WEST, "all": pd.concat([BOTH, site("N", 2, 2)])})]).rows == 36
    assert "site" in combined([workbook({"east": EAST, "west": WEST, "all": BOTH.assign(site="x")})]).columns


def test_sites_of_few_different_rows_do_not_repeat_each_other():
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame(rng.random((60, 3)) < 0.01).assign(id=range(60)) for _ in range(2)]
    assert combined([("a", frames[0]), ("b", frames[1][:50].replace({0: {False: True}}))]).rows == 110
    frames = [pd.DataFrame(rng.integers(2, size=(rows, 4))) for rows in (80, 30)]
    assert combined(zip("ab", frames, strict=True)).rows == 110


def test_a_sheet_of_records_under_other_headings_is_a_loss():
    table = combined(
        [workbook({"east": EAST, "west": WEST.set_axis(["Nr", "Größe", "Eisen", "Dosis", "Inf"], axis=1)})]
    )
    assert (table.rows, lost(table)) == (20, 14)


def test_headings_are_one_only_if_they_differ_by_an_ending_and_have_the_same_answers():
    west = WEST.assign(ward=2).rename(columns={"Infect": "Infected", "height": "weight"})
    table = combined([("east", EAST.assign(ward=1)), ("west", west)])
    assert table["Infect"].text.to_pylist() == BOTH.Infect.tolist()
    assert (table["height"].missing.sum(), table["weight"].missing.sum()) == (14, 20)


def test_two_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for folder, frame in {"east": EAST, "west": WEST}.items():
        (tmp_path / folder).mkdir()
        frame.to_csv(tmp_path / folder / "data.csv", index=False)
    table = combined(sorted(tmp_path.glob("*/data.csv")))
    assert (sources(table), table.place(21)) == (("east/data", "west/data"), "row 3 of “west/data.csv”")
    assert combined([("data.csv", frame.to_csv(index=False).encode()) for frame in (EAST, WEST)]).rows == 34
    assert combined([tmp_path / "east" / "data.csv"] * 2).rows == 20


def test_workbooks_with_the_same_sheets_are_told_apart_by_their_files():
    cover = pd.DataFrame({"About": ["Version 2"]})
    books = [workbook({"Cover": cover, "Data": rows}, name=f"{name}.xlsx") for name, rows in [("e", EAST), ("w", WEST)]]
    table = combined(books)
    assert (sources(table), lost(table)) == (("e: Data", "w: Data"), 0)


def test_a_cell_keeps_its_place_through_a_join_and_dropped_rows():
    labs = EAST[["patient id", "iron"]].assign(zinc=range(20))[:4:-1]
    table = combined([workbook({"ward": EAST.drop(columns="iron"), "lab": labs})])
    assert (table.rows, lost(table)) == (15, 5)
    table = table.take(np.arange(15) > 0, "chosen")
    assert (table["patient id"].text[0].as_py(), table.rows_read) == ("E6", 35)
    assert table.place(0) == "row 8 of sheet “ward” in “a.xlsx”"
    assert table.place(0, "zinc") == "row 15 of sheet “lab” in “a.xlsx”"


def test_tables_of_the_same_people_are_joined_even_if_most_columns_are_shared():
    table = combined([("a", EAST.assign(zinc=1.5)), ("b", EAST.assign(lead=2.5))])
    assert (table.rows, table["zinc"].missing.any(), table["lead"].missing.any()) == (20, False, False)


def visits(codes, **columns):
    rows = pd.DataFrame([(rid, code) for rid in (2, 5, 9) for code in codes], columns=["RID", "VISCODE2"])
    return rows.assign(**{f"{name}{at or ''}": values for name, values in columns.items() for at in range(3)})


def test_a_table_of_first_visits_holds_for_every_visit_but_a_later_one_does_not():
    diagnoses = visits(["bl", "m12"], dx=[1, 2, 1, 1, 3, 3])
    files = [
        ("DX", diagnoses),
        ("DEMOG", visits(["sc"], school=[8, 12, 16])),
        ("MMSE", visits(["sc", "m12"], mm=range(6))),
    ]
    table = combined(files)
    assert table["school"].numbers.tolist() == [8, 8, 12, 12, 16, 16]
    assert (table["mm"].numbers.tolist(), lost(table)) == (list(range(6)), 0)
    table = combined([("DX", diagnoses), ("MRI", visits(["m12"], volume=[5, 6, 7]))])
    assert (table["dx"].numbers.tolist(), lost(table)) == ([2, 1, 3], 3)


def gathered(text):
    (table,) = read_files([("a.csv", text.replace(" ", "\n").encode())])
    result = bring_to_outcome(table, "died")
    assert result.rows_read == table.rows
    return result, {name: column.text.to_pylist() for name, column in result.columns.items()}


@pytest.mark.parametrize("events", [("entry", "ward", "home"), ("baseline_arm_1", "day_7_arm_1", "month_3_arm_1")])
def test_earlier_events_are_brought_to_the_outcome_and_later_ones_are_not(events):
    text = "record_id,redcap_event_name,age,crp,late,died 1,{0},50,3,, 1,{1},,4,,0 1,{2},,5,7, 2,{0},60,8,, 2,{1},,,,1"
    table, cells = gathered((text + " 3,{0},70,9,, 3,{2},,2,6,").format(*events))
    assert (cells["age"], cells["died"]) == (["50", "60", "70"], ["0", "1", None])
    assert (cells["crp"], cells["late"]) == (["4", None, "9"], [None] * 3)
    assert table.place(1, "age") == "row 5 of “a.csv”"


def test_events_are_ordered_by_their_names_if_the_file_was_sorted():
    _, cells = gathered("id,redcap_event_name,a,b,died 1,month_12,,9, 1,month_3,5,, 1,month_6,,,1 2,month_6,,,0")
    assert (cells["a"], cells["b"]) == (["5", None], [None, None])


def test_the_first_repeat_of_a_form_is_brought_to_the_outcome():
    header = "record_id,redcap_repeat_instrument,redcap_repeat_instance,crp,died"
    _, cells = gathered(f"{header} 1,,,,0 1,lab,2,9, 1,lab,1,4, 2,,,,1 2,lab,1,6, 3,,,,1")
    assert (cells["crp"], cells["died"]) == (["4", "6", None], ["0", "1", "1"])
