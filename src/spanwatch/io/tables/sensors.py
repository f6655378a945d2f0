"""Read where the sensors stand and which way they measure: a row for each channel."""

from typing import Any

from spanwatch.errors import concerning
from spanwatch.io.files import PathLike, is_path, source_name
from spanwatch.io.tables.named_table import read_named_table
from spanwatch.modal.sensors import TEXT_COLUMNS, Sensors, sensors_in


def read_sensors(source: PathLike | Any) -> Sensors:
    """Read the places and directions of the sensors.

    Parameters
    ----------
    source : path or data frame
        A table with the columns `name`, `x`, `y`, `z` and `direction`. A direction is an axis, such as `z` or `-x`,
        or three numbers. A sensor on a stay cable may also give the cable's `length` in m and `mass` in kg/m.

    Returns
    -------
    Sensors
        Its `positions` and `directions` have the shape (sensors, 3).

    Examples
    --------
    >>> import polars as pl
    >>> table = pl.DataFrame({"name": ["A", "B", "C"], "x": [0, 20, 10], "y": 0, "z": 0, "direction": "z"})
    >>> read_sensors(table).pairs()
    [('A', 'C'), ('B', 'C')]
    """
    with concerning(source_name(source)):
        if not is_path(source):
            return Sensors.of(source)
        return sensors_in(read_named_table(source, anchor="name", text=TEXT_COLUMNS))
