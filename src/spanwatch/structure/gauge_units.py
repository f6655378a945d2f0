"""The units and signs in which readings are written, against the model's own."""

import math
import re
from typing import Literal

from spanwatch.structure.parts import Gauge

LengthUnit = Literal["m", "cm", "mm", "in", "ft"]
_MICRO = "(?:[uμ]|mu|micro|mikro) ?-?"
_STRAIN = "(?:ε|e|eps|epsilon|str|strains?)"
_METRE = "(?:m|met(?:er|re)s?)"
_RADIAN = "rad(?:ian)?s?"
_SIZES = {  # in metres, unit strain and radians
    "displacement": {
        _METRE: 1.0,
        f"c(?:enti)?{_METRE}": 1e-2,
        f"m(?:illi)?{_METRE}": 1e-3,
        f"{_MICRO}{_METRE}|microns?": 1e-6,
        "in|inch(?:es)?": 0.0254,
        "mils?|thou": 2.54e-5,
        "ft|foot|feet": 0.3048,
    },
    "strain": {
        "ε|strain|m/m|mm/mm|in/in": 1.0,
        "%": 1e-2,
        f"m(?:illi)?{_STRAIN}|mm/m|‰": 1e-3,
        f"{_MICRO}(?:{_STRAIN}|m/m|in/in)|ppm": 1e-6,
        r"[x×]? ?(?:1e-0?6|10\^?-6|10⁻⁶)": 1e-6,
    },
    "rotation": {
        _RADIAN: 1.0,
        f"m(?:illi)?{_RADIAN}|mm/m": 1e-3,
        f"{_MICRO}(?:{_RADIAN}|m/m)": 1e-6,
        "°|º|deg(?:ree)?s?": math.pi / 180,
        "m(?:illi)?deg(?:ree)?s?": math.pi / 180e3,
        "arc ?min(?:ute)?s?": math.pi / 180 / 60,
        "arc ?sec(?:ond)?s?": math.pi / 180 / 3600,
    },
}
_USUAL = {"displacement": "mm, m or in", "strain": "microstrain or strain", "rotation": "mrad, rad or deg"}


def size_of(unit: str, kind: str) -> float | None:
    """In metres, unit strain or radians. None if it is no unit of that kind of gauge."""
    spelling = unit.casefold().strip(" .")  # Folding also makes the micro sign a Greek mu.
    return next((size for words, size in _SIZES[kind].items() if re.fullmatch(words, spelling)), None)


def is_gauge_unit(unit: str) -> bool:
    return any(size_of(unit, kind) for kind in _SIZES)


def gauge_scale(gauge: Gauge, length_unit: LengthUnit | None, up: str) -> float:
    """What a reading in the gauge's `unit` and sign is multiplied by, to be in the model's."""
    size = 1.0 if gauge.unit is None else size_of(gauge.unit, gauge.kind)
    if size is None:
        raise ValueError(f"'{gauge.unit}' is no unit of {gauge.kind}. Give one such as {_USUAL[gauge.kind]}.")
    if gauge.unit and gauge.kind == "displacement":
        if length_unit is None:
            raise ValueError(
                f"'{gauge.unit}' cannot be converted, since the model's unit of length is not known. "
                'Put it at the top of the model, such as length_unit = "m".'
            )
        size /= size_of(length_unit, gauge.kind) or 1.0
    if gauge.positive and (gauge.measures != f"u{up}" or (gauge.angle and up == "y")):
        raise ValueError(
            f"only a vertical displacement can be positive {gauge.positive}ward, and the model's vertical is u{up}. "
            "Check the gauge, and `up` at the top of the model."
        )
    return -size if gauge.positive == "down" else size
