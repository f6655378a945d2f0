"""Environmental and operational variability: regression on measured conditions, and PCA of the rest.

The principal components are the patterns in which weather and traffic move all the ARX filters together.
At one sensor, a cold morning looks much like a stiffer member. But it moves every sensor by one
common amount, which all of them together pin down. What is left at a few sensors is damage.
"""

from collections.abc import Sequence

import numpy as np

from spanwatch.record import Floats, Mask
from spanwatch.vibration.baseline.training_set import ENOUGH_RECORDS, TrainingSet
from spanwatch.vibration.detection.arx import Refit
from spanwatch.vibration.detection.sensor_groups import SensorGroups

_MOST_PATTERNS = 12
RECORDS_PER_TERM = 4
_ABOVE_CHANCE = 2.0  # times the median variance
_FEWEST_SHARING = 2.2  # records, counted by their weight in a pattern
_REWEIGHTINGS = 5


class EnvironmentalVariability:
    """Learned from the blocks that are not `held_out`.

    Measured conditions predict some patterns. The ARX models may take any amount of the
    others, so it falls to the AR models to notice a change that is everywhere.
    """

    def __init__(self, groups: Sequence[SensorGroups], healthy: TrainingSet, held_out: Mask) -> None:
        used = healthy.where(~held_out)
        self._groups, self._models = groups, [group.arx_models(held_out) for group in groups]
        self._linked = np.concatenate([np.full(len(group.coefficients), group.linked) for group in groups])
        moves = [
            group.healthy_filters[:, ~held_out] - models.pooled.filters[:, None]
            for group, models in zip(groups, self._models, strict=True)
        ]
        conditions = np.array([block.conditions for block in used.blocks])
        self._centre = conditions.mean(axis=0)
        self._scale = np.where(np.ptp(conditions, axis=0) > 0, conditions.std(axis=0), np.inf)
        self._terms = min(2 * conditions.shape[1], used.records // RECORDS_PER_TERM)
        design = np.array([self._design(row) for row in conditions])
        fitted = np.linalg.pinv(design, rtol=1e-2)
        unexplained = np.eye(len(design)) - design @ fitted

        patterns = np.empty((0, len(design)))
        if used.records >= ENOUGH_RECORDS - 1 and any(group.linked for group in groups):
            # Short blocks stray further by chance, and must not pass for patterns.
            rest = np.sqrt([block.segments for block in used.blocks])[:, None] * unexplained
            linked = (
                r.likeness(rest @ move) for g, r, move in zip(groups, self._models, moves, strict=True) if g.linked
            )
            variances, mixtures = np.linalg.eigh(sum(linked, start=np.zeros(1)))
            # What only a record or two share may be damage or a bad sensor, and is not to be forgiven.
            common = np.sum(mixtures**4, axis=0) < 1 / max(_FEWEST_SHARING, used.records / 16)
            strong = mixtures.T[common & (variances > _ABOVE_CHANCE * np.median(variances))]
            patterns = strong[::-1][: min(_MOST_PATTERNS, used.records // 3)] @ rest
        self._shared = [
            np.vstack([fitted, patterns if group.linked else 0 * patterns]) @ move
            for group, move in zip(groups, moves, strict=True)
        ]

    def change(self, refits: Sequence[Refit], conditions: Floats, with_patterns: bool = True) -> Floats:
        """Per regression, once the patterns of variation have taken what they can."""
        parts = zip(self._models, refits, self._shared, strict=True)
        forms = np.concatenate([models.change(refit, shared) for models, refit, shared in parts])
        known, amounts = 1 + self._terms, np.zeros(forms.shape[1])
        amounts[:known] = 1, *self._design(conditions)
        change = np.maximum(forms @ amounts @ amounts, 0)
        for _ in range(_REWEIGHTINGS if with_patterns and len(amounts) > known else 0):  # Damage must not pull.
            total = np.tensordot(1 / (change + np.quantile(change[self._linked], 0.25) + 1e-9), forms, axes=1)
            amounts[known:] = np.linalg.lstsq(total[known:, known:], -total[known:, :known] @ amounts[:known])[0]
            change = np.maximum(forms @ amounts @ amounts, 0)
        return change

    def _design(self, conditions: Floats) -> Floats:
        """The conditions and, where there are records enough, their squares. Each has a mean of zero."""
        standard = (conditions - self._centre) / self._scale
        return np.concatenate([standard, (standard**2 - 1) * np.isfinite(self._scale)])[: self._terms]
