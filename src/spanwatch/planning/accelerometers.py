"""The plan of a monitoring system: what a layout of accelerometers would detect, and the best one of a given size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from spanwatch.errors import ModelError, SettingError, check_range
from spanwatch.planning.candidates import with_candidates, with_limits
from spanwatch.planning.detection import Coverage, smallest_losses
from spanwatch.planning.effects import MOST_EFFECTS
from spanwatch.planning.objectives import Aim, objective_for
from spanwatch.planning.plan import Plan
from spanwatch.planning.search import choose
from spanwatch.record import Floats
from spanwatch.structure.model import Structure
from spanwatch.updating.causes import Cause, Causes
from spanwatch.updating.forward_model import STATED, Errors, ForwardModel, Observed, Spread, Tangent
from spanwatch.updating.hypotheses import Hypothesis
from spanwatch.updating.identifiability import Identifiability
from spanwatch.updating.linearise import Linearised, Problem
from spanwatch.vibration.model.drawn import DrawnModel
from spanwatch.vibration.model.estimator import PRIOR

# Standard deviations in one record: of a frequency, of a shape's entry beside its usual size, and of a common shift.
_FREQUENCY, _ENTRY, _SHIFT = 0.003, 0.1, 0.005
_FREE = 0.3  # that of a shape's scale, and of a sensor's gain
_FELT = 0.01  # of the best-felt mode's mean square
_SURE = 0.99


def plan_sensors(
    structure: Structure,
    sensors: int | None = None,
    *,
    modes: int = 12,
    candidates: Mapping[str, Any] | None = None,
    minimise: Aim = "variance",
) -> Plan:
    """Say what a layout of accelerometers would detect in one record, and choose their places.

    Parameters
    ----------
    structure : Structure
        A model with densities. Its gauges of displacement are the present accelerometers.
    sensors : int, optional
        How many to choose.
    modes : int, optional
        How many modes the records will show. They are the lowest that move the sensors.
    candidates : mapping, optional
        Keys of the model's `[candidates]`, in place of its own. By default a sensor may stand at any node, and
        reads as the present ones do, or else vertically.
    minimise : {"variance", "worst"}, optional
        The summed variance of the losses, or the worst member's detectable loss.

    Returns
    -------
    Plan
        What the present layout and the planned one detect.

    Examples
    --------
    >>> from spanwatch.examples.building import building
    >>> len(plan_sensors(building(), sensors=3).planned.structure.gauges)
    3
    """
    check_range("number of `modes=`", modes, 2, 40)
    objective = objective_for(minimise, len(structure.suspect_names))
    given = with_limits(structure, candidates)
    present = _with_accelerometers(given)
    now = ModalCoverage.of(present, modes) if present.gauges else None
    note = (
        f"It assumes that each record shows the lowest {modes} modes, with frequencies that scatter by "
        f"{_FREQUENCY:.1%} and shapes by {_ENTRY:.0%}. Ten minutes of traffic on a road bridge give about that."
    )
    if sensors is None:
        if not now:
            raise ModelError("the model has no accelerometer yet. Say how many to choose with `sensors=`.")
        return Plan(now, None, (note,))
    ways: set[str] = {gauge.measures for gauge in present.gauges.values()} or {f"u{structure.up}"}
    limited = with_limits(present, {"measures": given.candidates.measures or sorted(ways)})
    offered = _with_accelerometers(with_candidates(limited, more_gauges=True, more_cases=False))
    names = list(offered.gauges)
    if not names:
        raise SettingError("an accelerometer reads along ux, uy or uz. Give those as `measures=`.")
    kept = [index for index, name in enumerate(names, 1) if name in given.candidates.keep]
    if not max(2, len(kept)) <= sensors <= len(names):
        raise SettingError(
            f"{sensors} sensors were asked for. With these candidates, ask for {max(2, len(kept))} to {len(names)}, "
            "or list more `nodes` or `measures` under [candidates]."
        )
    foreseen = _Foreseen(offered, modes)
    effects = np.dstack([objective.spread * foreseen.by_suspect, foreseen.nuisances])
    # The frequencies are the first gauge, which every layout has.
    read = choose(effects, objective, len(effects), 1 + sensors, [0, *kept])[1]
    planned = present.model_copy(update={"gauges": {names[at - 1]: offered.gauges[names[at - 1]] for at in read[1:]}})
    return Plan(now, ModalCoverage.of(planned, modes), (note,))


@dataclass(frozen=True, repr=False)
class ModalCoverage(Coverage):
    band: tuple[float, float]  # of the modes, in Hz

    @classmethod
    def of(cls, structure: Structure, modes: int) -> Self:
        model = _Foreseen(structure, modes)
        none, causes = np.zeros(model.quantities), model.causes(has_reference=False)
        problem = Problem(model, Causes(causes, len(none), model.determinacy, PRIOR), Observed(model.at(none).readings))
        foreseen = Hypothesis(Linearised.at(problem, none, none), {})
        return cls(structure, smallest_losses(foreseen, _SURE), Identifiability.of(foreseen), model.band)

    @property
    def size(self) -> str:
        return f"{len(self.structure.gauges)} accelerometer(s), at {self.band[0]:.3g} to {self.band[1]:.3g} Hz,"


class _Foreseen(ForwardModel):
    """Changes of the drawn modes, over their usual scatter. Arrays begin with modes × (1 + sensors)."""

    def __init__(self, structure: Structure, modes: int) -> None:
        if modes * len(structure.gauges) * len(structure.elements) > MOST_EFFECTS:
            raise ModelError(f"{len(structure.gauges)} places are too many candidates. List fewer `nodes`.")
        drawn, self.suspects = DrawnModel.of(structure, 0), structure.suspect_names
        found = drawn.vibrating.solve(np.zeros(drawn.spread.shape[0]))
        sizes = np.mean(found.felt**2, axis=1)
        felt = np.flatnonzero(sizes > _FELT * sizes.max())[:modes]
        if not len(felt):
            raise ModelError("no accelerometer can move in the model. Check each gauge's node, and what it `measures`.")
        self.shape, self._causes = (len(felt), 1 + len(structure.gauges)), drawn.causes[: len(self.suspects)]
        scatter = np.full(self.shape, _FREQUENCY)
        scatter[:, 1:] = _ENTRY * np.sqrt(sizes[felt, None])
        self._shapes = np.pad(found.felt[felt], ((0, 0), (1, 0))) / scatter
        slopes = found.sensitivity(felt).reshape(scatter.size, -1) @ drawn.by_suspect
        self.by_suspect: Floats = slopes.reshape(*self.shape, -1) / scatter[..., None]
        scales = _FREE * self._shapes[..., None] * np.eye(len(felt))[:, None]
        self.nuisances = np.dstack([_SHIFT * (np.arange(self.shape[1]) == 0) / scatter, scales])
        self.band = float(found.frequencies[felt[0]]), float(found.frequencies[felt[-1]])
        self.determinacy = found.determinacy(felt, drawn.by_suspect)

    @property
    def quantities(self) -> int:
        return len(self.suspects)

    def at(self, state: Floats) -> Tangent:
        slopes = self.by_suspect.reshape(-1, len(state))
        return Tangent(slopes @ state, slopes)

    def causes(self, has_reference: bool) -> list[Cause]:
        return [replace(cause, quantities=np.array([cause.suspect])) for cause in self._causes]

    def spreads(self, has_reference: bool, widespread: float) -> Sequence[Spread]:
        return ()

    def errors(self, tangent: Tangent, observed: Observed) -> list[Errors]:
        shared = np.dstack([self.nuisances, _FREE * self._shapes[..., None] * np.eye(self.shape[1])])
        return [Errors(STATED, np.ones(self._shapes.size)), Errors(STATED, shared.reshape(self._shapes.size, -1))]


def _with_accelerometers(structure: Structure) -> Structure:
    gauges = {name: gauge for name, gauge in structure.gauges.items() if gauge.kind == "displacement"}
    return structure.model_copy(update={"gauges": gauges})
