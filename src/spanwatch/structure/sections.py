"""The forces in members at chosen sections: axial force, two shears, torque and two moments, in the member's axes."""

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse

from spanwatch.record import Floats, Integers
from spanwatch.structure.beam import Beam
from spanwatch.structure.loading import Loading


class Sections:
    """Rows run over the sections, and within each over its six forces.

    They are `forces` times the forces of the strain modes, plus what loads on a member give with its ends `clamped`.
    """

    def __init__(self, beams: Mapping[str, Beam], mode_owners: Integers, places: Sequence[tuple[str, float]]) -> None:
        position = {name: index for index, name in enumerate(beams)}
        self.places, self._beams = places, beams
        self.owners = np.array([position[member] for member, _ in places], dtype=int)
        self._fractions = np.array([fraction for _, fraction in places], dtype=float)
        self._clamped: WeakKeyDictionary[Loading, Floats] = WeakKeyDictionary()
        self._on: dict[str, list[int]] = {}
        for index, (member, _) in enumerate(places):
            self._on.setdefault(member, []).append(index)
        weights, self.flexibility = np.zeros((len(places), 6, 6)), np.zeros((len(places), 6))
        for member, chosen in self._on.items():
            beam = beams[member]
            at_start = beam.strain_modes[:, :6]
            held = beam.section_forces(self._fractions[chosen], np.zeros(len(at_start)), at_start)
            weights[chosen, :, : len(at_start)], self.flexibility[chosen] = held.mT, beam.flexibility
        section, force, mode = np.nonzero(weights)
        entries = 6 * section + force, np.searchsorted(mode_owners, self.owners)[section] + mode
        self.forces = scipy.sparse.csr_array((weights[weights != 0], entries), (6 * len(places), len(mode_owners)))

    def __len__(self) -> int:
        return len(self.places)

    def clamped(self, loading: Loading) -> Floats:
        """rows × cases."""
        if loading not in self._clamped:
            self._clamped[loading] = self._with_ends_clamped(loading)
        return self._clamped[loading]

    def _with_ends_clamped(self, loading: Loading) -> Floats:
        clamped = np.zeros((len(self), 6, loading.count))
        for member in self._on.keys() & loading.on_members.keys():
            beam, cuts = self._beams[member], self._fractions[self._on[member]]
            cases, fractions, forces = loading.points(member, cuts.tolist())
            at_start = beam.end_forces(fractions, forces)[:, :6]
            held = beam.section_forces(cuts, fractions, forces) - beam.section_forces(cuts, 0 * fractions, at_start)
            clamped[self._on[member]] = held.mT @ loading.by_case(cases).T.toarray()
        return clamped.reshape(6 * len(self), loading.count)
