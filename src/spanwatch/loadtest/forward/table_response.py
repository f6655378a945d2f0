"""The response of the user's own model, as far as a table of its scenarios shows it."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from spanwatch.errors import RecordError, SettingError, listing, suggestion
from spanwatch.loadtest.forward.response import Instrument, Response
from spanwatch.loadtest.forward.scenarios import ScenarioTable
from spanwatch.loadtest.forward.surrogate import Surrogate, combines
from spanwatch.record import Floats, name_key
from spanwatch.structure.parts import Uncertainty
from spanwatch.updating.forward_model import STATED, Errors, Observed, Tangent

_REACH = 0.05  # A loss this far past a member's largest in the table is still trusted.
_USUAL_LOSS = 0.3
_UNSEEN = 2.0  # Rows of single losses show only errors of interpolation, and those of interaction are larger.
_TRIAL_STATES = 40
# It lies between two of the nuggets tried, since processors round a power of ten either way.
_ROUGH = 3e-6  # A solver's own results, even to four digits, need a smaller nugget.
_STRAY = 25.0  # times the squared error of nine rows in ten


class TableResponse(Response):
    """Its elements are the members, and last the rest of the structure. Stiffening all alike scales the readings."""

    def __init__(
        self,
        table: ScenarioTable,
        uncertainty: Uncertainty,
        absolute: Mapping[str, float],
        tuned: tuple[float, float] | None = None,
    ) -> None:
        """`absolute` is the noise of gauges that have their own. `tuned` holds the surrogate's parameters."""
        own = {name_key(name): noise for name, noise in absolute.items()}
        for name, noise in absolute.items():
            if name_key(name) not in map(name_key, table.gauges):
                raise SettingError(f"the table has no gauge '{name}'. {suggestion(name, table.gauges)}")
            if not 0 <= noise < np.inf:
                raise SettingError(f"the noise of gauge {name} is {noise}. Give a standard deviation.")
        # A table does not say what a gauge measures, so each is of its own kind.
        gauges = {
            name: Instrument(f"gauge {name}", uncertainty.relative, own.get(name_key(name), uncertainty.absolute))
            for name in table.gauges
        }
        super().__init__(table.members, table.cases, gauges, uncertainty)
        self.check_size()
        readings = table.readings.reshape(len(table.losses), -1)
        self.table, self.known = table, np.isfinite(readings[0])
        if not np.ptp(readings[:, self.known], axis=0).any():
            raise RecordError("every scenario has the same readings. Check that the solver applied the losses.")
        self.incidence = np.eye(len(self.suspects), len(self.suspects) + 1)
        known = table.losses, np.nan_to_num(readings)
        self.surrogate = Surrogate(*known, *tuned) if tuned else Surrogate.fit(*known)
        self._largest, self._combines = table.losses.max(axis=0), combines(table.losses)
        if not tuned and self.surrogate.nugget >= _ROUGH:
            self._check_for_stray()

    def _check_for_stray(self) -> None:
        """One wrong row roughens the whole fit, and its error dwarfs the others'."""
        spread = self.surrogate.variances
        sizes = np.mean(self.surrogate.errors[:, spread > 0] ** 2 / spread[spread > 0], axis=1)
        if sizes.max() > _STRAY * np.quantile(sizes, 0.9):
            named = zip(self.suspects, self.table.losses[sizes.argmax()], strict=True)
            losses = listing((f"{name} = {loss:g}" for name, loss in named if loss), 4) or "no loss"
            raise RecordError(
                f"the scenario with {losses} does not fit the others. Check its losses and units, or delete it."
            )
        if self.surrogate.nugget >= 1:
            raise RecordError(
                "its readings hardly follow its losses. Check that no rows are shifted, and that a loss of 0.2 "
                "means 20% lost, not 20% left."
            )

    @property
    def structural(self) -> int:
        return self.elements

    @property
    def energies(self) -> Floats:
        """A table does not hold them, so members that move no reading count for none, and the others alike."""
        moves = np.abs(self.undamaged.sensitivity[:, : self.elements]).T / (self.largest_of_kind + 1e-300)
        return np.asarray(moves.max(axis=1) > 1e-3, dtype=float)

    def solve(self, state: Floats) -> Tangent:
        stiffness = np.exp(state)
        rest, left = stiffness[-1], stiffness[:-1] / stiffness[-1]
        readings = self.surrogate.predict(1 - left[None])[0] / rest
        by_member = self.surrogate.slopes(1 - left) * -left / rest
        # Doubt without bound would let a far state explain any readings at all.
        doubt = self.surrogate.doubt(np.minimum(1 - left, (1 + self._largest) / 2)) / rest**2
        doubt *= 1 if self._combines else _UNSEEN**2
        interpolation = Errors(STATED, np.sqrt(doubt) * self.surrogate.scatter)
        return Tangent(readings, np.column_stack([by_member, -readings - by_member.sum(axis=1)]), [interpolation])

    def scenarios(self, losses: Floats) -> Floats:
        return self.surrogate.predict(losses)

    def caveats(self, losses: Floats | None = None) -> list[str]:
        caveats = []
        if len(past := np.flatnonzero(self._largest + _REACH < (_USUAL_LOSS if losses is None else losses))):
            stops = listing((f"{self.suspects[index]} stops at {self._largest[index]:.0%}" for index in past), 4)
            caveats.append(
                f"The scenario table is too narrow ({stops}), and larger losses are extrapolated. Add scenarios "
                "that hold some."
            )
        if not self._combines and (losses is None or np.count_nonzero(losses) > 1):
            caveats.append(
                "The scenario table is too narrow to show how losses combine, which widens the intervals. Add "
                "scenarios that damage several members."
            )
        if self.coarseness > 1:
            remedy = "Check that each row's readings belong to its losses, and keep six digits. Or add scenarios."
            caveats.append(
                f"The scenario table is too small for gauges this good: between its rows it errs by "
                f"{self.coarseness:.2g} times their noise, which widens the intervals. "
                + (remedy if self.surrogate.nugget >= _ROUGH else "Add scenarios.")
            )
        return caveats

    @cached_property
    def coarseness(self) -> float:
        """The error of interpolation over the noise, as a root mean square, with two members damaged."""
        shape, rng = (_TRIAL_STATES, len(self.suspects)), np.random.default_rng(0)
        states = np.minimum(_USUAL_LOSS, self._largest) * (rng.random(shape).argsort(axis=1) < 2)
        noise = np.array([self.noise(self.undamaged, Observed(readings)) for readings in self.scenarios(states)])
        errors = np.outer(list(map(self.surrogate.doubt, states)), self.surrogate.variances)
        return float(np.sqrt(np.median(np.mean((errors / noise**2)[:, self.known], axis=1))))
