"""The columns of a table, from text or from a data frame, as what they hold: numbers, a clock or words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from spanwatch.errors import FileError, listing
from spanwatch.io.column_names import is_counter_name, is_time_name
from spanwatch.io.contents import Axis, Contents
from spanwatch.io.limits import check_width
from spanwatch.io.text import cells
from spanwatch.io.text.sniff_dialect import DATE, Dialect
from spanwatch.io.text.stacked_table import by_sensor, label_columns
from spanwatch.io.time.timestamps import clock_axis
from spanwatch.units import name_and_unit

_LOOKED_AT = 24


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # empty if the table gives none
    unit: str
    values: pl.Series


def frame_contents(frame: pl.DataFrame) -> Contents:
    check_width(frame.width)
    rows = range(1, frame.height + 1)
    columns = [Column(*name_and_unit(values.name), values) for values in frame]
    return column_contents([typed(column, rows, column.name, ".") for column in columns])


def typed(column: Column, line_numbers: cells.LineNumbers, place: object, decimal: str) -> Column:
    """A column of text as numbers if it is a sensor's. A word in it, such as OVF, is then refused."""
    written = column.values
    if written.dtype != pl.String or _is_clock(written):
        return column
    values, words, unit = cells.numbers(written, decimal)
    if not words.any():
        return Column(column.name, column.unit or unit, values)
    if values.count() >= words.sum() or values.drop_nulls().n_unique() > 2 * written.filter(words).n_unique():
        raise cells.not_a_number(written, words, line_numbers, place, decimal)
    return column


def column_contents(columns: Sequence[Column]) -> Contents:
    columns, notes = _widened(columns)
    numeric = [column for column in columns if column.values.dtype.is_numeric()]
    others = {column: column.name or f"column {at + 1}" for at, column in enumerate(columns) if column not in numeric}
    clocks = {column: label for column, label in others.items() if _is_clock(column.values)}
    words = [label for column, label in others.items() if column not in clocks]
    if not numeric or not len(numeric[0].values):
        raise FileError("it has no column of sensor readings. Give a row per sample and a column per sensor.")
    frame = pl.DataFrame([column.values.alias(str(at)) for at, column in enumerate(numeric)])
    if set(frame.dtypes) not in ({pl.Float32()}, {pl.Float64()}):
        frame = frame.cast(pl.Float64)
    return Contents(
        frame.to_numpy(),
        _distinct(numeric),
        [column.unit for column in numeric],
        clock=_clock(clocks),
        notes=[*notes, f"Skipped as text: {listing(words)}."] if words else notes,
    )


def _distinct(columns: Sequence[Column]) -> list[str]:
    """Where only the unit tells two columns apart, it stays in their names."""
    units = Counter(name for name, _ in {(column.name, column.unit) for column in columns})
    return [f"{c.name} [{c.unit}]" if c.name and c.unit and units[c.name] > 1 else c.name for c in columns]


def _widened(columns: Sequence[Column]) -> tuple[Sequence[Column], list[str]]:
    """Read as it stands, a table with a row per sensor and instant would mix the sensors into one channel."""
    series = {column: column.values.alias(column.name or f"{at + 1}") for at, column in enumerate(columns)}
    times = [c for c in columns if _is_clock(c.values) or (c.values.dtype.is_numeric() and is_time_name(c.name))]
    times = times or [c for c in columns[:1] if not c.name and c.values.dtype.is_numeric()]  # with no header
    stamps = [series[column] for column in times]
    labels = label_columns([series[column] for column in columns if column not in times], stamps)
    rest = [column for column in columns if column not in times and not any(series[column] is one for one in labels)]
    values = [column for column in rest if column.values.dtype.is_numeric() and not is_counter_name(column.name)]
    if not labels or not values:
        return columns, []
    stamps, sensors = by_sensor(labels, stamps, [column.values for column in values])
    wide = [replace(column, values=stamp) for column, stamp in zip(times, stamps, strict=True)] + [
        Column(f"{sensor}/{column.name}" if len(values) > 1 else sensor, column.unit, readings)
        for sensor, own in sensors.items()
        for column, readings in zip(values, own, strict=True)
    ]
    notes = [f"The rows were sorted into sensors by {listing(label.name for label in labels)}."]
    skipped = [series[column].name for column in rest if column not in values]
    return wide, [*notes, f"Other columns were skipped: {listing(skipped)}."] if skipped else notes


def _first_cells(values: pl.Series) -> list[str]:
    return [cell.strip() for cell in values.head(_LOOKED_AT) if cell and cell.strip()]


def _is_clock(values: pl.Series) -> bool:
    if values.dtype != pl.String:
        return values.dtype.is_temporal()
    kinds = list(map(Dialect(",", ".").kind, _first_cells(values)))
    return 2 * kinds.count("clock") > len(kinds)


def _clock(clocks: dict[Column, str]) -> Axis | None:
    """From the column with the finest stamps, and the column of dates if the stamps have none."""
    if not clocks:
        return None
    finest = max(clocks, key=lambda column: column.values.head(10_000).n_unique())
    dates = [column for column in clocks if column is not finest and column.values.dtype == pl.String]
    if finest.values.dtype == pl.String and not re.match(f"(?i){DATE}", _first_cells(finest.values)[0]):
        for column in dates:
            if re.fullmatch(f"(?i){DATE}", _first_cells(column.values)[0]):
                return clock_axis(f"{clocks[column]} and {clocks[finest]}", column.values + " " + finest.values)
    return clock_axis(clocks[finest], finest.values)
