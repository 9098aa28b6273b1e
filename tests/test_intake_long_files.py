"""A long text file is read in blocks, most of them by a faster parser. It gives what one plain block gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fmlada.intake import IntakeError, read_files
from fmlada.intake.readers import delimited

HEADER = "id,site,dose,count,test,"
LINES = [f"{row}.10,s{row % 3},{row}.25,{row % 7:02d},-," for row in range(90)]
ODD_LINES = [
    HEADER,
    "",
    ",,,,,",
    "1,NA,NA,NA,+,x",
    "1,s1,<0.5,>3,++,",
    "1,s1,<LOD,?,-,",
    "1,s1,1e999,inf,-,",
    "1, s1 , 2.5 ,1,-,",
    '1, "s1",2.5,1,-,',
    '1,"a,b","2.5",1,-,',
    '1,s1,"1,234.5","1,234",-,',
    '1,s1,2.5,1,-,"two\nlines, or\nthree"',
    "1,5'10\",2.5,1,-,",
    "1,s1",
    "1,s1,2.5,1,-,,one too many",
    "Mean,,9.5,9,,",
    "Checked in March",
]


def read(text, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK", block)
        patch.setattr(delimited, "BLOCK_PER_COLUMN", 0)
        try:
            return read_files([("a.csv", text.encode())])[0]
        except IntakeError as error:
            return str(error)


def contents(table):
    if isinstance(table, str):
        return table
    columns = {
        name: (column.numbers, column.missing, column.labels.names, column.labels.of_row)
        for name, column in table.columns.items()
    }
    return (
        table.log,
        table.left_out,
        table.places.number,
        columns,
        table["site"].ids.names,
        table["id"].text.to_pylist(),
    )


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.integers(8, 90), st.sampled_from(ODD_LINES)), max_size=4),
    st.sampled_from(["", "\nTotal,,9.5,9,,\nChecked in March", "\nTotal,,9.5,9,," + "\n,,,,," * 200]),
    st.integers(150, 400),
)
def test_blocks_give_what_the_whole_gives(odd, foot, block):
    lines = LINES.copy()
    for at, line in odd:
        lines.insert(at, line)
    text = "\n".join(["Memory clinic", "", HEADER, *lines]) + foot
    np.testing.assert_equal(contents(read(text, block)), contents(read(text, len(text) + 1)))


@pytest.mark.parametrize("marks", [",.", ";,"])
def test_most_blocks_take_the_fast_way_and_keep_no_text_of_measurements(marks, monkeypatch):
    plain, plain_blocks = delimited._rows, []
    monkeypatch.setattr(delimited, "_rows", lambda *given: plain_blocks.append(1) or plain(*given))
    table = read("\n".join([HEADER, *LINES]).translate(str.maketrans(",.", marks)), 100)
    assert (len(plain_blocks), table["dose"].written) == (2, None)
    assert table["dose"].numbers.tolist() == [row + 0.25 for row in range(90)]
    assert table["count"].labels.names[:2] == ("00", "01")


def test_a_total_below_many_blocks_is_counted():
    lines = [f"P{row},{'ab'[row % 2] if row % 7 else ''},{row % 9}.5" for row in range(7000)]
    table = read("\n".join(["id,site,dose", *lines, "All,,31486"]), 20_000)
    assert (table.rows, table.rows_read, table.place(6999)) == (7000, 7001, "row 7001 of “a.csv”")


def test_a_comma_far_down_is_not_guessed_at():
    assert "decimals or thousands" in read("a;b\n" + "1;2\n" * 100 + "1,234;2\n" + "1;2\n" * 100, 100)


def test_the_encoding_is_found_from_far_down():
    assert read("site,x\n" + "Bonn,1\n" * 90_000 + "Köln,2\n", 2**21)["site"].labels.names == ("Bonn", "Köln")
