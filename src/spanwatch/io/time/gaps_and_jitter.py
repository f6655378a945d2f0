"""The period, the breaks and the jitter in a column of time stamps, in whatever unit it has."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spanwatch.errors import FileError
from spanwatch.record import Floats, Integers, Mask, same_rate

_JITTER = 0.02  # of the period; less does no harm
_NOISE = 1e-3  # of the period; steps that differ by less are the same
_RARE = 0.02  # of the steps
_MANY = 0.11  # of the ticks; no logger loses more at fixed intervals
_LAST_STEPS = 1024  # Stamps with a fixed number of digits are coarsest at the end.


@dataclass(frozen=True)
class Timing:
    period: float
    breaks: tuple[int, ...] = ()
    pauses: tuple[float, ...] = ()
    resolution: float = 0.0  # how far the first and last stamps may be out, together
    rounded: bool = False  # The stamps are uneven, but the samples are not.
    jitter: float = 0.0  # the scatter of the steps, if the samples themselves are uneven
    rival: float = 0.0  # the rate if the breaks are only rounding, where the stamps cannot tell


def timing(times: Floats, name: str, given: float | None = None, likely: Sequence[float] = ()) -> Timing | None:
    """None if the stamps are too coarse to give a period. The rates tell rounding from lost samples."""
    if len(times) < 2:
        return None
    steps = np.diff(times)
    least, most = steps.min(), steps.max()
    if least > 0 and most - least < _NOISE * least:
        return Timing((times[-1] - times[0]) / len(steps), resolution=float(most - least))
    known = np.isfinite(times)
    rows = np.flatnonzero(known)
    times = times[known] - times[rows[:1]]
    steps = np.diff(times) / np.diff(rows)
    if (steps < 0).any():
        row = rows[1:][steps < 0][0] + 1
        raise FileError(
            f"{name} runs backwards at data row {row}. Sort the rows, split the file, or remove the column."
        )
    repeats = len(steps) > 0 and np.mean(steps == 0) > _RARE
    if np.count_nonzero(steps) < 1 + repeats:
        return None
    jumps, rival = _jumps(steps, repeats), 0.0
    if not repeats and (doubling := _doubling(steps)):
        tick, rate = doubling
        # A nominal 1000 Hz says little, as a logger's clock may be 1% slow. Only the user can vouch for it.
        if not (given and same_rate(given, 1 / tick)):
            many = 1 - rate * tick > (_RARE if math.isclose(tick, 1e-3, rel_tol=_NOISE) else _MANY)
            if many or any(same_rate(known, rate) for known in ([given] if given else likely)):
                jumps = steps > 2.5 * tick
            elif jumps.any():
                rival = rate
    inside = steps[~jumps]
    # Where stamps repeat, only the rows at which they change are timed exactly.
    timed = np.concatenate([[False], (steps > 0) & ~jumps]) if repeats else np.ones(len(rows), bool)
    period = _slope(rows[timed], times[timed], np.concatenate([[0], jumps.cumsum()])[timed])
    if not period:
        return None
    quantum = _quantum(inside, period)
    # Stamps that are each out by a tick at most say nothing of the samples.
    uneven = inside.std() > _JITTER * period and np.ptp(inside) > 2.1 * quantum
    jittered = uneven and known.all() and inside.min() > 0 and np.mean(inside < period / 4) < _RARE
    return Timing(
        inside.mean() if jittered else period,
        tuple(rows[1:][jumps].tolist()),
        tuple(((steps - period) * np.diff(rows))[jumps].tolist()),
        resolution=quantum,
        rounded=not jittered and bool(inside.std() > _JITTER * period),
        jitter=inside.std() if jittered else 0.0,
        rival=rival,
    )


def _jumps(steps: Floats, repeats: bool) -> Mask:
    """The steps in which samples were lost, as against stamps that were late, rounded or sent in batches."""
    if repeats:
        return steps > 2.5 * np.quantile(steps[steps > 0], 0.9, method="lower")
    usual = np.quantile(steps[steps > 0], 0.5, method="lower")
    long = steps > 1.55 * usual
    if long.sum() > max(10, _RARE * len(steps)):
        longer, share = np.median(steps[long]), long.mean()
        if longer * share > usual * (1 - share) and longer > 5 * usual:  # batches
            return steps > 2.5 * longer
    # A long step is a loss if it stands out from the scatter, and the next stamp does not make up for it.
    scatter = steps[~long].std()
    if scatter > 0.1 * usual:  # Under heavy jitter, late stamps are part of the scatter.
        scatter = 1.5 * steps[steps < 3 * usual].std()
    following = np.append(steps[1:], usual)
    return np.asarray(long & (steps > usual + 4 * scatter) & (steps + following > 2.55 * usual))


def _doubling(steps: Floats) -> tuple[float, float] | None:
    """The tick and the rate, if steps of one decimal tick double at fixed intervals, as rounding makes them do."""
    usual = np.quantile(steps[steps > 0], 0.5, method="lower")
    tick = 10.0 ** round(math.log10(usual))
    if not math.isclose(usual, tick, rel_tol=_NOISE):
        return None
    ticks = np.where(steps < 2.5 * tick, np.rint(steps / tick), 1)
    # A stamp that wavers between two ticks counts once.
    behind = np.maximum.accumulate(np.cumsum(ticks - 1))
    intervals = np.diff(np.flatnonzero(np.diff(behind)))
    if len(intervals) < 2:
        return None
    fixed = np.abs(intervals - np.median(intervals)) < 1.5 + 0.1 * np.median(intervals)
    if fixed.mean() < 0.9:
        return None
    rate = float(1 / tick / (1 + 1 / intervals[fixed].mean()))
    return None if same_rate(rate, 1 / tick) else (tick, rate)


def _slope(rows: Integers, times: Floats, runs: Integers) -> float:
    """One slope through every unbroken run sees past rounded stamps."""
    counts = np.maximum(np.bincount(runs), 1)
    row_offsets, time_offsets = (values - (np.bincount(runs, values) / counts)[runs] for values in (rows, times))
    return float(row_offsets @ time_offsets / (row_offsets @ row_offsets)) if row_offsets.any() else 0.0


def _quantum(steps: Floats, period: float) -> float:
    """The tick of the clock. Rounded steps take values that are one tick apart."""
    gaps = np.diff(np.unique(steps[-_LAST_STEPS:]))
    gaps = gaps[gaps > _NOISE * period]
    return float(gaps.min()) if len(gaps) else 0.0


def unwrapped(seconds: Floats, period: float) -> Floats:
    """Times of a clock that starts again after each period, counted on."""
    known = np.flatnonzero(np.isfinite(seconds))
    seconds[known[1:]] += period * np.cumsum(np.diff(seconds[known]) < -period / 2)
    return seconds
