"""One test's readings, between the user's names and the model's order."""

from collections.abc import Mapping
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import RecordError, suggestion
from spanwatch.loadtest.forward.response import Response
from spanwatch.record import Floats, name_key

# By case and gauge, or a cases × gauges array in the model's order. NaN or None is a reading not taken.
Readings = Mapping[str, Mapping[str, float | None]] | ArrayLike
NOISE = "noise:"  # Before a gauge's name, it gives the measured standard deviation of that reading.
_LARGEST = 1e30


def to_vectors(response: Response, readings: Readings) -> tuple[Floats, Floats]:
    """The readings, and the noise that was measured with them. Both are NaN where not given."""
    shape = response.shape
    if isinstance(readings, Mapping):
        values, noise = _by_name(response, readings)
    else:
        values, noise = np.array(readings, dtype=float), np.full(shape, np.nan)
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
        for gauge, value in row.items():
            if name_key(gauge) not in columns:
                raise RecordError(f"the model has no gauge '{gauge}'. {suggestion(gauge, response.gauges)}")
            if not (value is None or isinstance(value, Real)):
                raise RecordError(f"gauge {gauge} reads {value!r} in case {case}. Give a number, or None.")
            table, column = columns[name_key(gauge)]
            tables[table, cases[name_key(case)], column] = value
    return tables
