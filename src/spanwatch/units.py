"""Units as headers write them. Values are never converted, except for time."""

import re
from functools import lru_cache

_SECONDS_PER = {
    "s|secs?|seconds?|sek|sekunden?": 1.0,
    "ms|msecs?|millis|milli ?seconds?": 1e-3,
    "[uµμ]s|[uµμ]secs?|micros|micro ?seconds?": 1e-6,
    "ns|nsecs?|nanos|nano ?seconds?": 1e-9,
    "mins?|minutes?|minuten": 60.0,
    "h|hrs?|hours?|std|stunden?": 3600.0,
    "d|days?|tage?": 86_400.0,
}
_SYMBOL = (
    r"(?:[mµμunckMGh]?(?:m|s|g|G|V|A|N|Nm|Pa|Hz|W|T|ε|rad)|[°º]\s?[CF]?|[CFK%‰]|[uµμ][eE]|KN"
    r"|(?i:ft|in|inch|lbf?|kips?|[pk]si|m?bar|m?gal|lsb|adc|raw|bits?|counts?|cts|m?volts?|sec(?:ond)?|rpm|db|ppm|dps|ts|rn"
    r"|deg(?:rees?)? ?[cf]?|(?:micro|[uµμ])?strain|newtons?|unitless|%rh|g's))"
)
_POWER = r"(?:(?:\^|\*\*)?-?[23]|\^?-1|[²³])?"
UNIT = rf"{_SYMBOL}{_POWER}(?:[/·* ]{_SYMBOL}{_POWER}){{0,2}}"
_NAME_AND_UNIT = re.compile(r"(.+?)\s*(?:\(([^()]+)\)|\[([^\[\]]*)\]|\s(?:/|in)\s(.+))")


@lru_cache(maxsize=4096)  # File after file has the same names.
def seconds_per(unit: str) -> float | None:
    return next((scale for words, scale in _SECONDS_PER.items() if re.fullmatch(words, unit, re.IGNORECASE)), None)


@lru_cache(maxsize=4096)
def is_unit(text: str) -> bool:
    return bool(text == "-" or re.fullmatch(UNIT, text) or (text.islower() and seconds_per(text)))


def name_and_unit(label: str) -> tuple[str, str]:
    """Split 'deck [g]' or 'deck (m/s²)'. What stands in 'temp(2)' or 'deck (north)' is part of the name."""
    if match := _NAME_AND_UNIT.fullmatch(label.strip()):
        unit = (match[2] or match[3] or match[4] or "").strip()
        if is_unit(unit) or seconds_per(unit) or (match[3] is not None and not unit.isdecimal()):
            return match[1], unit
    return label.strip(), ""


def is_weather(name: str, unit: str) -> bool:
    """Whether a channel is named as a temperature, a humidity or the wind."""
    return bool(re.search(r"(?i)temp|humid|feuchte|wind", name) or re.fullmatch(r"(?i)(°|deg ?)[cf]|%rh", unit))
