"""Detection thresholds for a stated false-alarm rate, from the scores of held-out undamaged blocks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from spanwatch.record import Floats

_ROOT = 0.25  # The fourth root makes a sum of squares nearly normal, however few its terms.
_MOST_BORROWED = 10  # Degrees of freedom that a test may borrow from its fellows.
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Expectation:
    """The change that each regression shows on a healthy record of any length.

    Part of it is chance, which shrinks as records grow. The rest is drift, which does not.
    """

    level: Floats  # change over chance in the held-out blocks
    typical_chance: Floats

    @classmethod
    def learn(cls, changes: Floats, chances: Floats) -> Self:
        """Both are blocks × regressions."""
        level = np.mean((changes / chances) ** _ROOT, axis=0) ** (1 / _ROOT) + _TINY
        return cls(level, np.median(chances, axis=0))

    def of(self, chance: Floats) -> Floats:
        drift = np.maximum(self.level - 1, 0) * np.maximum(chance, self.typical_chance)
        expected: Floats = np.minimum(self.level, 1) * chance + drift
        return expected


def excess(change: Floats, expected: Floats) -> Floats:
    """Near zero and nearly normal on healthy records."""
    return (change / expected) ** _ROOT - 1


@dataclass(frozen=True, eq=False)
class Limits:
    """Student's prediction limits for a family of like tests, with one false-alarm rate for them all."""

    upper: Floats
    spread: float  # the family's pooled standard deviation
    width: float  # how many of its own standard deviations each limit lies above its mean

    @classmethod
    def learn(cls, healthy: Floats, false_alarm_rate: float) -> Self:
        """`healthy` is blocks × tests."""
        blocks, tests = healthy.shape
        variance = healthy.var(axis=0, ddof=1) * (1 + 1 / blocks) + _TINY
        # A few blocks say little of one test's spread, so it leans on the others'. Adjacent pairs
        # share a sensor, which leaves about one test in three independent.
        own, borrowed = blocks - 1, min(_MOST_BORROWED, (blocks - 1) * (tests - 1) / 3)
        moderated = (own * variance + borrowed * variance.mean()) / (own + borrowed)
        width = -float(stdtrit(own + borrowed, false_alarm_rate / tests))
        return cls(healthy.mean(axis=0) + width * np.sqrt(moderated), float(np.sqrt(variance.mean())), width)

    def margin(self, values: Floats) -> Floats:
        """Pooled standard deviations beyond the limit. Far out, that ranks tests by the size of change."""
        return (values - self.upper) / self.spread
