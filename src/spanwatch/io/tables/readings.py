"""Read and write the readings of load tests: a row per load case of each test."""

import math
import re
from collections.abc import Mapping
from typing import Any

from spanwatch.errors import FileError, concerning
from spanwatch.io.files import PathLike, source_name
from spanwatch.io.tables.named_table import read_named_table
from spanwatch.io.tables.writer import write_rows
from spanwatch.loadtest.readings import NOISE
from spanwatch.record import name_key

Tests = dict[str, dict[str, dict[str, float]]]  # by test, case and gauge


def read_readings(source: PathLike | Any) -> Tests:
    """From a file or a data frame, with a column per gauge or with the columns `gauge` and `value`.

    The standard deviation of a reading stands under `noise:<gauge>`, or beside `value` under `noise`.
    """
    with concerning(source_name(source)):
        table = read_named_table(source, anchor="case", text=("test", "case", "gauge"))
        blank = [""] * len(table.lines)
        rows = zip(table.lines, *(table.texts.get(key, blank) for key in ("test", "case", "gauge")), strict=True)
        long = "gauge" in table.texts
        columns = {_key(name): values.tolist() for name, values in table.numbers.items()}
        if long:
            columns = {prefix: columns[name] for name, prefix in (("value", ""), ("noise", NOISE)) if name in columns}
        if all(name.startswith(NOISE) for name in columns):
            raise FileError("it has no readings. Give a column for each gauge, or the columns `gauge` and `value`.")
        tests: Tests = {}
        spellings: dict[str, str] = {}
        test, case = "test", ""
        for row, (line, named_test, named_case, gauge) in enumerate(rows):
            # Spreadsheets merge repeated cells, and then leave all but the first empty.
            test, case = named_test.strip() or test, named_case.strip() or (case if long else "")
            if not case or (long and not gauge):
                raise FileError(
                    f"line {line} names no {'gauge' if case else 'load case'}. Fill it in, or delete the line."
                )
            readings = tests.setdefault(spellings.setdefault(name_key(test), test), {}).setdefault(_key(case), {})
            for name, values in columns.items():
                if (key := name + _key(gauge)) in readings:
                    raise FileError(
                        f"line {line} repeats the case '{case}' of '{test}'. Name each test in a `test` column."
                    )
                readings[key] = values[row]
        return tests


def write_readings(tests: Mapping[str, Mapping[str, Mapping[str, float | None]]], path: PathLike) -> None:
    """A row per case of each test, and a column for every name that any row has."""
    rows = [(test, case, row) for test, cases in tests.items() for case, row in cases.items()]
    names = list(dict.fromkeys(name for *_, row in rows for name in row))
    lines = ([test, case, *(_cell(row.get(name)) for name in names)] for test, case, row in rows)
    write_rows([["test", "case", *names], *lines], path)


def _cell(value: float | None) -> float | None:
    return None if value is None or math.isnan(value) else float(f"{value:.6g}")


def _key(name: str) -> str:
    """Without the apostrophe that keeps a name such as -x as text in a spreadsheet."""
    key = re.sub(r"^'(?=[-+=@])", "", name_key(name))
    return re.sub(r"^noise ?: ?", NOISE, key)
