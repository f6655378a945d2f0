"""Confounders: weak or strong excitation, and an even shift of all frequencies, which can pass for damage."""

import numpy as np

from spanwatch.record import Floats
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features
from spanwatch.vibration.results import Evidence

LEFT_OVER = 0.25  # An explanation must remove all but this share of the change.
_WIDESPREAD = 0.15  # of the largest change: the least that the median sensor shows of an even one
WEAK = 0.5  # of the usual amplitude
_NOISIER = 1.0  # dB
_NOISE_SHARES = 1.5 ** np.arange(-12, 2)  # of the lowest point of the healthy spectrum
_CLEAR_RISE = 1.01
_SHIFTS = np.exp(np.linspace(-0.2, 0.2, 161))


def too_weak(baseline: Baseline, without: frozenset[int], record: Features, evidence: Evidence) -> float | None:
    """Its amplitude over the baseline's, if that is so low that the sensors' noise may be all the change."""
    amplitude = float(np.sqrt(record.level / baseline.level))
    weak = amplitude < WEAK and _is_widespread(evidence, baseline.sensors(without))
    return amplitude if weak and baseline.detector(without).noise_beyond(record) > _NOISIER else None


def with_usual_noise(baseline: Baseline, without: frozenset[int], record: Features) -> Features | None:
    """A record that stands further out of the noise than any healthy one, as in a storm, with that made up."""
    detector, lines = baseline.detector(without), slice(DRIFT_LINES, baseline.settings.band_lines[0])
    if detector.noise_beyond(record) >= 0:
        return None
    usual, own = (each.spectra[: len(baseline.names), lines].real for each in (baseline.healthy.pooled, record))
    floors = usual.min(axis=1) / usual.mean(axis=1) * own.mean(axis=1)
    trials = (record.with_white_noise(share * floors) for share in _NOISE_SHARES)
    return next((trial for trial in trials if detector.noise_beyond(trial) >= 0), None)


def _is_widespread(evidence: Evidence, sensors: list[int]) -> bool:
    return not evidence.localised or bool(np.median(evidence.changes[sensors]) >= _WIDESPREAD * evidence.changes.max())


def uniform_shift(baseline: Baseline, without: frozenset[int], record: Features, evidence: Evidence) -> float | None:
    """The share by which all frequencies have moved together, if that is all that has happened."""
    sensors = baseline.sensors(without)
    if not _is_widespread(evidence, sensors):
        return None
    lines = baseline.settings.band_lines[-1]
    before, after = (np.log(each.spectra[sensors, 1:lines].real) for each in (baseline.healthy.longest_record, record))

    def mismatch(factor: float) -> float:
        sources = np.arange(1, lines)
        moved: Floats = np.array([np.interp(sources * factor, sources, spectrum) for spectrum in after])
        return float(np.abs(np.diff((moved - before)[:, : int(0.75 * lines)])).mean())

    # The baseline's record is only one of many, so this is a start, and the detector has the last word.
    start = min(_SHIFTS, key=mismatch)
    detector = baseline.detector(without)
    trials = {f: detector.score(record.with_frequencies_scaled(1 / f)) or evidence for f in start * _SHIFTS[78:83]}
    factor, rest = min(trials.items(), key=lambda trial: trial[1].score)
    removed = evidence.localised and rest.changes.max() < LEFT_OVER * evidence.changes.max()
    # A fall may only be hiding slight damage that has a place. No damage makes every frequency rise.
    explained = removed or (rest.score < rest.threshold and (not evidence.localised or factor > _CLEAR_RISE))
    return float(factor - 1) if explained and abs(factor - 1) > 0.003 else None
