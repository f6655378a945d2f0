"""From the readings on each plateau to those of each load case, with the reasons to doubt them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import RecordError, SettingError, listing
from spanwatch.loadtest.logger.repeats import NOTABLE, mean_of, row_of
from spanwatch.loadtest.logger.results import LoggedTest, Plateau, Span, spans_text
from spanwatch.record import Floats, Mask, name_key


@dataclass(frozen=True, eq=False)
class PlateauTable:
    """Arrays are plateaus × gauges, and loads are by plateau."""

    cases: list[str | None]
    spans: list[Span]
    gauges: list[str]
    values: Floats
    noise: Floats
    shifts: Floats  # of the zero, from before the load to after it
    moves: Floats  # during the hold
    scatter: Floats  # the noise of one hold's mean, without any doubt about the zero
    loads: Floats
    load_noise: Floats

    def logged(
        self, nominal: float | Mapping[str, float] | None, unloaded: Sequence[Span], notes: Sequence[str]
    ) -> LoggedTest:
        scaled = self if nominal is None else self._scaled(nominal)
        plateaus = tuple(map(scaled._plateau, range(len(self.cases))))
        readings = {case: scaled._mean(case) for case in dict.fromkeys(self.cases) if case}
        warnings = (*self._faults(), *self._lone_steps(), *scaled._disagreements())
        if still := self._where(~(np.abs(self.values) > 4 * np.abs(self.noise)).any(axis=0) & self._taken.any(axis=0)):
            notes = [*notes, f"No response to the load shows in {still}. Leave out a gauge that has failed."]
        return LoggedTest(readings, plateaus, tuple(unloaded), warnings, tuple(notes))

    @property
    def _taken(self) -> Mask:
        return np.isfinite(self.values)

    def _scaled(self, nominal: float | Mapping[str, float]) -> Self:
        by_case = nominal if isinstance(nominal, Mapping) else dict.fromkeys(filter(None, self.cases), nominal)
        by_key = {name_key(case): load for case, load in by_case.items()}
        ratios = np.ones(len(self.cases))
        for row, case in enumerate(self.cases):
            if case is None:
                continue
            if (load := by_key.get(name_key(case))) is None:
                raise SettingError(f"the case '{case}' has no nominal load. Give one for every case, or one for all.")
            if not (0 < load * self.loads[row] < np.inf):
                raise RecordError(
                    f"the load reads {self.loads[row]:.4g} at {spans_text([self.spans[row]])}, which cannot be scaled "
                    f"to {load:g}. Give the nominal load in the load channel's unit and sign."
                )
            ratios[row] = load / self.loads[row]
        unsure = np.divide(self.load_noise, self.loads, out=0 * ratios, where=ratios != 1)
        noise = np.hypot(self.noise, self.values * unsure[:, None])
        return replace(self, values=self.values * ratios[:, None], noise=noise * ratios[:, None])

    def _plateau(self, row: int) -> Plateau:
        readings, noise = (
            dict(zip(self.gauges, cells.tolist(), strict=True)) for cells in (self.values[row], abs(self.noise[row]))
        )
        load = None if np.isnan(self.loads[row]) else float(self.loads[row])
        return Plateau(self.cases[row], self.spans[row], load, readings, noise)

    def _mean(self, case: str) -> dict[str, float]:
        rows = self._rows_of(case)
        return row_of(self.gauges, *mean_of(self.values[rows], self.noise[rows]))

    def _rows_of(self, case: str) -> Mask:
        return np.array([name == case for name in self.cases])

    def _notable(self, changes: Floats) -> Mask:
        largest = np.fmax.reduce(np.abs(self.values))
        return np.asarray(np.abs(changes) > np.maximum(NOTABLE * largest, 8 * np.abs(self.scatter)))

    def _where(self, gauges: ArrayLike) -> str:
        return listing(self.gauges[column] for column in np.flatnonzero(gauges))

    def _faults(self) -> Iterator[str]:
        faults = {
            "No reading was taken from {} at {}: the channel is empty or stuck there, or at the zero.": ~self._taken,
            "The zero of {} shifted by over a tenth of the largest reading around {}. "
            "If that is permanent set, choose `zero=` before or after.": self._notable(self.shifts),
            "The reading of {} moved by over a tenth of the largest during {}. "
            "Check that the load stood still, and the gauge was free.": self._notable(self.moves),
        }
        used = np.array([case is not None for case in self.cases])
        for message, found in faults.items():
            if (cells := found & used[:, None]).any():
                spans = (self.spans[row] for row in np.flatnonzero(cells.any(axis=1)))
                yield message.format(self._where(cells.any(axis=0)), spans_text(spans))

    def _lone_steps(self) -> Iterator[str]:
        """Without a load channel, a gauge that is knocked or blocked for a while makes a plateau of its own."""
        steps = np.diff(self.values, axis=0, prepend=0)
        large = np.abs(self.values) > 10 * np.abs(self.noise)
        still = large & (np.abs(steps) < 0.01 * np.abs(self.values))
        lone = (still.sum(axis=1) >= 2) & ((large & ~still).sum(axis=1) == 1) & self._notable(steps).any(axis=1)
        for row in np.flatnonzero(lone & np.isnan(self.loads)):
            if self.cases[row]:
                yield (
                    f"Only {self._where(large[row] & ~still[row])} sets {spans_text([self.spans[row]])} apart from the "
                    "plateau before. Check that the gauge was not disturbed."
                )

    def _disagreements(self) -> Iterator[str]:
        for case in filter(None, dict.fromkeys(self.cases)):
            rows = self._rows_of(case)
            ranges = np.fmax.reduce(self.values[rows]) - np.fmin.reduce(self.values[rows])
            if gauges := self._where(self._notable(ranges)[rows].all(axis=0)):
                yield f"The repeats of '{case}' disagree at {gauges}. Check that they had the same load."
