"""The sampling rate and the start time, as a header or an attribute states them."""

import re
from collections.abc import Sequence

from spanwatch.errors import FileError
from spanwatch.io.column_names import words
from spanwatch.io.text.sniff_dialect import CLOCK, DATE
from spanwatch.units import seconds_per

_RATE_KEY = (
    r"(?:sampl(?:e|ing)|scan|data|acq(?:uisition)?)[ _]?(?:rate|freq(?:uency)?)|samples[ _]?per[ _]?sec(?:ond)?"
    r"|abtast(?:rate|frequenz)|messrate|sampled at|[fs]_?s(?:amp)?|s_?rate|sfreq|sr|sps|odr|rate"
)
_STEP_KEY = (
    r"(?:sampl(?:e|ing)|time|scan)[ _]?(?:interval|period|step|increment)"
    r"|delta[ _]?[xt]|dt|wf_increment|abtastintervall"
)
_STATEMENT = re.compile(
    rf"(?:^|[,;\t|#%(\"]|(?<!heart)(?<!baud)(?<!frame)(?<!strain) )\s*(?:(?P<rate>{_RATE_KEY})|{_STEP_KEY})"
    r"(?:[ _]*(?:in )?[(\[]?(?P<before>k?hz|[mµun]?s|sec)[)\]]?)?[\s:=,;|\"]+"
    r"(?P<value>\d{1,3}(?: \d{3})+|(?:\d+(?:[.,]\d+)?|\.\d+)(?:e[-+]?\d+)?)(?![\d:/-])"
    r"[ \t,;\"]?[ (\[]?(?P<after>[^\W\d][\w/]*)?",
    re.IGNORECASE,
)
_HERTZ = {"": 1.0, "hz": 1.0, "khz": 1e3, "sps": 1.0, "s/s": 1.0, "ks/s": 1e3, "samples/s": 1.0, "samples/sec": 1.0}
_START = re.compile(
    rf"(?im)(?:\b(?:start(?:ed)?|begin|t0)[ _]?(?:date|time|zeit)?|^\W*date(?:.?time)?)[\s:=,;\"]+({DATE})"
    rf"(?:[ T_,-]+|.*\n\W*(?:start[ _]?)?time[\s:=,;\"]+)({CLOCK}(?: ?[ap]m)?(?:Z|[-+]\d\d:\d\d)?)"
)


def states_rate(line: str) -> bool:
    return bool(_STATEMENT.search(line))


def stated_rate(lines: Sequence[str], separator: str = "") -> float | None:
    """The rate in Hz from a line such as 'Sampling rate: 200 Hz' or 'dt = 5 ms'."""
    for match in (match for line in lines for match in _STATEMENT.finditer(line)):
        value, unit = match["value"].replace(" ", ""), (match["before"] or match["after"] or "").casefold()
        if separator == "," and not match["after"] and re.fullmatch(r"(\d+),\1", value):  # One for each channel.
            value = value.partition(",")[0]
        number = float(value.replace(",", "."))
        rate = _as_rate(number, unit, is_step=not match["rate"] or bool(seconds_per(unit)))
        if rate and unit in ("", "hz") and match["rate"] and re.fullmatch(r"[1-9]\d{0,2},\d{3}|[1-9]\.000", value):
            return _unless_thousands(match[0], value, rate)
        if rate:
            return rate
    return None


def _unless_thousands(statement: str, value: str, rate: float) -> float:
    if value.endswith(",000") or rate < 20 or value.endswith("00"):
        raise AmbiguousRate(
            f"'{statement.strip(' ,;#%')}' may mean {rate:g} Hz or {1000 * rate:g} Hz. "
            "Write it without a thousands mark, or give `rate=`."
        )
    return rate


class AmbiguousRate(FileError):
    """It matters only where nothing else gives the rate."""


def named_rate(name: str, value: float) -> float | None:
    """The rate in Hz from a variable or an attribute such as `fs`, `sampleRateHz` or `dt`."""
    match = re.fullmatch(
        rf"(?:({_RATE_KEY}|freq(?:uency)?)|{_STEP_KEY})(?:_(?:in_)?(k?hz|[mun]?s|sec))?", "_".join(words(name))
    )
    return _as_rate(value, match[2] or "", is_step=not match[1]) if match else None


def _as_rate(value: float, unit: str, *, is_step: bool) -> float | None:
    scale = seconds_per(unit or "s") if is_step else _HERTZ.get(unit)
    if not (scale and 0 < value < float("inf")):
        return None
    return float(f"{1 / (value * scale):.12g}") if is_step else value * scale


def stated_start(lines: Sequence[str]) -> str | None:
    """The stamp in 'Start: 2026-03-01 12:00', or in a line `Date` and the line `Time` below it."""
    found = list(_START.finditer("\n".join(lines)))
    return f"{found[-1][1]} {found[-1][2]}" if found else None
