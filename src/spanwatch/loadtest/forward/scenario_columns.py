"""A scenario table from its columns `loss:<member>` and `<case>:<gauge>`."""

import numpy as np

from spanwatch.errors import RecordError
from spanwatch.frames import NamedTable
from spanwatch.loadtest.forward.scenarios import ScenarioTable
from spanwatch.record import Floats, name_key

LOSS = "loss"


def scenarios_in(table: NamedTable) -> ScenarioTable:
    if worded := [name for name in table.skipped if ":" in name]:
        raise RecordError(f"the column '{worded[0]}' holds no numbers. Fill it in, or delete it.")
    losses: dict[str, Floats] = {}
    readings: dict[tuple[str, str], Floats] = {}
    headers: dict[tuple[str, str], str] = {}
    spellings: dict[str, str] = {}
    for header, values in table.numbers.items():
        first, colon, second = (part.strip() for part in header.partition(":"))
        if first == "Unnamed":  # the index of a pandas frame
            continue
        if colon and headers.setdefault((name_key(first), name_key(second)), header) != header:
            raise RecordError(f"two columns are called '{first}:{second}'. Give each its own name.")
        if colon and not (first and second):
            raise RecordError(f"the column '{header}' lacks a name. Write loss:<member> or <case>:<gauge>.")
        if name_key(first) == LOSS and colon:
            losses[second] = _checked_losses(table, header)
        elif colon:
            case, gauge = (spellings.setdefault(name_key(name), name) for name in (first, second))
            readings[case, gauge] = _checked_readings(table, header) if not np.isnan(values).all() else values
    if not losses:
        raise RecordError("it has no column loss:<member>. Give each member's loss in one.")
    if all(np.isnan(values).all() for values in readings.values()):
        raise RecordError("it has no readings. Run each scenario, and give its results in columns <case>:<gauge>.")
    cases, gauges = (tuple(dict.fromkeys(names)) for names in zip(*readings, strict=True))
    absent = np.full(len(table.lines), np.nan)
    grid = np.array([[readings.get((case, gauge), absent) for gauge in gauges] for case in cases])
    for row in np.flatnonzero(~np.nan_to_num(grid).any(axis=(0, 1))):
        raise RecordError(f"line {table.lines[row]} reads zero throughout. Run that scenario again, or delete it.")
    return ScenarioTable(tuple(losses), cases, gauges, np.column_stack([*losses.values()]), grid.transpose(2, 0, 1))


def _checked_losses(table: NamedTable, header: str) -> Floats:
    losses = np.where(np.isnan(table.numbers[header]), 0, table.numbers[header])
    for row in np.flatnonzero(np.abs(losses) >= 1):
        raise RecordError(
            f"line {table.lines[row]}: {header} is {losses[row]:g}. Give the share of stiffness lost as a fraction "
            "below 1, such as 0.2 for 20%."
        )
    return losses


def _checked_readings(table: NamedTable, header: str) -> Floats:
    for row in np.flatnonzero(~(np.abs(table.numbers[header]) < 1e30)):
        raise RecordError(f"line {table.lines[row]} has no {header}. Run that scenario again, or delete the line.")
    return table.numbers[header]
