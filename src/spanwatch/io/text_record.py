"""A text table as a record: its sensor columns, and what its other columns say about time."""

from dataclasses import replace

import polars as pl

from spanwatch.errors import FileError, listing
from spanwatch.io.contents import Contents
from spanwatch.io.files import PathLike, written_whole
from spanwatch.io.header import stated_rate
from spanwatch.io.table import read_table
from spanwatch.io.timing import is_axis, seconds, timing
from spanwatch.record import Record, default_name


def table_contents(path: PathLike) -> Contents:
    table = read_table(path)
    labels = {column: column.name or f"column {index + 1}" for index, column in enumerate(table.columns)}
    axes = [column for column in table.columns if is_axis(column)]
    sensors = [column for column in table.columns if column.kind == "number" and column not in axes]
    if not sensors:
        raise FileError("it has no column of sensor readings. Give a row per sample and a column per sensor.")
    skipped = [labels[column] for column in table.columns if column not in sensors]
    contents = Contents(
        samples=pl.DataFrame([column.values for column in sensors]).to_numpy(order="c"),
        names=[column.name or default_name(index) for index, column in enumerate(sensors)],
        units=[column.unit for column in sensors],
        stated_rate=stated_rate(table.preamble),
        axes=[labels[column] for column in axes],
        notes=table.notes + ([f"Read as time, counts or text, not as sensors: {listing(skipped)}."] if skipped else []),
    )
    # Numbers are finer than clock times, where a file has both.
    for column in sorted(axes, key=lambda axis: axis.kind == "clock"):
        if (times := seconds(column)) is not None and len(times) > 1:
            found = timing(times, labels[column])
            return replace(contents, timed_rate=found.rate, breaks=found.breaks, notes=[*contents.notes, *found.notes])
    return contents


def write_csv(record: Record, path: PathLike) -> None:
    """Write a record as an ordinary CSV file, with a time column and units."""
    labels = [f"{name} [{unit}]" if unit else name for name, unit in zip(record.names, record.units, strict=True)]
    times = pl.Series("time [s]", range(len(record.samples))) / record.rate
    frame = pl.DataFrame(record.samples, schema=labels, orient="row").select(times.round(9), pl.all().round_sig_figs(7))
    with written_whole(path) as file:
        frame.write_csv(file)
