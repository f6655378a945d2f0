"""Which verdicts on the blocks of a long record are set aside, in the light of the others."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from statistics import median

from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.confounders import WEAK
from spanwatch.vibration.results import Assessment

_NOISE = ("noise only", "noisy")
_FUZZY_RUN = 3  # blocks
_RAISED = 1.0  # A healthy pair scores about 0. A change that the sum can show raises each block's to about 2.


def standing(parts: Sequence[Assessment], levels: Sequence[float | None], baseline: Baseline) -> list[Assessment]:
    quiet = min(baseline.level, max(level or 0 for level in levels)) * WEAK**2
    parts = [_if_quiet(part) if level and level < quiet else part for part, level in zip(parts, levels, strict=True)]
    runs = [list(run) for _, run in groupby(parts, lambda part: part.verdict)]
    for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if run[0].verdict != "damaged":
            continue
        # The paper's index strays too often for any limit that many blocks could share.
        if baseline.settings.method == "fuzzy" and len(run) < _FUZZY_RUN:
            run[:] = (_passed_over(part, "The alarm is brief.") for part in run)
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


def _if_quiet(part: Assessment) -> Assessment:
    """Where the structure hardly moves, the sensors' own noise passes for change or for faults."""
    drowned = part.verdict == "sensor_fault" and all(fault.fault in _NOISE for fault in part.faulty_sensors)
    if drowned or part.verdict == "inconclusive":
        return _passed_over(part, "The sensors show little but noise: check them and the excitation.")
    return part


def _passed_over(part: Assessment, reason: str) -> Assessment:
    return replace(part, verdict="inconclusive", score=None, faulty_sensors=(), locations=(), pairs=(), reason=reason)
