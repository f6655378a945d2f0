"""The rating in words, the same for the terminal and the report."""

import math
from typing import Any

RATING_HEADINGS = ("Check", "As drawn", "Calibrated", "90% interval", "Bearings free")


def rating_rows(rating: dict[str, Any]) -> list[list[str]]:
    """A row for each check, under `RATING_HEADINGS`."""
    rows = []
    for name, check in rating["checks"].items():
        interval = " to ".join(map(_factor, check["interval"] or [None]))
        rows.append(
            [name, _factor(check["drawn"]), _factor(check["calibrated"]), interval, _factor(check["free_bearings"])]
        )
    return rows


def rating_notes(rating: dict[str, Any]) -> list[str]:
    """Each note once, with the checks that it concerns, and then the general caution."""
    concerned: dict[str, list[str]] = {}
    for name, check in rating["checks"].items():
        for note in check["notes"]:
            concerned.setdefault(note, []).append(name)
    return [*(f"{', '.join(names)}: {note}" for note, names in concerned.items()), rating["caution"]]


def _factor(value: float | None) -> str:
    """Rounded down, so that 0.996 does not pass as 1.00."""
    return "none" if value is None else f"{math.floor(100 * value + 1e-9) / 100:.2f}"
