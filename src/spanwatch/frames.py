"""pandas and Polars data frames. pandas is never imported, and needs no pyarrow."""

from typing import Any

import polars as pl

from spanwatch.errors import FileError, listing


def as_polars(frame: Any) -> pl.DataFrame:
    """The frame's columns, after its index if that has a name or holds times."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "rename_axis"):
        raise FileError(f"it is a {type(frame).__name__}. Give a path or a data frame, or use Record for an array.")
    frame = frame.to_frame() if frame.ndim == 1 else frame
    index = frame.index
    if index.dtype.kind in "fmM" or any(index.names):
        frame = frame.rename_axis(index.names if any(index.names) else "time" if index.dtype.kind != "f" else "index")
        frame = frame.reset_index(allow_duplicates=True)
    if frame.columns.has_duplicates:
        repeated = map(str, frame.columns[frame.columns.duplicated()])
        raise FileError(f"several columns are called {listing(repeated)}. Give each its own name.")
    return pl.DataFrame([_series(str(name), values) for name, values in frame.items()])


def _series(name: str, values: Any) -> pl.Series:
    if values.dtype.kind == "M" and values.dt.tz is not None:
        values = values.dt.tz_convert(None)
    if values.dtype.kind in "mM":
        return pl.Series(name, values.dt.as_unit("ns").to_numpy())
    if values.dtype.kind in "fiu":
        return pl.Series(name, values.to_numpy(dtype=float, na_value=float("nan")))
    return pl.Series(
        name, [None if gone else str(cell) for cell, gone in zip(values, values.isna(), strict=True)], pl.String
    )


def as_written(frame: pl.DataFrame, *, header: bool = True) -> str:
    """The frame as a text table, with whole numbers as a person types them."""
    floats = pl.col(pl.Float32, pl.Float64).fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    cells = frame.with_columns(floats).with_columns(pl.col(pl.String).str.replace_all(r"[\t\r\n]+", " "))
    return cells.write_csv(separator="\t", include_header=header, quote_style="never")
