"""A simulated bridge as it was built, beside the model that its drawings give. It shares no code with spanwatch."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from truth_solver import UZ, Frame

RELATIVE_NOISE, STRAIN_NOISE, DEFLECTION_NOISE = 0.01, 1e-6, 2e-5
GAUGE_FACTOR_ERROR, WEIGHING_ERROR, OFF_THE_MARK = 0.01, 0.02, 0.2
DRIFT = 2.0  # By a test's last case, the standard deviation of a gauge's zero is this many times its absolute noise.
LONGEST_ELEMENT = CRACK_LENGTH = 0.6


class Damage(NamedTuple):
    loss: float
    extent: dict  # by member, the fractions of its length between which it has that loss
    accepted: tuple  # the suspects that count as finding it


UNDAMAGED = Damage(0.0, {}, ())


class Deflection(NamedTuple):
    node: int


class Strain(NamedTuple):
    member: str
    station: int  # the count of the member's elements before it
    height: float  # above the true neutral axis


class Placed(NamedTuple):
    """A truck on its mark, or a jack."""

    name: str  # Its weight is off by the same factor throughout a test.
    forces: Callable  # from how far it is off its mark, along and across, to (node, direction, force)


@dataclass
class TrueBridge:
    drawings: dict  # for Structure.from_dict
    other_loads: dict  # the tables that `other_cases` add to the drawings
    frame: Frame
    elements: dict  # by member of the drawings
    gauges: dict
    gauge_factors: np.ndarray
    cases: dict
    other_cases: dict  # for a reference that was loaded differently
    damageable: list
    girders: list  # each one's members, end to end
    metre: float = 1.0  # in the drawings' unit of length

    def model(self, other_cases=False):
        """The drawings as a dictionary for `Structure.from_dict`."""
        added = self.other_loads if other_cases else {}
        return self.drawings | {key: self.drawings.get(key, {}) | table for key, table in added.items()}

    def even_loss(self, loss, rng):
        member = str(rng.choice(self.damageable))
        return Damage(loss, {member: (0, 1)}, (member,))

    def crack(self, loss, rng, under_gauge=False):
        """Anywhere along a girder, perhaps across the joint of two members, or else under a strain gauge."""
        strains = [gauge for gauge in self.gauges.values() if isinstance(gauge, Strain)]
        gauge = strains[rng.integers(len(strains))]  # Every girder has as many.
        girder = next(girder for girder in self.girders if gauge.member in girder)
        joints = np.cumsum([0, *map(self._length, girder)])
        centre = rng.uniform(CRACK_LENGTH / 2, joints[-1] - CRACK_LENGTH / 2)
        if under_gauge:
            along = self._length(gauge.member) * gauge.station / len(self.elements[gauge.member])
            centre = joints[girder.index(gauge.member)] + along + rng.uniform(-0.4, 0.4) * CRACK_LENGTH
        edges = centre + np.array([-0.5, 0.5]) * CRACK_LENGTH
        extent = {member: tuple(np.interp(edges, joints[at : at + 2], [0, 1])) for at, member in enumerate(girder)}
        home = np.searchsorted(joints, centre) - 1
        cracked = {member: (start, end) for member, (start, end) in extent.items() if start < end}
        return Damage(loss, cracked, tuple(girder[max(0, home - 1) : home + 2]))

    def exact(self, damage=UNDAMAGED):
        """The readings of perfect gauges, under trucks of the stated weight that stand on their marks."""
        loads = self._loads(self.cases, lambda: (0, 0), defaultdict(lambda: 1))
        return self._named(self.cases, self._readings(loads, damage))

    def test(self, rng, damage=UNDAMAGED, other_cases=False):
        """One simulated test, by case and gauge, in the drawings' units."""
        cases, weights = (
            self.other_cases if other_cases else self.cases,
            defaultdict(lambda: rng.normal(1, WEIGHING_ERROR)),
        )
        loads = self._loads(cases, lambda: rng.uniform(-OFF_THE_MARK, OFF_THE_MARK, 2), weights)
        readings = self._readings(loads, damage) * self.gauge_factors
        absolute = np.where(self._is_strain, STRAIN_NOISE, DEFLECTION_NOISE)
        drift = np.outer(np.arange(1, len(cases) + 1) / len(cases), rng.normal(0, DRIFT * absolute))
        return self._named(cases, rng.normal(readings + drift, np.hypot(RELATIVE_NOISE * readings, absolute)))

    def _loads(self, cases, off_the_mark, weights):
        loads = np.zeros((len(self.frame.points), 6, len(cases)))
        for column, case in enumerate(cases.values()):
            for placed in case:
                for node, direction, force in placed.forces(off_the_mark()):
                    loads[node, direction, column] += weights[placed.name] * force
        return loads

    def _readings(self, loads, damage):
        factors = np.ones(len(self.frame.ends))
        for member, extent in damage.extent.items():
            pieces = self.elements[member]
            damaged_share = len(pieces) * np.diff(np.linspace(0, 1, len(pieces) + 1).clip(*extent))
            factors[pieces] = 1 / (1 + damaged_share * damage.loss / (1 - damage.loss))  # Flexibilities add.
        moves, forces = self.frame.solve(loads, factors)

        def read(gauge):
            if isinstance(gauge, Deflection):
                return moves[gauge.node, UZ]
            pieces, (start, end) = self.elements[gauge.member], damage.extent.get(gauge.member, (0, 0))
            strain = self.frame.strain(forces, pieces[gauge.station - 1], pieces[gauge.station], gauge.height)
            return strain / (1 - damage.loss * (start < gauge.station / len(pieces) < end))

        return np.column_stack([read(gauge) for gauge in self.gauges.values()])

    def _named(self, cases, readings):
        rows = (readings * np.where(self._is_strain, 1, self.metre)).tolist()
        return {case: dict(zip(self.gauges, row, strict=True)) for case, row in zip(cases, rows, strict=True)}

    def _length(self, member):
        points, ends, pieces = self.frame.points, self.frame.ends, self.elements[member]
        return np.linalg.norm(points[ends[pieces[-1]][1]] - points[ends[pieces[0]][0]])

    @property
    def _is_strain(self):
        return np.array([isinstance(gauge, Strain) for gauge in self.gauges.values()])


def pieces_of(length):
    """An even count, so that a member has a node at its middle."""
    return 2 * int(np.ceil(length / LONGEST_ELEMENT / 2))


def lever_rule(places, place):
    """(index, share) for the two places on either side. There are none beyond the ends."""
    if not places[0] <= place <= places[-1]:
        return []
    index = int(np.searchsorted(places[1:-1], place))
    share = (place - places[index]) / (places[index + 1] - places[index])
    return [(index, 1 - share), (index + 1, share)]
