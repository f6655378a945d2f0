"""The forward model of vibration: how each state changes the modes that are measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import scipy  # Its modules load on first use.

from spanwatch.modal.shapes import mac
from spanwatch.record import Floats, Integers
from spanwatch.structure.as_built.vibrating import Vibration
from spanwatch.updating.causes import Cause
from spanwatch.updating.forward_model import STATED, Errors, ForwardModel, Observed, Spread, Tangent
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.detection.modal_scatter import robust
from spanwatch.vibration.model.calibrated import CalibratedModel
from spanwatch.vibration.model.changes import Change, Changes

# The model's errors, as shares of the change that it predicts: in all modes alike, in each, and in a shape's pattern.
_ALL_MODES, _EACH_MODE, _PATTERN = 0.08, 0.12, 0.15
_SINCE = 0.002  # how much each suspect's stiffness drifts with no damage
_FELT = 0.02  # standard deviations of one record
_MOST_LEFT, _GROSS = 0.1, 10.0  # shares of the change's sum of squares, and of that of noise
_FEWEST_FITTING = 0.6  # of the modes
_RELATED = 0.05  # of a mode as built, in one that can be taken for it
_UNKNOWN = 1.0  # the deviation of a missing sensor's entry in a unit shape


@dataclass(frozen=True, eq=False)
class Seen(Observed):
    change: Change = field(kw_only=True)

    @classmethod
    def of(cls, change: Change) -> Self:
        return cls(np.where(change.weights > 0, change.values, np.nan).ravel(), change=change)


class ModalResponse(ForwardModel):
    """Its readings are whitened changes from the baseline, so most of the model's error cancels. Blocks are modes."""

    def __init__(self, model: CalibratedModel, changes: Changes, cache: Cache) -> None:
        self._model, self._changes, self._scatter = model, changes, changes.scatter
        self.suspects, self.shape = model.suspects, (len(model.pairs), 1 + len(model.sensors))
        self._frequencies = np.array([pair.measured for pair in model.pairs])
        as_built = self._tracked(np.zeros(self.quantities))
        self._as_built, slopes = self._modes(*as_built)[0], self._slopes(*as_built)
        by_suspect = np.stack(
            [slopes[..., each.quantities].sum(axis=-1) for each in model.causes[: len(self.suspects)]], -1
        )
        self._variance, self._lasting = cache.get("held out members", lambda: changes.held_out(by_suspect))
        self._effects = (self._scatter.whitening @ by_suspect).reshape(-1, len(self.suspects))
        self.undamaged = self._tangent(*as_built, slopes)  # It is solved already.

    @property
    def quantities(self) -> int:
        return int(self._model.vibrating.by_row.shape[1])

    def at(self, state: Floats) -> Tangent:
        found, own = self._tracked(state)
        return self._tangent(found, own, self._slopes(found, own))

    def readings(self, state: Floats) -> Floats:
        return self._readings(*self._tracked(state))

    def causes(self, has_reference: bool) -> Sequence[Cause]:
        return self._model.causes

    def spreads(self, has_reference: bool, widespread: float) -> Sequence[Spread]:
        return ()

    def errors(self, tangent: Tangent, observed: Observed) -> list[Errors]:
        """Each frequency and each shape follows Student's t, so one that fits badly counts little."""
        assert isinstance(observed, Seen)
        change, predicted, scatter = observed.change, tangent.readings.reshape(self.shape), self._scatter
        averaged = (1 - self._lasting) / (change.weights + 1e-30) + self._lasting
        variances = self._variance * averaged
        variances[:, 0] += (_EACH_MODE * predicted[:, 0]) ** 2
        variances[:, 1:] += _PATTERN**2 * np.mean(predicted[:, 1:] ** 2, axis=1, keepdims=True)
        kept = np.maximum(scatter.lasting, (1 - self._lasting) / change.records + self._lasting)
        common = [change.shift_deviation * scatter.shift.ravel(), _ALL_MODES * tangent.readings]
        shared = np.column_stack([*common, scatter.nuisances.T * kept**0.5, self._drifts])
        unknown = _UNKNOWN * scatter.whitening[..., 1:][..., list(change.missing)]
        by_mode = np.dstack([_EACH_MODE * predicted * (np.arange(self.shape[1]) > 0), unknown])

        every = np.hstack([shared, scipy.linalg.block_diag(*by_mode)])
        residual, precisions = (change.values - predicted).ravel(), 1 / variances.ravel()
        for _ in range(3):
            weighted = every.T * precisions
            left = residual - every @ np.linalg.solve(np.eye(len(weighted)) + weighted @ every, weighted @ residual)
            precisions = np.minimum(robust(left.reshape(self.shape), 1 / variances[:, :2]) ** 2, 1 / variances).ravel()
        within = Errors(STATED, by_mode.reshape(len(residual), -1), by_block=True)
        return [Errors(STATED, precisions**-0.5), within, Errors(STATED, shared)]

    def accounts_for(self, change: Change, readings: Floats) -> bool:
        """Whether they leave little of a gross change in most modes. Student's t alone would forgive any number."""
        factors = np.sqrt(change.weights.clip(max=1)).reshape(-1, 1)
        harmless = factors * np.vstack([self._scatter.shift.ravel(), self._scatter.nuisances[: self.shape[1] - 1]]).T
        both = factors * np.column_stack([change.values.ravel(), change.values.ravel() - readings])
        beyond = (both - harmless @ np.linalg.lstsq(harmless, both)[0]).reshape(*self.shape, 2)
        whole, left = np.mean(beyond[change.weights[:, 0] > 0] ** 2, axis=1).T
        return bool(np.mean(left < _MOST_LEFT * whole + _GROSS * self._variance) > _FEWEST_FITTING)

    @cached_property
    def _drifts(self) -> Floats:
        """readings × the main patterns of a drift in the suspects' stiffnesses."""
        patterns, sizes, _ = np.linalg.svd(_SINCE * self._effects, full_matrices=False)
        return np.asarray((patterns * sizes)[:, sizes > _FELT])

    def _tracked(self, state: Floats) -> tuple[Vibration, Integers]:
        """The modes, and which of them would be taken for each of the baseline's."""
        found = self._model.vibrating.solve(state)
        gaps = np.log(found.frequencies / self._frequencies[:, None])
        likeness = mac(self._scatter.shapes, found.felt / self._changes.units)
        scores = likeness * (found.shares[self._model.modes] ** 2 > _RELATED) - np.abs(gaps)
        return found, scipy.optimize.linear_sum_assignment(scores, maximize=True)[1]

    def _modes(self, found: Vibration, own: Integers) -> tuple[Floats, Floats]:
        """Each one's log frequency and unit shape, and the factors that made those shapes."""
        felt = found.felt[own] / self._changes.units
        lengths = np.copysign(np.linalg.norm(felt, axis=1), np.sum(felt * self._scatter.shapes, axis=1))[:, None]
        return np.column_stack([np.log(found.frequencies[own]), felt / lengths]), 1 / (lengths * self._changes.units)

    def _tangent(self, found: Vibration, own: Integers, slopes: Floats) -> Tangent:
        return Tangent(self._readings(found, own), (self._scatter.whitening @ slopes).reshape(-1, self.quantities))

    def _readings(self, found: Vibration, own: Integers) -> Floats:
        return self._scatter.as_measured(self._modes(found, own)[0] - self._as_built).ravel()

    def _slopes(self, found: Vibration, own: Integers) -> Floats:
        (modes, factors), slopes = self._modes(found, own), found.sensitivity(own)
        shapes, moves = modes[:, 1:], slopes[:, 1:] * factors[..., None]
        slopes[:, 1:] = moves - shapes[..., None] * (shapes[:, None] @ moves)
        return slopes
