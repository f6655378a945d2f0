"""Clock offsets and reversed signs, from the phase between neighbouring sensors.

An offset turns the phase in proportion to frequency, and does nothing else. Damage also delays the waves that cross
it, but unevenly. So a delay counts only if it accounts for nearly all that the phase has changed.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spanwatch.numerics.spectra import Spectra
from spanwatch.record import Floats, Integers
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features
from spanwatch.vibration.sensor_faults.wiring import Wiring

_CLEAR = 0.6  # The phases of a pair agree so well with the baseline's, once its sign and delay are fitted.
_MOST_COHERENCE = 0.98
_SIGNIFICANT = 5.0  # standard deviations
_MOST_SCATTER = 5.0  # times the error that theory gives
_LEAST_BEYOND = 0.05  # samples
_LEFT_OVER = 0.05  # of the misfit that a delay removes
_FINER = 4  # steps in a sample, of the search for a delay
_LEAST_NAMED, _ALWAYS_NAMED = 0.03, 0.25  # samples. In between, errors add up along a chain.


@dataclass(frozen=True, eq=False)
class _PhaseFit:
    """By pair. Lines are weighed by the precision of their phase."""

    signs: Floats
    delays: Floats  # of the second sensor, in samples
    errors: Floats
    agreement: Floats  # the mean cosine of what is left, or zero if chance could give that
    misfit: Floats  # χ² of what is left
    removed: Floats  # χ² that the delay took away

    @classmethod
    def of(cls, products: Spectra, segment: int, segments: float) -> Self:
        """`products` are those of the coherency with the conjugate of the baseline's."""
        coherence = np.clip(np.abs(products) - 1 / segments, 0, _MOST_COHERENCE)
        weights, phases = 2 * segments * coherence / (1 - coherence) + 1e-12, np.angle(products)
        angles = 2 * np.pi * (DRIFT_LINES + np.arange(products.shape[1])) / segment
        lags = np.arange(-(reach := segment // 8 * _FINER), reach)
        lines = np.pad(weights * np.exp(1j * phases), [(0, 0), (DRIFT_LINES, 0)])
        correlation = np.fft.irfft(lines, _FINER * segment)[:, lags]
        # With one strong mode, half a period's delay looks like a reversal, and a whole period's like none.
        plausible = np.where(np.abs(lags) <= _FINER // 2, np.abs(correlation), correlation) / (1 + np.abs(lags) / reach)
        best = plausible.argmax(axis=1)
        signs, delays = np.sign(correlation[np.arange(len(best)), best]), lags[best] / _FINER
        phases, information, total = phases + np.pi * (signs[:, None] < 0), weights @ angles**2, weights.sum(axis=1)
        for _ in range(2):
            delays = delays - weights * np.sin(phases + angles * delays[:, None]) @ angles / information
        before, after = (np.sum(weights * np.cos(phases + angles * d), axis=1) for d in (0, delays[:, None]))
        agreement = after / total * (after**2 / total > _SIGNIFICANT**2)
        return cls(signs, delays, information**-0.5, agreement, 2 * (total - after), 2 * (after - before))


class Clocks:
    def __init__(self, healthy: TrainingSet, layout: Layout, wiring: Wiring, cache: Cache) -> None:
        self._layout, self._wiring = layout, wiring
        self._near = np.array([layout.rows[pair] for pair in layout.pairs + layout.links], dtype=int)
        self._usual_offset = max(np.abs(block.delays).max() for block in healthy.blocks)
        self._jitter = bool(np.mean([block.delays.any() for block in healthy.blocks]) > 0.5)  # Then none is on time.

        def usual() -> Floats:
            fits = np.array([(fit.delays, fit.errors, fit.misfit) for fit in map(self._fit, healthy.blocks)])
            scatter, (errors, misfits) = np.sqrt(np.mean(fits[:, 0] ** 2, axis=0)), np.median(fits[:, 1:], axis=0)
            # Far more scatter than the misfit explains is that of the clocks, and not of their estimates.
            return np.array([np.minimum(scatter, _MOST_SCATTER * errors), misfits])

        self._scatter, self._misfit = cache.get("phases", usual)

    def aligned(self, record: Features, absent: Collection[int]) -> tuple[Features, Floats]:
        """The record with its clock offsets taken out, and the sensors' signs."""
        fit, measured = self._fit(record), self._layout.measured_pairs
        clear = (fit.agreement > _CLEAR) & ~np.isin(measured[self._near], list(absent)).any(axis=1)
        errors, pairs = np.maximum(fit.errors, self._scatter), measured[self._near]
        even = fit.misfit - 1.5 * self._misfit < _LEFT_OVER * fit.removed
        delays = _fewest_offsets(pairs, fit.delays, clear * even / errors, len(self._layout.names))
        delays = np.where(even & self._jitter, fit.delays, delays)
        order = np.flatnonzero(clear)[np.lexsort((errors[clear], ~even[clear]))]
        signs, offsets = _spread(pairs[order], fit.signs[order], delays[order], len(self._layout.names))
        if not offsets.any():
            return record, signs
        turns = np.exp(1j * offsets[:, None] * np.linspace(0, np.pi, record.spectra.shape[1]))
        spectra = record.spectra * turns[measured[:, 0]].conj() * turns[measured[:, 1]]
        return replace(record, spectra=spectra, delays=record.delays + offsets), signs

    def out_of_step(self, record: Features) -> list[int]:
        """Of an aligned record: the sensors whose clocks were further out than any in the baseline."""
        sizes = np.abs(record.delays)
        return np.flatnonzero(
            sizes > max(_LEAST_NAMED, 1.5 * self._usual_offset, min(sizes.max() / 2, _ALWAYS_NAMED))
        ).tolist()

    def _fit(self, record: Features) -> _PhaseFit:
        return _PhaseFit.of(self._wiring.products(record, self._near), record.segment, record.segments)


def _fewest_offsets(pairs: Integers, delays: Floats, precisions: Floats, sensors: int) -> Floats:
    """The pairs' delays as the fewest faults explain them: one late sensor, or all that lie beyond one pair."""
    unit = np.eye(sensors)
    faults = np.hstack([unit[pairs[:, 1]] - unit[pairs[:, 0]], np.eye(len(pairs))])
    design, chosen, fitted = faults * precisions[:, None], list[int](), np.zeros(len(pairs))
    for _ in pairs:
        basis = np.linalg.qr(design[:, chosen])[0]
        news = np.linalg.norm(design - basis @ (basis.T @ design), axis=0) + 1e-6 * precisions.max() + 1e-300
        deviations = np.abs(((delays - fitted) * precisions) @ design) / news
        # Slight damage also delays all that lies beyond it.
        deviations *= (np.count_nonzero(design, axis=0) > 1) | (deviations / news > _LEAST_BEYOND)
        if deviations.max() < _SIGNIFICANT:
            break
        chosen.append(int(np.argmax(deviations > 0.999 * deviations.max())))  # One sensor is the likelier.
        fitted = faults[:, chosen] @ np.linalg.lstsq(design[:, chosen], delays * precisions)[0]
    return fitted


def _spread(pairs: Integers, signs: Floats, delays: Floats, sensors: int) -> tuple[Floats, Floats]:
    """From pairs, the surest first, to sensors. In each linked part, the majority is taken to be right."""
    own_signs, own_delays, parts = np.ones(sensors), np.zeros(sensors), np.arange(sensors)
    for (first, second), sign, delay in zip(pairs, signs, delays, strict=True):
        if not (joined := parts == parts[second])[first]:
            own_signs[joined] *= sign * own_signs[first] * own_signs[second]
            own_delays[joined] += delay + own_delays[first] - own_delays[second]
            parts[joined] = parts[first]
    for part in np.unique(parts):
        inside = parts == part
        own_signs[inside] *= -1 if own_signs[inside].sum() < 0 else 1
        own_delays[inside] -= np.quantile(own_delays[inside], 0.5, method="lower")
    return own_signs, own_delays
