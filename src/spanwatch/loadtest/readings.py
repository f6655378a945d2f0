"""One test's readings, between the user's names and the model's order."""

from collections.abc import Mapping
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import RecordError, suggestion
from spanwatch.record import Floats, name_key
from spanwatch.structure.model import Structure

# By case and gauge, or a cases × gauges array in the model's order. NaN or None is a reading not taken.
Readings = Mapping[str, Mapping[str, float | None]] | ArrayLike
_LARGEST = 1e30


def to_vector(structure: Structure, readings: Readings) -> Floats:
    shape = len(structure.cases), len(structure.gauges)
    if isinstance(readings, Mapping):
        values = np.full(shape, np.nan)
        cases, gauges = (
            {name_key(name): index for index, name in enumerate(names)} for names in (structure.cases, structure.gauges)
        )
        for case, row in readings.items():
            if name_key(case) not in cases:
                raise RecordError(f"the model has no load case '{case}'. {suggestion(case, structure.cases)}")
            for gauge, value in row.items():
                if name_key(gauge) not in gauges:
                    raise RecordError(f"the model has no gauge '{gauge}'. {suggestion(gauge, structure.gauges)}")
                if not (value is None or isinstance(value, Real)):
                    raise RecordError(f"gauge {gauge} reads {value!r} in case {case}. Give a number, or None.")
                values[cases[name_key(case)], gauges[name_key(gauge)]] = value
    else:
        values = np.array(readings, dtype=float)
        if values.shape not in (shape, (shape[0] * shape[1],)):
            raise RecordError(f"the readings have the shape {values.shape}. Give cases × gauges, which is {shape}.")
    if (np.abs(values) > _LARGEST).any():
        raise RecordError(
            "a reading is infinite or absurdly large. Leave its cell empty if the gauge was out of range."
        )
    if np.isnan(values).all():
        raise RecordError("it has no reading at all. Fill in at least one cell.")
    return values.ravel()
