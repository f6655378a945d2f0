"""The forward model near one state, as a linear model: target = effects × amplitudes + normal errors."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from spanwatch.record import Floats, Mask
from spanwatch.updating.causes import Causes, to_amplitude
from spanwatch.updating.forward_model import STATED, Errors, Family, ForwardModel, Observed, Spread, Tangent
from spanwatch.updating.likelihood import Likelihood

_WITH_REFERENCE = 3.0


@dataclass(frozen=True, eq=False)
class Problem:
    model: ForwardModel
    causes: Causes
    today: Observed | None
    reference: Observed | None = None
    as_stated: bool = False  # whether no error may be larger than stated
    also: Likelihood | None = None  # from readings of another kind

    def widest(self, family: Family) -> float:
        """A reference shows a lasting error for what it is, so damage cannot hide in it."""
        if family.lasting and self.reference:
            return _WITH_REFERENCE * family.widest
        return family.widest if self.model.as_built and not self.as_stated else family.least

    def state_with(self, state: Floats, losses: Floats) -> Floats:
        damaged: Floats = state + np.log1p(-losses) @ self.causes.pattern.T
        return damaged


@dataclass(frozen=True, eq=False)
class Shared:
    """Errors that reach across blocks."""

    family: Family
    effects: Floats  # rows × independent errors
    spread: Spread | None = None  # if they are errors in the state


@dataclass(frozen=True, eq=False)
class Linearised:
    """Rows run over the blocks, within each over the reference and today's test, and then over the readings.

    A reading that was not taken has a row of zeros.
    """

    problem: Problem
    state: Floats  # of the undamaged structure
    losses: Floats  # by cause
    tangent: Tangent  # of the last test
    taken: Mask  # blocks × tests × readings
    target: Floats
    effects: Floats  # rows × causes
    within: dict[Family, Floats]  # the covariance within each block
    shared: list[Shared]

    @classmethod
    def at(cls, problem: Problem, state: Floats, losses: Floats) -> Self:
        model, causes, today = problem.model, problem.causes, problem.today
        states = (problem.reference, state), (today, problem.state_with(state, losses))
        tests = [(seen, model.at(at) if at.any() else model.undamaged) for seen, at in states if seen]
        rows = _Rows(model.shape, [seen for seen, _ in tests])
        tangent, last = tests[-1][1], len(tests) - 1

        within: dict[Family, Floats] = defaultdict(lambda: np.zeros(()))
        within[STATED] = rows.diagonal(~rows.taken)
        shared = []
        stated = [[*found.errors, *model.errors(found, seen)] for seen, found in tests]
        for alike in zip(*stated, strict=True):
            family, columns = alike[0].family, rows.of_errors(alike)
            if alike[0].effects.ndim == 1 or alike[0].by_block:
                within[family] = within[family] + rows.covariance(columns, alike[0].effects.ndim == 1)
            else:
                shared.append(Shared(family, columns))
        for spread in model.spreads(problem.reference is not None, float(losses @ causes.widespread)):
            if spread.family.lasting:
                moved = rows.joined([found.sensitivity @ spread.pattern for _, found in tests])
                shared.append(Shared(spread.family, moved, spread))
            elif today:
                shared.append(Shared(spread.family, rows.only(last, tangent.sensitivity @ spread.pattern), spread))

        slopes = -((1 - causes.determinacy * losses) ** 2) / (1 - losses)
        effects = rows.only(last, tangent.sensitivity @ causes.pattern * slopes)
        unexplained = rows.joined([seen.readings - found.readings + found.sensitivity @ state for seen, found in tests])
        target = unexplained + effects @ to_amplitude(losses, causes.determinacy)
        return cls(problem, state, losses, tangent, rows.taken, target, effects, dict(within), shared)

    @property
    def amplitudes(self) -> Floats:
        return to_amplitude(self.losses, self.problem.causes.determinacy)

    @property
    def residual(self) -> Floats:
        return self.target - self.effects @ self.amplitudes

    @cached_property
    def also(self) -> tuple[Floats, Floats]:
        """The residual and the effects of the other kind of readings, which are whitened already."""
        other = self.problem.also
        return other.near(self.problem.causes, self.losses) if other else (np.empty(0), self.effects[:0])

    @property
    def families(self) -> list[Family]:
        return list(dict.fromkeys([*self.within, *(errors.family for errors in self.shared)]))

    @property
    def scalable(self) -> list[Family]:
        return [family for family in self.families if family.least < self.problem.widest(family)]

    def of_last_test(self, rows: Floats) -> Floats:
        return rows.reshape(self.taken.shape)[:, -1].ravel()


class _Rows:
    """Puts the readings of one or two tests in the order of the rows."""

    def __init__(self, shape: tuple[int, int], tests: list[Observed]) -> None:
        self._shape, self._tests = shape, tests
        self.taken = np.stack([np.isfinite(seen.readings).reshape(shape) for seen in tests], axis=1)

    def joined(self, by_test: list[Floats]) -> Floats:
        more = by_test[0].shape[1:]
        rows = np.stack([each.reshape(*self._shape, *more) for each in by_test], axis=1)
        rows[~self.taken] = 0
        return rows.reshape(self.taken.size, *more)

    def only(self, test: int, columns: Floats) -> Floats:
        return self.joined([columns if each == test else np.zeros_like(columns) for each in range(len(self._tests))])

    def of_errors(self, by_test: tuple[Errors, ...]) -> Floats:
        """Tests share their lasting errors. Other errors are each test's own, and repeats average them."""
        effects = [errors.effects.reshape(len(errors.effects), -1) for errors in by_test]
        if by_test[0].family.lasting:
            return self.joined(effects)
        averaged = ((each.T / np.sqrt(seen.repeats)).T for each, seen in zip(effects, self._tests, strict=True))
        return np.hstack([self.only(test, each) for test, each in enumerate(averaged)])

    def covariance(self, columns: Floats, by_reading: bool) -> Floats:
        """Within each block, where each block or each of its readings has its own errors."""
        blocks = columns.reshape(len(self.taken), -1, columns.shape[1])
        covariance: Floats = blocks @ blocks.mT
        return covariance * np.tile(np.eye(self._shape[1]), (len(self._tests),) * 2) if by_reading else covariance

    def diagonal(self, variances: Mask) -> Floats:
        by_block = variances.reshape(len(variances), -1)
        diagonal: Floats = by_block[..., None] * np.eye(by_block.shape[1])
        return diagonal
