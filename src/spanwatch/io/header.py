"""Column names, units and the sampling rate, from the lines above a table."""

import re
from collections.abc import Sequence

from spanwatch.io.dialect import COMMENT, Dialect

_UNIT = re.compile(
    r"[mµμunk]?(g|s|sec|v|n|pa|gal|strain|ε)|[mµμc]?m(/m|/s(ec)?(\^?2|²|/s)?)?|(°|deg ?)[cf]?|%|hz|counts?|volts?"
    r"|seconds|ts|rn|-",
    re.IGNORECASE,
)
_NAME_AND_UNIT = re.compile(r"(.+?)\s*[(\[]([^()\[\]]+)[)\]]")
_RATE = re.compile(
    r"\b(?:sampl(?:e|ing)[ _]?(?:rate|freq(?:uency)?)|rate|fs)(?:[ _]*[(\[]?(k?)hz[)\]]?)?[\s:=,;\"]+"
    r"(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(?: *(k?)hz|[\s,;\"]*$)",
    re.IGNORECASE | re.MULTILINE,
)


def names_and_units(lines: Sequence[str], dialect: Dialect, filled: Sequence[bool]) -> tuple[list[str], list[str]]:
    """One of each per column, and empty where there is none. `filled` marks the columns that hold data."""
    width = len(filled)
    needed = max(column for column in range(width) if filled[column]) + 1
    names, units = [""] * width, [""] * width
    for line in reversed(lines):
        row = dialect.cells(re.sub(COMMENT, "", line))
        if not any(row) or len(row) < needed or any(row[width + 1 :]) or _RATE.search(line):
            continue
        row = [*row, *[""] * width][:width]
        given = [cell for cell, used in zip(row, filled, strict=True) if used and cell]
        if given and all(_UNIT.fullmatch(cell.strip("()[]")) or cell[0] in "([" for cell in given):
            units = [cell.strip("()[]") for cell in row]
        # A title fills one cell, and a row that describes the columns repeats itself.
        elif 2 * len(given) >= sum(filled) and (len(set(given)) > 1 or sum(filled) == 1):
            names = row
            break
    for column, name in enumerate(names):
        if (match := _NAME_AND_UNIT.fullmatch(name)) and _UNIT.fullmatch(match[2].strip()):
            names[column], units[column] = match[1], match[2].strip()
    return names, units


def stated_rate(lines: Sequence[str]) -> float | None:
    """The rate in Hz from a line such as 'Sampling rate: 200 Hz'."""
    match = _RATE.search("\n".join(lines))
    return float(match[2].replace(",", ".")) * (1000 if match[1] or match[3] else 1) if match else None
