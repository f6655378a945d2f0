"""Detection thresholds for a stated false-alarm rate, from the scores of held-out undamaged blocks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from spanwatch.record import Floats, Mask

_ROOT = 0.25  # The fourth root makes a sum of squares nearly normal, however few its terms.
_MOST_BORROWED = 10  # Degrees of freedom that a test may borrow from its fellows.
_NORMAL_MAD = 0.6745  # the median absolute deviation of a standard normal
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


def growth(excesses: Floats) -> Floats:
    """The change over the expected one, at this excess."""
    return (1 + excesses) ** (1 / _ROOT)


def oddities(healthy: Floats) -> Floats:
    """Of blocks × tests: each block's highest score. It comes from medians, so odd blocks cannot hide each other."""
    offsets = healthy - np.median(healthy, axis=0)
    spreads = np.maximum(np.median(np.abs(offsets), axis=0), np.median(np.abs(offsets))) / _NORMAL_MAD + 1e-9
    highest: Floats = (offsets / spreads).max(axis=1)
    return highest


@dataclass(frozen=True, eq=False)
class Limits:
    """Student's prediction limits for a family of like tests, with one false-alarm rate for them all."""

    centre: Floats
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
        centre = healthy.mean(axis=0)
        return cls(centre, centre + width * np.sqrt(moderated), float(np.sqrt(variance.mean())), width)

    @classmethod
    def alarms(cls, healthy: Floats, false_alarm_rate: float) -> Mask:
        """Whether each block passes the limits that the others give."""
        limits = (cls.learn(np.delete(healthy, index, axis=0), false_alarm_rate) for index in range(len(healthy)))
        return np.asarray((healthy > [each.upper for each in limits]).any(axis=1))

    def standardised(self, values: Floats) -> Floats:
        """In each test's own standard deviations."""
        return self.width * (values - self.centre) / (self.upper - self.centre)

    def margin(self, values: Floats) -> Floats:
        """Pooled standard deviations beyond the limit. Far out, that ranks tests by the size of change."""
        return (values - self.upper) / self.spread
