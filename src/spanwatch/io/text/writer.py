"""Write a record as a text table."""

import polars as pl

from spanwatch.io.files import PathLike, written_whole
from spanwatch.record import Record


def write_csv(record: Record, path: PathLike) -> None:
    """Write a record as an ordinary CSV file, with a time column and units."""
    labels = [f"{name} [{unit}]" if unit else name for name, unit in zip(record.names, record.units, strict=True)]
    times = pl.Series("time [s]", record.times)
    frame = pl.DataFrame(record.samples, schema=labels, orient="row").select(times.round(9), pl.all().round_sig_figs(7))
    with written_whole(path) as file:
        frame.write_csv(file)
