"""Name the faults that show in a sensor's own samples, or in how it agrees with its neighbours."""

from collections.abc import Collection

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import polygamma

from spanwatch.numerics.spectra import Spectra
from spanwatch.record import Floats, Mask
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features

_WORSE = 3.0  # times what the baseline had
_FEWEST_SPIKES, _CHANCE_SPIKES = 3, 6e-5  # in a record, and more per sample
_REMNANT = 0.1  # of the baseline's shape of spectrum or coherence: less is noise only
_HUM = 2.0  # times the lines beside it, beyond what chance allows
_SUSPECT, _SUSPECT_WIDTHS = 1.3, (2, 8, 32)  # times the neighbours' rise, over so many lines
_HUM_COHERENCE = 0.5
_HUM_REACH = 6  # lines


class SensorChecks:
    def __init__(self, healthy: TrainingSet, layout: Layout, lines: int) -> None:
        self._layout, self._lines, self._sensors = layout, lines, len(layout.names)
        self._pairs = np.sort(np.array(layout.pairs, dtype=int).reshape(-1, 2))
        self._rows = [layout.rows[first, second] for first, second in self._pairs.tolist()]
        self._clipped, self._spikes, self._unsteadiness = (
            np.quantile([getattr(block, name) for block in healthy.blocks], 0.9, axis=0)
            for name in ("clipped", "spikes", "unsteadiness")
        )
        records = [record for _, record in healthy.whole_records()]
        self._segments = min(record.segments for record in records)
        log_powers = np.array([self._log_power(record) for record in records])
        self._highest, self._shape = log_powers.max(axis=0), np.median([self._shape_of(r) for r in records], axis=0)
        self._log_powers, self._usual = log_powers, log_powers.mean(axis=0)
        self._coherency = np.mean([self._coherency_of(record) for record in records], axis=0)
        self._coherence = np.median([self._coherence_of(record) for record in records], axis=0)

    def faults(self, record: Features, samples: int, absent: Collection[int]) -> dict[int, str]:
        """By sensor, among those not `absent`."""
        present = ~np.isin(np.arange(self._sensors), list(absent))
        with np.errstate(invalid="ignore", divide="ignore"):  # Absent sensors have no spectra.
            found = {
                "noise only": self._noise_only(record, present),
                "clipped": record.clipped > _WORSE * self._clipped,
                "spikes": _in_few(
                    record.spikes * samples >= _FEWEST_SPIKES + (_WORSE * self._spikes + _CHANCE_SPIKES) * samples,
                    present,
                ),
                "hum": _in_few(self._hums(record), present),
            }
            faults = {int(s): fault for fault, at in reversed(found.items()) for s in np.flatnonzero(at & present)}
            present[list(faults)] = False
            return dict.fromkeys(np.flatnonzero(self._reversed(record, present)).tolist(), "reversed") | faults

    def suspicions(self, record: Features) -> dict[int, str]:
        """Sensors with more power than their neighbours at some frequencies or times. Alone, that is harmless."""
        found = dict.fromkeys(np.flatnonzero(record.unsteadiness > 2 * self._unsteadiness + 0.3).tolist(), "unsteady")
        for width in _SUSPECT_WIDTHS:
            healthy = self._beyond_neighbours(self._log_powers, width)
            chance = 1 / np.sqrt(min(record.segments, self._segments) * width / 2)
            limit = healthy.mean(axis=0) + np.log(_SUSPECT) + 4 * np.maximum(healthy.std(axis=0), chance)
            with np.errstate(invalid="ignore", divide="ignore"):
                excess = self._beyond_neighbours(self._log_power(record), width) - limit
            for sensor in np.flatnonzero((excess > 0).any(axis=1)).tolist():
                found[sensor] = "drift" if excess[sensor, 0] > 0 else "hum" if width == _SUSPECT_WIDTHS[0] else "noisy"
        return found if len(found) <= max(2, self._sensors // 5) else {}  # If many differ, the structure does.

    def _beyond_neighbours(self, log_powers: Floats, width: int) -> Floats:
        """Averaged over runs of so many lines. A neighbour with no data counts as usual."""
        rise = np.nan_to_num(log_powers - self._usual)
        beyond = [
            rise[..., s, :] - rise[..., list(others or [s]), :].mean(axis=-2)
            for s, others in enumerate(self._layout.neighbours)
        ]
        means: Floats = sliding_window_view(np.stack(beyond, axis=-2), min(width, rise.shape[-1]), axis=-1).mean(
            axis=-1
        )
        return means

    def _noise_only(self, record: Features, present: Mask) -> Mask:
        """Its spectrum has gone flat, or it has stopped following all its neighbours while other pairs go on."""
        flat = (self._shape > 0.3) & (self._shape_of(record) < _REMNANT * self._shape)
        telling = (self._coherence > 0.1) & present[self._pairs].all(axis=1)
        lost = telling & (self._coherence_of(record) < _REMNANT * self._coherence)
        with_lost, with_kept = (
            np.isin(np.arange(self._sensors), self._pairs[pairs]) for pairs in (lost, telling & ~lost)
        )
        alone = with_lost & ~with_kept & (telling & ~lost).any()
        # Beside a lost sensor, the last of a chain is alone too, but through no fault of its own.
        counts = np.bincount(self._pairs[lost].ravel(), minlength=self._sensors) * alone
        alone[
            [
                min(pair, key=lambda s: counts[s])
                for pair in self._pairs[lost]
                if counts[pair].min() == 1 < counts[pair].max()
            ]
        ] = False
        noise_only: Mask = flat | alone
        return noise_only

    def _hums(self, record: Features) -> Mask:
        """A line that stands out of its own spectrum, where the baseline had none and that no neighbour follows."""
        log_power = self._log_power(record)
        height = _above_surroundings(log_power)
        rise = np.minimum(height, _above_surroundings(log_power - self._highest))
        lines = rise > np.log(_HUM) + 5 / np.sqrt(min(record.segments, self._segments))
        lines[:, :_HUM_REACH] = lines[:, self._lines :] = False  # The first is drift, and the second does no harm.
        lines &= 2 * np.sum(rise > np.log(_HUM), axis=0) <= max(2, self._sensors)
        spectra = record.spectra
        shared = np.abs(spectra[self._rows]) ** 2 > _HUM_COHERENCE * spectra.real[self._pairs].prod(axis=1)
        for pair, coherent in zip(self._pairs, shared, strict=True):  # The structure's own lines are shared.
            lines[pair] &= ~coherent
        hums: Mask = lines.any(axis=1) & np.isin(np.arange(self._sensors), self._pairs)
        return hums

    def _reversed(self, record: Features, present: Mask) -> Mask:
        """Spread the signs of the pairs over the sensors. In each linked part, the fewer are the reversed ones."""
        now = self._coherency_of(record)
        agreement = np.sum(now * self._coherency.conj(), axis=1).real
        agreement /= np.linalg.norm(now, axis=1) * np.linalg.norm(self._coherency, axis=1)
        clear = (np.abs(agreement) > 0.6) & present[self._pairs].all(axis=1)
        signs, parts = np.ones(self._sensors), np.arange(self._sensors)
        for (first, second), sign in zip(self._pairs[clear], np.sign(agreement[clear]), strict=True):
            joined = parts == parts[second]
            if not joined[first]:
                signs[joined] *= sign * signs[first] * signs[second]
                parts[joined] = parts[first]
        flipped: Mask = signs * np.where(np.bincount(parts, signs)[parts] < 0, -1, 1) < 0
        return flipped

    def _log_power(self, record: Features) -> Floats:
        log_power = np.log(record.spectra[: self._sensors].real + np.finfo(float).tiny)
        centred: Floats = log_power - np.median(log_power, axis=1, keepdims=True)
        return centred

    def _shape_of(self, record: Features) -> Floats:
        """The variance of each log spectrum, beyond chance."""
        shape: Floats = self._log_power(record)[:, DRIFT_LINES:].var(axis=1) - polygamma(1, record.segments)
        return shape

    def _coherency_of(self, record: Features) -> Spectra:
        spectra = record.spectra[:, DRIFT_LINES : self._lines]
        coherency: Spectra = spectra[self._rows] / np.sqrt(spectra.real[self._pairs]).prod(axis=1)
        return coherency

    def _coherence_of(self, record: Features) -> Floats:
        coherence: Floats = np.mean(np.abs(self._coherency_of(record)) ** 2, axis=1) - 1 / record.segments
        return coherence


def _above_surroundings(values: Floats) -> Floats:
    padded = np.pad(values, [(0, 0), (_HUM_REACH, _HUM_REACH)], "reflect")
    heights: Floats = values - np.median(sliding_window_view(padded, 2 * _HUM_REACH + 1, axis=1), axis=-1)
    return heights


def _in_few(flagged: Mask, present: Mask) -> Mask:
    """What most sensors feel is the structure's doing, such as a blow or a machine."""
    return flagged & (2 * np.sum(flagged & present) <= max(2, int(present.sum())))
