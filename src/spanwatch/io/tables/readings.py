"""Read and write the readings of load tests: a row per load case of each test."""

import math
from collections.abc import Mapping
from typing import Any

from spanwatch.errors import RecordError, concerning
from spanwatch.frames import named_table
from spanwatch.io.files import PathLike, source_name
from spanwatch.io.tables.named_table import read_named_table
from spanwatch.io.tables.writer import write_rows
from spanwatch.loadtest.readings import KEYS, UNIT, Tests, tests_in
from spanwatch.tabular import is_frame


def read_readings(source: PathLike | Any) -> Tests:
    """Read the readings of load tests.

    Parameters
    ----------
    source : path or data frame
        A table with the columns `test` (optional) and `case`. It has a column for each gauge, or the columns
        `gauge` and `value`. A reading's standard deviation stands under `noise:<gauge>`, or under `noise`.
        Units stand in the headings, as in `sag [mm, down]`, in a row below them, or in a column `unit`
        beside `value`.

    Returns
    -------
    dict
        The readings by test, case and gauge, in the table's units. NaN is a reading that was not taken.
        A stated unit stands beside its reading as text, under `unit:<gauge>`, and an estimator converts by it.

    Examples
    --------
    >>> import polars as pl
    >>> read_readings(pl.DataFrame({"case": ["truck"], "sag": [-0.004]}))
    {'test': {'truck': {'sag': -0.004}}}
    >>> read_readings(pl.DataFrame({"case": ["truck"], "sag [mm, down]": [4.0]}))
    {'test': {'truck': {'sag': 4.0, 'unit:sag': 'mm, down'}}}
    """
    with concerning(source_name(source)):
        return tests_in(read_named_table(source, anchor="case", text=KEYS))


def write_readings(tests: Mapping[str, Mapping[str, Mapping[str, float | str | None]]], path: PathLike) -> None:
    """Write the readings of load tests as CSV, with a row for each case of each test.

    Parameters
    ----------
    tests : mapping or data frame
        The readings by test, case and gauge, or a table as for `read_readings`. Units under `unit:<gauge>`
        go into the headings, or into columns of their own where they vary.
    path : path
        The file to write.
    """
    tests = tests_in(named_table(tests, KEYS, "case")) if is_frame(tests) else tests
    rows = [(test, case, row) for test, cases in tests.items() for case, row in _by_case(cases).items()]
    if not all(hasattr(row, "keys") for *_, row in rows):
        raise RecordError('the readings are not by test, case and gauge. For one test, give {"test": readings}.')
    names = list(dict.fromkeys(name for *_, row in rows for name in row))
    headings = {name: name for name in names}
    for name in names:
        units = {row.get(f"{UNIT}{name}") for *_, row in rows if name in row}
        if len(units) == 1 and (unit := units.pop()) and "[" not in f"{name}{unit}":
            headings[name] = f"{name} [{unit}]"
            del headings[f"{UNIT}{name}"]
    lines = ([test, case, *(_cell(row.get(name)) for name in headings)] for test, case, row in rows)
    write_rows([["test", "case", *headings.values()], *lines], path)


def _by_case(test: Any) -> Any:
    return next(iter(tests_in(named_table(test, KEYS, "case")).values()), {}) if is_frame(test) else test


def _cell(value: float | str | None) -> float | str | None:
    if isinstance(value, str):
        return value
    return None if value is None or math.isnan(value) else float(f"{value:.6g}")
