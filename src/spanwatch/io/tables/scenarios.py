"""Write the scenarios for another solver to run, and read the table of its results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spanwatch.errors import FileError, SettingError, concerning
from spanwatch.io.files import PathLike, source_name
from spanwatch.io.tables.named_table import NamedTable, read_named_table
from spanwatch.io.tables.writer import write_rows
from spanwatch.loadtest.forward.scenarios import ScenarioTable
from spanwatch.record import Floats, name_key

_LOSS = "loss"


def write_scenarios(
    members: Sequence[str], losses: Floats, path: PathLike, cases: Sequence[str] = (), gauges: Sequence[str] = ()
) -> None:
    """With an empty column for each case and gauge."""
    for kind, names in (("members", members), ("cases", cases), ("gauges", gauges)):
        if len(set(map(name_key, names))) < len(names):
            raise SettingError(f"two {kind} have the same name. Give each its own.")
    if unfit := [case for case in cases if ":" in case or name_key(case) == _LOSS]:
        raise SettingError(f"a load case called '{unfit[0]}' cannot head a column <case>:<gauge>. Rename it.")
    readings = [f"{case}:{gauge}" for case in cases for gauge in gauges]
    rows = ([number, *row, *[None] * len(readings)] for number, row in enumerate(losses.tolist(), start=1))
    write_rows([["scenario", *(f"{_LOSS}:{name}" for name in members), *readings], *rows], path)


def read_scenarios(source: PathLike | Any) -> ScenarioTable:
    """From a file or a data frame with the columns `loss:<member>` and `<case>:<gauge>`. Others are skipped."""
    with concerning(source_name(source)):
        table = read_named_table(source, anchor=f"{_LOSS}:", text=())
        if worded := [name for name in table.skipped if ":" in name]:
            raise FileError(f"the column '{worded[0]}' holds no numbers. Fill it in, or delete it.")
        losses: dict[str, Floats] = {}
        readings: dict[tuple[str, str], Floats] = {}
        headers: dict[tuple[str, str], str] = {}
        spellings: dict[str, str] = {}
        for header, values in table.numbers.items():
            first, colon, second = (part.strip() for part in header.partition(":"))
            if first == "Unnamed":  # the index of a pandas frame
                continue
            if colon and headers.setdefault((name_key(first), name_key(second)), header) != header:
                raise FileError(f"two columns are called '{first}:{second}'. Give each its own name.")
            if colon and not (first and second):
                raise FileError(f"the column '{header}' lacks a name. Write loss:<member> or <case>:<gauge>.")
            if name_key(first) == _LOSS and colon:
                losses[second] = _checked_losses(table, header)
            elif colon:
                case, gauge = (spellings.setdefault(name_key(name), name) for name in (first, second))
                readings[case, gauge] = _checked_readings(table, header) if not np.isnan(values).all() else values
        if all(np.isnan(values).all() for values in readings.values()):
            raise FileError("it has no readings. Run each scenario, and give its results in columns <case>:<gauge>.")
        cases, gauges = (tuple(dict.fromkeys(names)) for names in zip(*readings, strict=True))
        absent = np.full(len(table.lines), np.nan)
        grid = np.array([[readings.get((case, gauge), absent) for gauge in gauges] for case in cases])
        for row in np.flatnonzero(~np.nan_to_num(grid).any(axis=(0, 1))):
            raise FileError(f"line {table.lines[row]} reads zero throughout. Run that scenario again, or delete it.")
        return ScenarioTable(tuple(losses), cases, gauges, np.column_stack([*losses.values()]), grid.transpose(2, 0, 1))


def _checked_losses(table: NamedTable, header: str) -> Floats:
    losses = np.where(np.isnan(table.numbers[header]), 0, table.numbers[header])
    for row in np.flatnonzero(np.abs(losses) >= 1):
        raise FileError(
            f"line {table.lines[row]}: {header} is {losses[row]:g}. Give the share of stiffness lost as a fraction "
            "below 1, such as 0.2 for 20%."
        )
    return losses


def _checked_readings(table: NamedTable, header: str) -> Floats:
    for row in np.flatnonzero(~(np.abs(table.numbers[header]) < 1e30)):
        raise FileError(f"line {table.lines[row]} has no {header}. Run that scenario again, or delete the line.")
    return table.numbers[header]
