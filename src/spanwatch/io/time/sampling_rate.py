"""Settle the rate between what was given, what the time column shows and what the header states."""

from dataclasses import dataclass

from spanwatch.errors import RecordError
from spanwatch.record import checked_rate

_DISAGREEMENT = 0.01
RATE_NOTE = "The rate of"
FROM_HEADER = "comes from the header"


@dataclass(frozen=True)
class RateOptions:
    given: float | None = None
    assumed: float | None = None  # the last resort
    from_start: bool = False  # The given rate is that of the file's own first rows.


def settled_rate(
    options: RateOptions, stated: float | None, timed: float | None = None, leeway: float = 0.0, lack: str = ""
) -> tuple[float, str]:
    """The rate, and a sentence on where it came from.

    `leeway` is the relative error that rounded stamps leave in `timed`. `lack` says why the file gives no rate.
    """
    given = None if options.given is None else checked_rate(options.given)
    if given and timed and not _agree(given, timed, _DISAGREEMENT + leeway) and not (stated and _agree(given, stated)):
        if options.from_start:
            raise RecordError(f"its rate changes from {given:g} Hz to {timed:g} Hz. Split it where that happens.")
        raise RecordError(
            f"its time column gives {timed:g} Hz, but the rate was given as {given:g} Hz. "
            "Leave out `rate=`, or remove the column if it is wrong."
        )
    if given:
        rate, origin = given, "was given"
    elif stated and (not timed or _agree(stated, timed, leeway)):
        rate, origin = stated, FROM_HEADER + (", and fits the time column" if timed else "")
    elif timed:
        rate, origin = timed, "comes from the time column"
    elif options.assumed is not None:
        rate, origin = options.assumed, f"is assumed from the baseline, as the file holds none{lack}"
    else:
        raise RecordError(f"it holds no sampling rate{lack}. Give it with `rate=`.")
    rivals = {"The header states": stated, "The time column gives": timed}
    others = "".join(
        f" {who} {other:g} Hz." for who, other in rivals.items() if other and not _agree(rate, other, 5e-4)
    )
    return rate, f"{RATE_NOTE} {rate:g} Hz {origin}.{others}"


def _agree(first: float, second: float, tolerance: float = _DISAGREEMENT) -> bool:
    return abs(first / second - 1) <= max(tolerance, 1e-9)
