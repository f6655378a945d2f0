"""No truck weighs what its ticket says, none stands on its mark, and no slab obeys the lever rule."""

from collections.abc import Iterator

import numpy as np

from spanwatch.loadtest.forward.variations import LANES, PLACES, SLAB_ACTION, TRUCK_WEIGHTS
from spanwatch.record import Floats
from spanwatch.structure.as_built.solver import Solution
from spanwatch.structure.assembly import Assembly
from spanwatch.structure.loading import Loading
from spanwatch.structure.trucks.truck import Vehicle
from spanwatch.updating.forward_model import Errors

WEIGHT, PLACE = 0.015, 0.12  # standard deviations: a share of the weight, and of the truck's yardstick
_MOVES = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])  # ahead and beside


class TruckErrors:
    """Each truck is moved by a standard deviation each way, since a peak under an axle has no slope to follow."""

    def __init__(self, assembly: Assembly) -> None:
        by_case = list(assembly.vehicles.values())
        self.vehicles = [vehicle for vehicles in by_case for vehicle in vehicles]
        self._cases, self._slots = np.reshape(
            [(case, slot) for case, vehicles in enumerate(by_case) for slot in range(len(vehicles))], (-1, 2)
        ).T
        self.trucks = list(dict.fromkeys(vehicle.truck for vehicle in self.vehicles))
        self.crossings = list(assembly.structure.crossings)
        moved = [each.loads(*PLACE * each.yardstick * move) for move in _MOVES for each in self.vehicles]
        moved += [each.loads(0, 0, slab=1) for each in self.vehicles]
        self._loading, self._count = Loading(assembly.dofs, moved), len(by_case)

    def errors(self, solution: Solution) -> list[Errors]:
        if not self.vehicles:
            return []
        every = solution.readings_under(self._loading).reshape(len(_MOVES) + 1, len(self.vehicles), -1)
        readings, by_slab = every[:-1], every[-1] - every[0]
        slopes, bends = (readings[1::2] - readings[2::2]) / 2, (readings[1::2] + readings[2::2]) / 2 - readings[0]
        own = np.stack([*slopes, *bends, WEIGHT / 2 * readings[0]], axis=-1)
        trucks = [self.trucks.index(each.truck) for each in self.vehicles]
        errors = [
            Errors(PLACES, self._summed(own, self._slots.tolist()), by_block=True),
            Errors(TRUCK_WEIGHTS, self._summed(WEIGHT * readings[0, ..., None], trucks)),
            Errors(SLAB_ACTION, self._summed(by_slab[..., None], [0] * len(trucks))),
        ]
        if self.crossings:  # A driver keeps to the wrong line, and a position is counted from the wrong place.
            runs = [self.crossings.index(each.crossing) if each.crossing else -1 for each in self.vehicles]
            errors.append(Errors(LANES, self._summed(np.stack(list(slopes), axis=-1), runs)))
        return errors

    def offsets(self, errors: Floats) -> Iterator[tuple[Vehicle, int, Floats]]:
        """Each vehicle, its case, and 2 × draws of its distances from its mark, from cases × errors × draws."""
        by_slot = errors.reshape(self._count, self._slots.max() + 1, -1, errors.shape[-1])
        for vehicle, case, slot in zip(self.vehicles, self._cases.tolist(), self._slots, strict=True):
            yield vehicle, case, PLACE * vehicle.yardstick * by_slot[case, slot, :2]

    def _summed(self, effects: Floats, groups: list[int]) -> Floats:
        """readings × (groups × errors), from vehicles × gauges × errors. A vehicle of group −1 is left out."""
        summed = np.zeros((self._count, max(groups) + 2, *effects.shape[1:]))
        np.add.at(summed, (self._cases, np.array(groups)), effects)
        return summed[:, :-1].swapaxes(1, 2).reshape(self._count * effects.shape[1], -1)
