"""Name the faults that no structure could imitate, from a sensor's own samples and spectrum."""

from collections.abc import Collection

import numpy as np
from scipy.special import polygamma

from spanwatch.record import Floats, Mask
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features

_WORSE = 3.0  # times what the baseline had
_FEWEST_SPIKES, _CHANCE_SPIKES = 6, 6e-5  # in a record, and more per sample
_REMNANT = 0.1  # of the baseline's shape of spectrum: less is noise only
_FLAT = 0.3  # variance of a log spectrum
_STEADY, _WANDER = 0.05, 0.3  # in log energy: what counts as none, and the least that is a fault
_WANDER_WIDTH = 4.5  # standard deviations
_EVENT, _SUDDEN = 3.0, 2.0  # times the baseline's largest amplitude, and its largest crest factor


class SensorChecks:
    def __init__(self, healthy: TrainingSet, layout: Layout) -> None:
        self._linked = np.array([bool(others) for others in layout.neighbours])
        self._clipped, self._spikes = (
            np.quantile([getattr(block, name) for block in healthy.blocks], 0.9, axis=0)
            for name in ("clipped", "spikes")
        )
        wander = np.log([block.unsteadiness + _STEADY for block in healthy.blocks])
        self._most_wander = np.exp(wander.mean(axis=0) + _WANDER_WIDTH * np.sqrt(wander.var(axis=0).mean()))
        self._peaks, self._crests = (
            np.max([getattr(block, name) for block in healthy.blocks], axis=0) for name in ("peaks", "crests")
        )
        self._level = max(block.level for block in healthy.blocks)
        shapes = [_shape_of(record) for _, record in healthy.whole_records()]
        self._flattest, self._shape = np.quantile(shapes, [0, 0.5], axis=0)

    def faults(self, record: Features, samples: int, absent: Collection[int], machinery: bool) -> dict[int, str]:
        """By sensor, among those not `absent`. As `machinery` starts or stops, the level near it may wander."""
        present, remnants = self._present(absent), self._remnants(record)
        spikes = record.spikes * samples >= _FEWEST_SPIKES + (_WORSE * self._spikes + _CHANCE_SPIKES) * samples
        # As the structure falls quiet, every spectrum flattens. A sensor's must have gone far beyond the others'.
        others = np.median(remnants[present & (remnants >= _REMNANT)].tolist() or [0])
        wander = np.maximum(self._most_wander, _WORSE * np.quantile(record.unsteadiness[present], 0.5, method="lower"))
        found = {
            "unsteady": _in_few((record.unsteadiness > wander + _WANDER) & self._linked & (not machinery), present),
            "spikes": _in_few(spikes, present),
            "clipped": record.clipped > _WORSE * self._clipped,
            "noise only": (remnants < _REMNANT * others) & (_shape_of(record) < _REMNANT * self._flattest),
        }
        return {int(sensor): fault for fault, at in found.items() for sensor in np.flatnonzero(at & present)}

    def is_still(self, record: Features, absent: Collection[int]) -> bool:
        """Whether the sensors show nothing but their noise."""
        telling = self._present(absent) & (self._shape > _FLAT)
        return bool(telling.any() and (_shape_of(record) < _REMNANT * self._flattest)[telling].all())

    def shaking(self, record: Features, absent: Collection[int]) -> tuple[float, bool]:
        """Its peaks or its RMS over the baseline's largest, and whether that is an event.

        An event is sudden, where another unit lifts the lulls too.
        """
        if not (known := self._present(absent) & (self._crests > 0)).any():  # Format 1 kept no peaks.
            return 1.0, False
        peak = float(np.median(record.peaks[known] / self._peaks[known]))
        return max(peak, (record.level / self._level) ** 0.5), bool(
            peak > _EVENT and np.median(record.crests[known] / self._crests[known]) > _SUDDEN
        )

    def _present(self, absent: Collection[int]) -> Mask:
        return ~np.isin(np.arange(len(self._shape)), list(absent))

    def _remnants(self, record: Features) -> Floats:
        remnants: Floats = np.minimum(_shape_of(record) / np.maximum(self._shape, _FLAT), 1)
        return np.where(self._shape > _FLAT, remnants, 1)


def _shape_of(record: Features) -> Floats:
    """The variance of each log spectrum, beyond chance."""
    log_power = np.log(record.densities[:, DRIFT_LINES:] + np.finfo(float).tiny)
    shape: Floats = log_power.var(axis=1) - polygamma(1, record.segments)
    return shape


def _in_few(flagged: Mask, present: Mask) -> Mask:
    """What most sensors feel is the structure's doing, such as a blow or a machine."""
    return flagged & (2 * np.sum(flagged & present) <= max(2, int(present.sum())))
