"""A textbook space-frame solver that shares no code with spanwatch. Units are N and m, and z is up.

`truth_check.py` compares it with PyNite and with closed forms.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu

UX, UY, UZ, RX, RY, RZ = range(6)


class Beam(NamedTuple):
    """A section's rigidities, and how far its axis lies below the nodes."""

    axial: float
    torsional: float
    vertical: float
    lateral: float
    shear: float = np.inf
    eccentricity: float = 0.0

    def scaled(self, factor):
        return Beam(*(factor * rigidity for rigidity in self[:5]), self.eccentricity)


class Frame:
    """Add every node, element and support, and then solve as often as needed."""

    def __init__(self):
        self.points, self.ends, self.beams = [], [], []
        self.supports = {}  # stiffness by node and direction; infinite where rigid

    def node(self, *point):
        self.points.append(np.array(point, dtype=float))
        return len(self.points) - 1

    def element(self, start, end, beam):
        self.ends.append((start, end))
        self.beams.append(beam)
        return len(self.ends) - 1

    def member(self, start, end, beam, pieces):
        """The elements of a subdivided member."""
        inner = [self.node(*point) for point in np.linspace(self.points[start], self.points[end], pieces + 1)[1:-1]]
        return [self.element(*pair, beam) for pair in zip([start, *inner], [*inner, end], strict=True)]

    def point_load(self, element, fraction, weight):
        """(node, direction, force) for a weight on a level element: its fixed-end forces, reversed."""
        length, across = self._geometry[0][element], self._geometry[1][element, 1]
        for node, near, sign in zip(self.ends[element], (fraction, 1 - fraction), (1, -1), strict=True):
            moment = sign * weight * length * near * (1 - near) ** 2
            yield node, UZ, -weight * (1 - near) ** 2 * (1 + 2 * near)
            yield node, RX, moment * across[0]
            yield node, RY, moment * across[1]

    def solve(self, loads, factors=1.0):
        """Displacements (nodes × 6 × cases), and end forces in the elements' axes (elements × 12 × cases).

        `loads` has the shape of the displacements, and `factors` scales each element's stiffness.
        """
        to_local, size = self._to_local, 6 * len(self.points)
        to_forces = np.reshape(factors, (-1, 1, 1)) * self._local_stiffness @ to_local
        dofs = (6 * np.array(self.ends)[:, :, None] + np.arange(6)).reshape(-1, 12)
        places = dofs.repeat(12, axis=1).ravel(), np.tile(dofs, 12).ravel()
        stiffness = coo_array(((to_local.swapaxes(1, 2) @ to_forces).ravel(), places), (size, size)).tocsc()
        springs = np.zeros(size)
        for (node, direction), spring in self.supports.items():
            springs[6 * node + direction] = spring
        free = np.flatnonzero(np.isfinite(springs))
        stiffness = (stiffness[free][:, free] + diags_array(springs[free])).tocsc()
        stiffness.eliminate_zeros()
        moves = np.zeros((size, loads.shape[-1]))
        factorised = splu(stiffness, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
        moves[free] = factorised.solve(loads.reshape(size, -1)[free])
        return moves.reshape(loads.shape), to_forces @ moves[dofs]

    def strain(self, forces, before, after, height):
        """Of the uncracked section at the node between two elements, `height` above its neutral axis."""
        tension, sagging = (forces[before, 6] + forces[after, 6]) / 2, (forces[after, 4] - forces[before, 10]) / 2
        return tension / self.beams[after].axial - height * sagging / self.beams[after].vertical

    @cached_property
    def _geometry(self):
        """Lengths, and axes as rows: along the element, level across it, and upward."""
        chords = np.diff(np.array(self.points)[np.array(self.ends)], axis=1)[:, 0]
        lengths = np.linalg.norm(chords, axis=1)
        along = chords / lengths[:, None]
        across = np.cross([0, 0, 1], along)
        across[np.linalg.norm(across, axis=1) < 1e-9] = 0, 1, 0
        across /= np.linalg.norm(across, axis=1)[:, None]
        return lengths, np.stack([along, across, np.cross(along, across)], axis=1)

    @cached_property
    def _to_local(self):
        rotation, rigid_link = np.zeros((len(self.ends), 12, 12)), np.tile(np.eye(12), (len(self.ends), 1, 1))
        for first in range(0, 12, 3):
            rotation[:, first : first + 3, first : first + 3] = self._geometry[1]
        below = np.array([beam.eccentricity for beam in self.beams])
        for first in (0, 6):
            rigid_link[:, first + UX, first + RY], rigid_link[:, first + UY, first + RX] = -below, below
        return rotation @ rigid_link

    @cached_property
    def _local_stiffness(self):
        """Timoshenko's beam in the vertical plane, and Euler's in the other."""
        axial, torsional, vertical, lateral, shear, _ = np.array(self.beams).T
        length, matrices = self._geometry[0], np.zeros((12, 12, len(self.ends)))
        for dofs, rigidity in (([0, 6], axial), ([3, 9], torsional)):
            matrices[np.ix_(dofs, dofs)] = np.multiply.outer([[1, -1], [-1, 1]], rigidity / length)
        for dofs, rigidity, phi, sign in (
            ([2, 4, 8, 10], vertical, 12 * vertical / (shear * length**2), -1),
            ([1, 5, 7, 11], lateral, 0, 1),
        ):
            sway, tilt, near, far = 12 / length**2, sign * 6 / length, 4 + phi + 0 * length, 2 - phi + 0 * length
            block = [
                [sway, tilt, -sway, tilt],
                [tilt, near, -tilt, far],
                [-sway, -tilt, sway, -tilt],
                [tilt, far, -tilt, near],
            ]
            matrices[np.ix_(dofs, dofs)] = np.array(block) * rigidity / (length * (1 + phi))
        return np.ascontiguousarray(np.moveaxis(matrices, -1, 0))
