import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from spanwatch import SpanwatchError
from spanwatch.io.tables.named_table import read_named_table


def named(source):
    return read_named_table(source, anchor="case", text=("test", "case"))


def check(table):
    assert table.texts == {"test": ["01", "#2"], "case": ["1", "2"]}
    np.testing.assert_equal(table.numbers, {"sway": [0.5, -1.25e-12], "12": [np.nan, 3]})


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("test,case,sway,12\n01,1,0.5,\n#2,2,-1.25e-12,3", [2, 3]),
        ("Load case list\n\nTest; CASE ;sway [mm];12;note\n01;1;0,5;;ok\n;;;;\n#2;2;−1,25e-12;3;\nEnd\n", [4, 6]),
        ('test,case,sway,12,note\n,,mm,kN,\n01,1,"0,5",,"two\nlines"\n# again\n#2,2,"-1,25e-12",3,\n', [3, 6]),
    ],
)
def test_text(tmp_path, text, lines):
    (path := tmp_path / "table").write_text(text, encoding="utf-8")
    check(table := named(path))
    assert table.lines == lines


def test_a_workbook(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "table.xlsx") as book:
        book.add_worksheet().write(0, 0, "About")
        sheet = book.add_worksheet()
        for row, cells in enumerate([["test", "case", "sway", 12], ["01", 1.0, 0.5], ["#2", 2, -1.25e-12, 3]], start=2):
            sheet.write_row(row, 0, cells)
    check(table := named(path))
    assert table.lines == [4, 5]


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame(library):
    check(
        named(library.DataFrame({"test": ["01", "#2"], "case": [1.0, 2.0], "sway": [0.5, -1.25e-12], "12": [None, 3]}))
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no column 'case'"),
        ("case,a\n", "no rows"),
        ("case,a,A\nx,1,2\n", "several columns are called a"),
        ("case,a\nx,1\ny,OVF\n", "line 3, column a: 'OVF'"),
        ("case,a\nx,1,5\n", "line 2 has 3 cells"),
        ('case,a\nx,"1,234"\n', "decimals or thousands"),
    ],
)
def test_refusals(tmp_path, text, message):
    (path := tmp_path / "table").write_text(text)
    with pytest.raises(SpanwatchError, match=message):
        named(path)
