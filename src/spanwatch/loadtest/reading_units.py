"""Readings in the units and signs that their headings state, converted to the model's."""

import re
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from spanwatch.errors import RecordError
from spanwatch.loadtest.forward.response import Response
from spanwatch.record import Floats, Mask
from spanwatch.structure.gauge_units import LengthUnit, gauge_scale, is_gauge_unit, size_of
from spanwatch.structure.model import Structure
from spanwatch.units import is_unit, unit_and_sign

Texts = NDArray[Any]
_NEAR = 2.0  # the factor by which readings may differ from the predictions, and still confirm a unit
_TELLING = 0.2  # of the largest prediction. Smaller ones are too uncertain to divide by.


def in_model_units(response: Response, tables: Floats, units: Texts) -> Floats:
    """Both arrays hold the readings and then their noise, each cases × gauges. A unit is "" where none is stated."""
    structure = response.structure
    if structure is None:  # A table of scenarios does not say what its units are.
        return tables
    units = np.where(np.isnan(tables), "", [units[0], np.where(units[1] == "", units[0], units[1])])
    length_unit = structure.length_unit or _inferred_length_unit(response, tables[0], units)
    converted = tables.copy()
    for column, gauge in enumerate(structure.gauges):
        for unit in set(units[..., column].flat):
            converted[..., column][units[..., column] == unit] *= _scale(structure, gauge, unit, length_unit)
    converted[1] = np.copysign(converted[1], tables[1])
    for unit in filter(_cannot_be_converted, sorted(set(units[0].flat))):
        if not _near_predictions(response, converted[0], units[0] == unit):
            gauge = response.gauges[np.nonzero(units[0] == unit)[1][0]]
            raise RecordError(
                f"gauge {gauge} is in '{unit}', which cannot be converted, and its readings are far from the model's. "
                "Give them in a unit such as microstrain, mm or mrad."
            )
    return converted


def states_unit_or_sign(text: str) -> bool:
    unit, positive = unit_and_sign(text)
    return bool(positive) or is_gauge_unit(unit) or _cannot_be_converted(text)


def _scale(structure: Structure, name: str, stated: str, length_unit: LengthUnit | None) -> float:
    """A heading overrides the gauge's unit, or its sign, or both."""
    gauge, (unit, positive) = structure.gauges[name], unit_and_sign(stated)
    of_strain = positive in ("tension", "compression")
    if of_strain and gauge.kind != "strain":
        raise RecordError(f"gauge {name} measures {gauge.kind}, and cannot be positive in {positive}. Check its name.")
    heading = {"unit": is_gauge_unit(unit) and unit, "positive": not of_strain and positive}
    gauge = gauge.model_copy(update={key: value for key, value in heading.items() if value})
    try:
        return gauge_scale(gauge, length_unit, structure.up) * (-1 if positive == "compression" else 1)
    except ValueError as error:
        raise RecordError(f"gauge {name}: {error}") from None


def _inferred_length_unit(response: Response, readings: Floats, units: Texts) -> LengthUnit | None:
    """The headings' own, metres or millimetres: the first in which the readings are near the predictions."""
    size = {unit: size_of(unit_and_sign(unit)[0], "displacement") or np.nan for unit in set(units[0].flat)}
    metres_per = np.vectorize(size.get)(units[0])
    lengths = np.isfinite(metres_per) & (response.kinds == "displacement").reshape(response.shape)
    known = {unit: size_of(unit, "displacement") or np.nan for unit in get_args(LengthUnit)}
    own = [unit for unit, metres in known.items() if (metres_per[lengths] == metres).all()]
    in_metres = readings * metres_per
    tried: list[LengthUnit] = [*own, "m", "mm"] if lengths.any() else []
    return next((unit for unit in tried if _near_predictions(response, in_metres / known[unit], lengths)), None)


def _cannot_be_converted(stated: str) -> bool:
    """As with volts or counts. Brackets that name no unit at all, such as [north], hold a remark."""
    unit = unit_and_sign(stated)[0]
    words = [unit, *re.split(r"[\s,;]+", unit)]
    return not is_gauge_unit(unit) and any(word != "-" and (is_unit(word) or is_gauge_unit(word)) for word in words)


def _near_predictions(response: Response, readings: Floats, chosen: Mask) -> bool:
    """In size only: a wrong sign is found later, and named."""
    read, predicted = np.abs(readings[chosen]), np.abs(response.undamaged.readings[chosen.ravel()])
    telling = predicted > _TELLING * predicted.max()
    return bool(telling.any() and 1 / _NEAR <= np.median(read[telling] / predicted[telling]) <= _NEAR)
