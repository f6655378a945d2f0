"""Which sensors and windows of a record can be used."""

from dataclasses import dataclass

import numpy as np

from spanwatch.numerics.ar import ARFit, fit_ar
from spanwatch.record import Floats, Integers, Mask
from spanwatch.vibration.dropouts import mark_dropouts
from spanwatch.vibration.settings import Settings

_SILENT_AT_END = 3  # windows


@dataclass(frozen=True, eq=False)
class Screening:
    samples: Floats  # with dropouts marked as gaps
    fit: ARFit
    faults: dict[int, str]  # by channel
    kept: Integers  # the windows in which every sensor without a fault has data

    @property
    def dropped(self) -> int:
        return len(self.fit.usable.T) - len(self.kept)


def screen(samples: Floats, settings: Settings) -> Screening:
    """A sensor is at fault if it gives under half the windows of the best one, or stops before the others.

    Lesser gaps only cost windows.
    """
    channels = samples.shape[1]
    if len(samples) < settings.window:
        return Screening(samples, ARFit(np.empty((channels, 0, 0)), np.empty((channels, 0))), {}, np.arange(0))
    marked = mark_dropouts(samples)
    fit = fit_ar(marked, settings.order, settings.window, settings.overlap)
    counts = fit.usable.sum(axis=1)
    stopped = ~fit.usable[:, -_SILENT_AT_END:].any(axis=1) & np.isnan(marked[-1])
    faulty = (2 * counts < max(counts.max(), 1)) | (stopped & ~stopped.all())
    faults = {int(channel): _fault(samples[:, channel]) for channel in np.flatnonzero(faulty)}
    return Screening(marked, fit, faults, np.flatnonzero(fit.usable[~faulty].all(axis=0) & ~faulty.all()))


def noise_only(healthy_variance: Floats, variance: Floats, settings: Settings) -> Mask:
    """Sensors whose AR models once predicted most of the signal, and now predict next to nothing."""
    chance = settings.order / (settings.window - settings.order)
    lost: Mask = (healthy_variance < 0.5) & (variance > 0.95 - 1.5 * chance)
    return lost


def silent(values: Floats) -> bool:
    """Whether a channel is constant or missing throughout."""
    parts = (values[start : start + 4097] for start in range(0, len(values), 4096))  # A live one shows at once.
    return not any(np.unique(part[np.isfinite(part)]).size > 1 for part in parts)


def _fault(values: Floats) -> str:
    return "dead" if np.isfinite(values).all() else "gaps"
