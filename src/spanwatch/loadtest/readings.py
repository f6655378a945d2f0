"""One test's readings, between the user's names and the model's order."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import RecordError, suggestion
from spanwatch.frames import NamedTable, named_table, numbers_by_name
from spanwatch.loadtest.forward.response import Response
from spanwatch.record import Floats, absent, name_key
from spanwatch.tabular import is_frame, labels_of

# By case and gauge, a data frame, or a cases × gauges array. NaN or None is a reading not taken.
Readings = Mapping[str, Mapping[str, float | None]] | ArrayLike
NOISE = "noise:"  # Before a gauge's name, it gives the measured standard deviation of that reading.
Tests = dict[str, dict[str, dict[str, float]]]  # by test, case and gauge
KEYS = "test", "case", "gauge"  # the columns of a table that hold names
_LARGEST = 1e30


def tests_in(table: NamedTable) -> Tests:
    """The table has a column per gauge, or the columns `gauge` and `value`."""
    blank = [""] * len(table.lines)
    rows = zip(table.lines, *(table.texts.get(key, blank) for key in KEYS), strict=True)
    long = "gauge" in table.texts
    columns = {_key(name): values.tolist() for name, values in table.numbers.items()}
    if long:
        columns = {prefix: columns[name] for name, prefix in (("value", ""), ("noise", NOISE)) if name in columns}
    if all(name.startswith(NOISE) for name in columns):
        raise RecordError("it has no readings. Give a column for each gauge, or the columns `gauge` and `value`.")
    tests: Tests = {}
    spellings: dict[str, str] = {}
    test, case = "test", ""
    for row, (line, named_test, named_case, gauge) in enumerate(rows):
        # Spreadsheets merge repeated cells, and then leave all but the first empty.
        test, case = named_test.strip() or test, named_case.strip() or (case if long else "")
        if not case or (long and not gauge):
            raise RecordError(
                f"line {line} names no {'gauge' if case else 'load case'}. Fill it in, or delete the line."
            )
        readings = tests.setdefault(spellings.setdefault(name_key(test), test), {}).setdefault(_key(case), {})
        for name, values in columns.items():
            if (key := name + _key(gauge)) in readings:
                raise RecordError(
                    f"line {line} repeats the case '{case}' of '{test}'. Name each test in a `test` column."
                )
            readings[key] = values[row]
    return tests


def each_test(response: Response, given: Any) -> list[Readings]:
    """The tests in a frame, in a mapping by test, or in a sequence. A mapping by case is one test."""
    if labels_of(given):
        table = named_table(given, KEYS, "case")
        for label in table.skipped:  # A column of the model's cases names the rows, whatever it is called.
            if len(absent(table.texts[label], response.cases)) < len(table.lines):
                table.texts.setdefault("case", table.texts[label])
        if "case" not in table.texts:
            if len(table.lines) != len(response.cases):
                raise RecordError(
                    f"the readings have {len(table.lines)} row(s) and no column `case`, and the model has "
                    f"{len(response.cases)} load case(s). Name each row's case."
                )
            table.texts["case"] = list(response.cases)
        if worded := set(table.skipped).difference(absent(table.skipped, response.gauges)):
            raise RecordError(f"the column '{min(worded)}' holds no numbers. Give readings, or empty cells.")
        return list(tests_in(table).values())
    if isinstance(given, Mapping):
        cells = (cell for row in given.values() if isinstance(row, Mapping) for cell in row.values())
        by_test = isinstance(next(cells, None), Mapping) or any(map(_is_table, given.values()))
        return list(given.values()) if by_test else [given]
    return [given] if is_frame(given) else list(given)


def _is_table(readings: Any) -> bool:
    return is_frame(readings) and getattr(readings, "ndim", 2) == 2


def to_vectors(response: Response, readings: Readings) -> tuple[Floats, Floats]:
    """The readings, and the noise that was measured with them. Both are NaN where not given."""
    shape = response.shape
    if is_frame(readings) or isinstance(readings, Mapping):
        if len(tests := each_test(response, readings)) > 1:
            raise RecordError(f"the readings hold {len(tests)} tests. Give one at a time.")
        readings = tests[0] if tests else {}
    if isinstance(readings, Mapping):
        values, noise = _by_name(response, readings)
    else:
        try:
            values, noise = np.array(readings, dtype=float), np.full(shape, np.nan)
        except (TypeError, ValueError):
            raise RecordError("the readings are not numbers. Give a frame, a dictionary or an array of them.") from None
        if values.shape not in (shape, (shape[0] * shape[1],)):
            raise RecordError(f"the readings have the shape {values.shape}. Give cases × gauges, which is {shape}.")
    if (np.abs(values) > _LARGEST).any():
        raise RecordError(
            "a reading is infinite or absurdly large. Leave its cell empty if the gauge was out of range."
        )
    if ((noise < 0) | (noise > _LARGEST)).any():
        raise RecordError("a reading's noise is negative or infinite. Give a standard deviation, or leave it empty.")
    values = np.where(response.known, values.ravel(), np.nan)
    if np.isnan(values).all():
        raise RecordError("it has no reading at all. Fill in at least one cell.")
    return values, noise.ravel()


def _by_name(response: Response, readings: Mapping[str, Mapping[str, float | None]]) -> Floats:
    """The readings and their noise, each cases × gauges."""
    tables = np.full((2, *response.shape), np.nan)
    cases = {name_key(name): index for index, name in enumerate(response.cases)}
    columns = {
        name_key(prefix + name): (table, index)
        for table, prefix in ((1, NOISE), (0, ""))
        for index, name in enumerate(response.gauges)
    }
    for case, row in readings.items():
        if name_key(case) not in cases:
            raise RecordError(f"the model has no load case '{case}'. {suggestion(case, response.cases)}")
        for gauge, value in numbers_by_name(row, "readings").items():
            if name_key(gauge) not in columns:
                raise RecordError(f"the model has no gauge '{gauge}'. {suggestion(gauge, response.gauges)}")
            if not (value is None or isinstance(value, Real)):
                raise RecordError(f"gauge {gauge} reads {value!r} in case {case}. Give a number, or None.")
            table, column = columns[name_key(gauge)]
            tables[table, cases[name_key(case)], column] = value
    return tables


def _key(name: str) -> str:
    """Without the apostrophe that keeps a name such as -x as text in a spreadsheet."""
    key = re.sub(r"^'(?=[-+=@])", "", name_key(name))
    return re.sub(r"^noise ?: ?", NOISE, key)
