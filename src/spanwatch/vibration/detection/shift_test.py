"""Whether all frequencies have moved together by more than the baseline's weather explains."""

import math

import numpy as np
from scipy.special import stdtrit

from spanwatch.record import Floats
from spanwatch.vibration.detection.environment import RECORDS_PER_TERM

_UNSEEN_SHIFT = 0.01  # between runs, which one record cannot show. It fades as records are added.
_PRIOR_DOF = 8  # that this is worth


class ShiftTest:
    """Shifts are in log frequency. Those of healthy rows are regressed on their conditions."""

    def __init__(self, shifts: Floats, conditions: Floats, records: int) -> None:
        self._centre = conditions.mean(axis=0)
        design = np.column_stack([np.ones(len(shifts)), (conditions - self._centre)[:, : records // RECORDS_PER_TERM]])
        self._inverse, self._dof = np.linalg.pinv(design), len(design) - design.shape[1]
        self._trend = self._inverse @ shifts
        self._variance = np.sum((shifts - design @ self._trend) ** 2) / max(self._dof, 1) + _UNSEEN_SHIFT**2 / records

    def expected(self, conditions: Floats) -> float:
        return float(self._design(conditions) @ self._trend)

    def deviation(self, own_variance: float = 0.0, conditions: Floats | None = None) -> float:
        """Of a healthy record's shift from the expected one."""
        leverage = np.sum((self._design(self._centre if conditions is None else conditions) @ self._inverse) ** 2)
        return math.sqrt(self._variance * (1 + leverage) + own_variance)

    def width(self, rate: float) -> float:
        """The limit to either side, in standard deviations."""
        return -float(stdtrit(self._dof + _PRIOR_DOF, rate / 2))

    def _design(self, conditions: Floats) -> Floats:
        return np.append(1, conditions - self._centre)[: len(self._trend)]
