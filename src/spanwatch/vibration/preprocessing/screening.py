"""Which sensors, windows and segments of a block can be used."""

from dataclasses import dataclass

import numpy as np

from spanwatch.numerics.ar import ARFit, fit_ar
from spanwatch.numerics.signal_statistics import signal_statistics
from spanwatch.numerics.validity.clipping import clipped_shares
from spanwatch.numerics.validity.dropouts import mark_dropouts
from spanwatch.numerics.validity.jumps import jumps, zero_jumps
from spanwatch.numerics.validity.repeats import mark_repeats
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats, Integers, Mask
from spanwatch.vibration.settings import Settings

_SILENT_AT_END = 3  # windows
_QUIET = 0.003  # of the loudest segment's energy: the pause between two hammer blows
_MOST_GLITCHES = 0.2  # of the steps. More are part of the signal.
_HEAVY = 2  # A spike that counts for more spoils its step.
_STILL = 0.1  # of the samples. A sensor that holds fewer has gaps.
_PARTS = 5
_LULL = 0.1  # the quietest share of the steps
_LOUD = 2.0  # times the median energy. Louder segments are scaled down, so that no one lorry decides.


@dataclass(frozen=True, eq=False)
class Screening:
    samples: Floats  # with dropouts and repeats marked as gaps
    fit: ARFit
    faults: dict[int, str]  # by channel
    kept: Integers  # the windows in which the structure moves and every sensor without a fault has data
    dropped: int  # windows with a gap
    weights: Floats  # of the segments; zero where there is a gap or quiet
    segments: float  # how many equally loud segments those are worth
    clipped: Floats  # per channel, the share of samples that pile up at its extremes
    spikes: Floats  # per channel and sample
    unsteadiness: Floats  # per channel: how far its log energy wanders from the others' over the block
    peaks: Floats  # per channel: its widest range within a step
    crests: Floats  # per channel: that over the range in its lulls


def screen(samples: Floats, settings: Settings) -> Screening | None:
    """A sensor is at fault if it gives under half the windows of the best one, or stops before the others.

    Lesser gaps only cost windows. There is no result for a block shorter than a window or a segment.
    """
    if len(samples) < max(settings.window, settings.segment):
        return None
    marked, step = mark_dropouts(mark_repeats(samples)), settings.segment // 2
    fit, steps = fit_ar(marked, settings.order, settings.window, settings.overlap), signal_statistics(marked, step)
    counts = fit.usable.sum(axis=1)
    stopped = ~fit.usable[:, -_SILENT_AT_END:].any(axis=1) & np.isnan(marked[-1])
    faulty = (2 * counts < max(int(counts.max()), 1)) | (stopped & ~stopped.all())
    whole = fit.usable[~faulty].all(axis=0) & ~faulty.all()

    glitches = _if_few(np.sum(steps.spikes > 0, axis=0) > max(2, len(counts) / 2))  # Most channels: the logger's.
    jumped = np.isin(np.arange(len(glitches)), jumps(marked, np.flatnonzero(~faulty)) // step)
    spoiled = (
        jumped,
        zero_jumps(steps.means[~faulty], steps.ranges[~faulty]),
        steps.spikes.max(axis=0) > _HEAVY,
    )
    step_energy = np.where(glitches | np.any(list(map(_if_few, spoiled)), axis=0), np.nan, steps.energy)
    by_sensor = step_energy[:, 1:] + step_energy[:, :-1]
    energy = _common_energy(by_sensor[~faulty])
    active = energy > _QUIET * energy.max()
    counted = np.minimum(energy, _LOUD * np.median(energy[active])) * active if active.any() else energy
    middles = np.arange(len(whole)) * settings.windows.step + settings.window // 2
    quiet = ((energy > 0) & ~active).take((middles - step // 2) // step, mode="clip")
    ranges = steps.ranges[:, np.isfinite(step_energy[~faulty]).all(axis=0)]
    lulls, peaks = np.quantile(np.nan_to_num(ranges, posinf=0), [_LULL, 1], axis=1) if ranges.size else np.ones((2, 1))
    return Screening(
        samples=marked,
        fit=fit,
        faults={int(c): "dead" if _is_dead(samples[:, c]) else "gaps" for c in np.flatnonzero(faulty)},
        kept=np.flatnonzero(whole & ~quiet),
        dropped=int(np.sum(~whole)),
        weights=counted / np.where(active, energy, 1),
        segments=float(counted.sum() ** 2 / np.sum(counted**2)) if active.any() else 0.0,
        clipped=clipped_shares(Windows(step, 0).cut(marked.T), steps.highest, steps.lowest),
        spikes=steps.spikes[:, ~glitches].sum(axis=1) / len(samples),
        unsteadiness=_wander(by_sensor[:, active] / energy[active]),
        peaks=peaks,
        crests=peaks / np.where(lulls > 0, lulls, np.inf),
    )


def silent(values: Floats) -> bool:
    """Whether a channel is constant or missing throughout."""
    parts = (values[start : start + 4097] for start in range(0, len(values), 4096))  # A live one shows at once.
    return not any(np.unique(part[np.isfinite(part)]).size > 1 for part in parts)


def _is_dead(values: Floats) -> bool:
    return bool(np.isfinite(values).all() and np.mean(values[1:] == values[:-1]) > _STILL)


def _if_few(spoiled: Mask) -> Mask:
    return spoiled & bool(spoiled.mean() < _MOST_GLITCHES)


def _common_energy(energy: Floats) -> Floats:
    """Per segment: the lower median over sensors, each on its own scale. Zero if any has a gap or stands still."""
    whole = (energy > 0).all(axis=0) & bool(len(energy))
    common = np.zeros(energy.shape[1])
    if whole.any():
        relative = energy[:, whole] / energy[:, whole].mean(axis=1, keepdims=True)
        common[whole] = np.quantile(relative, 0.5, axis=0, method="lower")
    return common


def _wander(relative_energy: Floats) -> Floats:
    parts = np.array_split(np.nan_to_num(relative_energy), _PARTS, axis=1)
    if not parts[-1].size:
        return np.zeros(len(relative_energy))
    wander: Floats = np.ptp([np.log(part.mean(axis=1) + 1e-12) for part in parts], axis=0)
    return wander
