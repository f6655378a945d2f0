"""Which verdicts on the blocks of a long record are set aside, in the light of the others."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from statistics import median
from typing import Any

from spanwatch.vibration.results import Assessment
from spanwatch.vibration.settings import Method

_UNJUDGED: dict[str, Any] = {"verdict": "inconclusive", "score": None, "locations": (), "pairs": ()}
_FUZZY_RUN = 3  # blocks
_RAISED = 1.0  # A healthy pair scores about 0. A change that the sum can show raises each block's to about 2.


def standing(parts: Sequence[Assessment], method: Method) -> list[Assessment]:
    runs = [list(run) for _, run in groupby(parts, lambda part: part.verdict)]
    for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if run[0].verdict != "damaged":
            continue
        # The paper's index strays too often for any limit that many blocks could share.
        if method == "fuzzy" and len(run) < _FUZZY_RUN:
            run[:] = (replace(part, **_UNJUDGED, reason="The alarm is brief.") for part in run)
        # The block in which frost sets in or ends holds two states, and is not like either.
        elif len(run) == 1 and any(map(is_unexplained, [*before[-1:], *after[:1]])):
            run[0] = replace(run[0], verdict="inconclusive", locations=(), reason=f"{run[0].reason} It may be weather.")
    return [part for run in runs for part in run]


def bears_out(parts: Sequence[Assessment], whole: Assessment) -> bool:
    """Whether the later blocks show a trace of what their sum does. A sensor's gain changing midway leaves none."""
    if not whole.locations or (whole.overall_score or 0) > (whole.threshold or 0):
        return True
    place = whole.locations[0].between
    scores = [pair.score for part in parts for pair in part.pairs if pair.between == place]
    return not scores or median(scores[len(scores) // 2 :]) > _RAISED


def margin(part: Assessment) -> float:
    return -float("inf") if part.score is None or part.threshold is None else part.score - part.threshold


def is_unexplained(part: Assessment) -> bool:
    """Changed, but perhaps by weather."""
    return part.verdict == "inconclusive" and margin(part) > 0
