"""How far records' modes lie from the baseline's, in units of the baseline's scatter."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from spanwatch.modal.results import IdentifiedModes
from spanwatch.record import Floats, Integers, Mask
from spanwatch.vibration.baseline.modes import BaselineModes
from spanwatch.vibration.baseline.training_set import folds
from spanwatch.vibration.detection.modal_scatter import ModalSamples, ModalScatter, robust, unit, whitened
from spanwatch.vibration.detection.shift_test import ShiftTest

_ANY_GAIN = 0.3  # A record's gains have been fitted already, so they must be free.
_PATTERN = 2.0  # the least variance of one that is kept
_CLEAR = 1.1  # times the largest variance that noise alone would give a pattern
_UNTESTED, _UNTESTED_RECORDS = 4.0, 2  # the variance of scores that is assumed, and how many records that is worth
_MEANS_ERROR = 1.5  # over the number of records: a robust mean's share of their variance
OFTEN = 0.2  # of the records. A sensor that is missing so often is left out of them all.


@dataclass(frozen=True, eq=False)
class Change:
    """Of one record, or the mean of several. Its arrays are modes × (the frequency, and then each sensor)."""

    values: Floats  # whitened, beyond the common shift that the conditions explain
    weights: Floats  # how many usual records each is worth. It is zero for a mode that was not found.
    shift_deviation: float  # of the common shift that they do not
    missing: tuple[int, ...] = ()  # sensors
    records: int = 1

    @classmethod
    def mean_of(cls, changes: Sequence[Self]) -> Self | None:
        """A mode that one record has taken for another counts little."""
        counts = Counter(sensor for each in changes for sensor in each.missing)
        missing = tuple(sorted(sensor for sensor, count in counts.items() if count >= OFTEN * len(changes)))
        if len(kept := [each for each in changes if set(each.missing) <= set(missing)] or changes[-1:]) < 2:
            return next(iter(kept), None)
        values, stated = np.array([each.values for each in kept]), np.array([each.weights for each in kept])
        weights = stated
        for _ in range(4):
            mean = np.sum(weights * values, axis=0) / (weights.sum(axis=0) + 1e-300)
            weights = np.minimum(stated, robust(values - mean, stated[..., :2]) ** 2)
        deviation = float(np.median([each.shift_deviation for each in kept]))
        return cls(mean, weights.sum(axis=0), deviation, missing, sum(each.records for each in kept))

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"values": self.values.round(3).tolist(), "weights": self.weights[:, :2].round(3).tolist()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        values = np.array(stored["values"])
        weights = np.repeat(stored["weights"], [1, values.shape[1] - 1], axis=1)
        return cls(values, weights, stored["shift_deviation"], tuple(stored["missing"]), stored["records"])


class Scatter:
    """Of healthy records' modes. Rows of `nuisances` are errors that a record's modes share."""

    def __init__(self, healthy: ModalSamples) -> None:
        self._learned = learned = ModalScatter.learn(healthy, np.empty((0, healthy.shapes.shape[-1])))
        self.shapes, self.whiteners, self.shift = learned.reference.shapes, learned.whiteners, learned.harmless[0]
        self.shifts, values, weights = self.changes(healthy)
        levelled = (values * robust(values, weights)).reshape(len(values), -1)
        _, sizes, patterns = np.linalg.svd(levelled / np.sqrt(len(values)), full_matrices=False)
        patterns = (np.sqrt((sizes**2 - 1).clip(0))[:, None] * patterns)[sizes**2 > _PATTERN]
        self.nuisances = np.vstack([_ANY_GAIN * learned.harmless[1:].reshape(-1, self.shift.size), patterns])
        # Patterns beyond what noise alone would give (Marchenko and Pastur) may be weather, which lasts.
        weather = sizes**2 > _CLEAR * (1 + np.sqrt(levelled.shape[1] / len(values))) ** 2
        self.lasting = np.append(np.ones(len(learned.harmless) - 1), weather[: len(patterns)])

    def changes(self, samples: ModalSamples) -> tuple[Floats, Floats, Floats]:
        """As `Reference.residuals` gives them, but whitened."""
        shifts, residuals, weights = self._learned.reference.residuals(samples)
        return shifts, whitened(self.whiteners, residuals), weights

    def as_measured(self, change: Floats) -> Floats:
        """What `changes` would make of a record whose log frequencies and unit shapes had changed so."""
        usual = self._learned.reference
        modes = usual.log_frequencies + change[:, 0], unit(usual.shapes + change[:, 1:]), usual.stated
        shifts, values, _ = self.changes(ModalSamples(*(each[None] for each in modes)))
        return np.asarray(values[0] + shifts[0] * self.shift)

    @cached_property
    def whitening(self) -> Floats:
        """For each mode, the matrix that takes any change of its frequency and unit shape to a whitened one."""
        along = np.pad(self.shapes, ((0, 0), (1, 0)))
        return np.asarray(self.whiteners @ (np.eye(along.shape[1]) - along[:, :, None] * along[:, None]))

    def scores(self, samples: ModalSamples, effects: Floats) -> Floats:
        """records × columns of `effects`: the size of each that fits best, in its standard deviations."""
        _, values, weights = self.changes(samples)
        columns = (self.whitening @ effects).reshape(self.shift.size, -1)
        shared = np.vstack([self.shift.ravel(), self.nuisances]).T
        found = []
        for white, factors in zip(values, robust(values, weights).reshape(len(values), -1, 1), strict=True):
            scaled, errors = factors * columns, factors * shared
            left = scaled - errors @ np.linalg.solve(np.eye(errors.shape[1]) + errors.T @ errors, errors.T @ scaled)
            found.append((factors[:, 0] * white.ravel()) @ left / np.sqrt(np.sum(scaled * left, axis=0) + 1e-30))
        return np.array(found)


class Changes:
    """Of these tracks, at these sensors."""

    def __init__(self, modes: BaselineModes, tracks: Integers, sensors: Sequence[int]) -> None:
        self._tracks, self._sensors, self._origins = tracks, list(sensors), modes.origins
        amplitudes = np.broadcast_to(np.median(modes.amplitudes, axis=0), modes.amplitudes.shape)
        self.units: Floats = amplitudes[0, self._sensors]
        self._healthy = replace(modes, amplitudes=amplitudes).samples(sensors).where(np.s_[:], tracks)
        self.scatter = Scatter(self._healthy)
        self._shifts = ShiftTest(self.scatter.shifts, modes.conditions, len(np.unique(modes.origins)))

    def of(self, modes: IdentifiedModes, faulty: Mask, conditions: Floats) -> Change | None:
        """None if it shows too few of them. A sensor that is `faulty` or has no entry stands as in the baseline."""
        rows, own = np.nonzero(self._tracks[:, None] + 1 == modes.tracks)
        shapes = modes.shapes[own][:, self._sensors] / self.units
        missing = faulty[self._sensors] | np.isnan(shapes).any(axis=0)
        if len(rows) < 2 or missing.all():
            return None
        usual = self.scatter.shapes[rows]
        scales = np.sum((shapes * usual)[:, ~missing], axis=1) / np.sum(usual[:, ~missing] ** 2, axis=1)
        table = np.full((1, len(self._tracks), 3 + len(self._sensors)), np.nan)
        table[0, rows] = np.column_stack(
            [
                np.log(modes.frequencies[own]),
                (modes.frequency_sd / modes.frequencies)[own] ** 2,
                modes.shape_scatter[own] ** 2,
                unit(np.where(missing, usual, shapes / scales[:, None])),
            ]
        )
        shifts, values, weights = self.scatter.changes(ModalSamples(table[..., 0], table[..., 3:], table[..., 1:3]))
        values = values[0] + (shifts[0] - self._shifts.expected(conditions)) * self.scatter.shift
        by_entry = np.repeat(weights[0], [1, len(self._sensors)], axis=1)
        return Change(values, by_entry, self._shifts.deviation(0, conditions), tuple(np.flatnonzero(missing).tolist()))

    def held_out(self, effects: Floats) -> Floats:
        """The variance of a healthy record's scores, and the share of it that more records do not average out.

        That share is the error of the baseline's mean, and what each of its records has in common with the next.
        """
        shown = np.isfinite(self._healthy.log_frequencies)
        scores: list[Floats] = [np.empty((0, effects.shape[-1]))]
        for held in folds(self._origins):
            if (known := shown[~held].any(axis=0)).sum() > 1:
                scatter = Scatter(self._healthy.where(~held, known))
                scores.append(scatter.scores(self._healthy.where(held, known), effects[known]))
        every, records = np.concatenate(scores), len(np.unique(self._origins))
        variance = (records * np.mean(every**2) if len(every) else 0.0) + _UNTESTED_RECORDS * _UNTESTED
        alike = (
            np.mean(every[1:] * every[:-1], axis=1) / (np.mean(every**2) + 1e-300) if len(every) > 2 else np.zeros(1)
        )
        lasting = max(alike.mean() - alike.std() / np.sqrt(len(alike)), 0) + _MEANS_ERROR / records
        return np.array([max(1, variance / (records * bool(len(every)) + _UNTESTED_RECORDS)), min(lasting, 1)])
