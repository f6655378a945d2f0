"""Read and write the readings of load tests: a row per load case of each test."""

from collections.abc import Mapping
from typing import Any

from spanwatch.errors import FileError, concerning
from spanwatch.io.files import PathLike
from spanwatch.io.named_table import read_named_table
from spanwatch.io.rows import write_rows
from spanwatch.record import name_key

Tests = dict[str, dict[str, dict[str, float]]]  # by test, case and gauge


def read_readings(source: PathLike | Any) -> Tests:
    """From a file or a data frame, with a column per gauge or with the columns `gauge` and `value`."""
    with concerning("the readings" if hasattr(source, "columns") else source):
        table = read_named_table(source, anchor="case", text=("test", "case", "gauge"))
        blank = [""] * len(table.lines)
        rows = zip(table.lines, *(table.texts.get(key, blank) for key in ("test", "case", "gauge")), strict=True)
        long = "gauge" in table.texts
        columns = {
            name: values.tolist() for name, values in table.numbers.items() if not long or name_key(name) == "value"
        }
        if not columns:
            raise FileError("it has no readings. Give a column for each gauge, or the columns `gauge` and `value`.")
        tests: Tests = {}
        test, case = "test", ""
        for row, (line, named_test, named_case, gauge) in enumerate(rows):
            # Spreadsheets merge repeated cells, and then leave all but the first empty.
            test, case = named_test.strip() or test, named_case.strip() or (case if long else "")
            if not case or (long and not gauge):
                raise FileError(
                    f"line {line} names no {'gauge' if case else 'load case'}. Fill it in, or delete the line."
                )
            readings = tests.setdefault(test, {}).setdefault(name_key(case), {})
            for name, values in columns.items():
                if (key := name_key(gauge if long else name)) in readings:
                    raise FileError(
                        f"line {line} repeats the case '{case}' of '{test}'. Name each test in a `test` column."
                    )
                readings[key] = values[row]
        return tests


def write_readings(tests: Mapping[str, Mapping[str, Mapping[str, float]]], path: PathLike) -> None:
    table: list[list[str | float]] = []
    for test, cases in tests.items():
        for case, row in cases.items():
            table = table or [["test", "case", *row]]
            table.append([test, case, *(float(f"{value:.6g}") for value in row.values())])
    write_rows(table, path)
