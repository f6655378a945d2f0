"""From the drawings' model to matrices, with all that may differ as built or may happen later."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse

from spanwatch.errors import ModelError
from spanwatch.numerics.sparse import lowest_modes
from spanwatch.record import Floats, Integers
from spanwatch.structure.as_built.bearings import Bearings
from spanwatch.structure.as_built.vibrating import Vibrating
from spanwatch.structure.assembly import Assembly
from spanwatch.structure.dynamics import inertias, mass_matrix
from spanwatch.structure.model import Structure
from spanwatch.updating.causes import Cause, columns
from spanwatch.vibration.model.rivals import ADDED_MASS, EVEN, SEIZED, SOFTER, STIFFER, SUPPORT

MOST_SUSPECTS, MOST_MODES = 2000, 320
_FEWEST_MODES = 40
_REACH = 2.0  # The basis goes up to this many times the highest frequency that is measured.
_ZONES = 100  # in which mass may be added
_YIELDING, _FIXITY = 0.004, 0.02  # of a support that is drawn as rigid, or as free
_RIVAL = 0.02  # the chance of each kind


@dataclass(frozen=True, eq=False)
class DrawnModel:
    """A state holds the logarithms of factors.

    They are on each element's stiffness, on all torsional stiffness, on the supports' springs, and on each zone's mass.
    """

    structure: Structure
    vibrating: Vibrating
    frequencies: Floats  # of the basis, in Hz
    causes: list[Cause]
    spread: scipy.sparse.csc_array  # quantities × how the structure as built may differ, in standard deviations

    @classmethod
    def of(cls, structure: Structure, highest: float) -> Self:
        """Every gauge must be at a node. The modes are wanted up to the `highest` frequency."""
        if len(suspects := structure.suspect_names) > MOST_SUSPECTS:
            remedy = "Use `groups`, or list `suspects`."
            raise ModelError(f"there are {len(suspects)} suspects, and the limit is {MOST_SUSPECTS}. {remedy}")
        assembly = Assembly(structure.model_copy(update={"cases": {}, "crossings": {}}))
        masses, owners = inertias(assembly)
        squares, shapes = _basis(assembly, highest)
        moved = masses[:, : len(assembly.dofs)] @ shapes
        bearings = Bearings(assembly, masses.T @ moved * np.sqrt(squares))
        springs = bearings.springs(np.full(len(bearings.held), _YIELDING), np.full(len(bearings.free), _FIXITY))
        on_springs = columns(list(bearings.sprung[:, None]), np.sqrt(springs).tolist(), len(bearings.dofs)).T
        rows = scipy.sparse.vstack([bearings.modes, on_springs, bearings.holds, masses[:, bearings.dofs]], format="csr")

        centres, zones = _zones(structure)
        counts = len(structure.elements), 1, len(bearings.held), len(bearings.free), len(centres)
        parts = elements, _, held, free, zoned = np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])
        strains = rows.shape[0] - len(owners)
        scaled = np.r_[: len(assembly.owners) + len(springs), strains : rows.shape[0], assembly.twisting]
        by = np.r_[assembly.owners, held, free, zoned[zones[owners]], [len(elements)] * len(assembly.twisting)]
        by_row = scipy.sparse.csr_array((np.ones(len(by)), (scaled, by.astype(int))), (rows.shape[0], sum(counts)))
        signs = np.sign(list(structure.gauge_scales.values()))[:, None]
        sensors = signs * assembly.node_gauges_with_held[:, bearings.dofs].toarray()
        basis = np.pad(shapes, ((0, len(held)), (0, 0)))
        vibrating = Vibrating(rows, by_row, strains, sensors, basis, np.ones(len(squares)))

        even = enumerate(zip(suspects, structure.incidence(suspects), strict=True))
        causes = [Cause(EVEN, name, np.flatnonzero(row), 1, 1.0, suspect) for suspect, (name, row) in even]
        causes += _each(SUPPORT, [f"{node} ({way})" for node, way in bearings.held], held, 1, (0.85, 0.12), 1.0)
        causes += _each(SEIZED, [f"{node} ({way})" for node, way in bearings.free], free, -1, (0.96, 0.04), 1 - _FIXITY)
        causes += _each(ADDED_MASS, centres, zoned, -1, (0.3, 0.22), 1.0)
        causes += [
            Cause(kind, "", zoned, sign, _RIVAL, size=(0.05, 0.04)) for kind, sign in ((SOFTER, -1), (STIFFER, 1))
        ]
        frequencies = np.sqrt(squares) / (2 * np.pi)
        return cls(structure, vibrating, frequencies, causes, _as_built(structure, parts, causes[: len(suspects)]))

    @property
    def by_suspect(self) -> scipy.sparse.csc_array:
        """quantities × suspects."""
        owned = [cause.quantities for cause in self.causes if cause.suspect >= 0]
        return columns(owned, [1] * len(owned), self.spread.shape[0])


def _basis(assembly: Assembly, highest: float) -> tuple[Floats, Floats]:
    stiffness, mass, count = assembly.stiffness(), mass_matrix(assembly), _FEWEST_MODES
    reach = (2 * np.pi * _REACH * highest) ** 2
    while len((found := lowest_modes(stiffness, mass, count))[0]) == count < MOST_MODES and found[0][-1] < reach:
        count *= 2
    squares, shapes = found
    # A few are kept beyond its reach, in case the model is too stiff. Those of members with hardly any mass are not.
    kept = (squares < reach) | ((np.arange(len(squares)) < _FEWEST_MODES) & (squares < 1e6 * squares[0]))
    return squares[kept], shapes[:, kept]


def _zones(structure: Structure) -> tuple[list[str], Integers]:
    """Centres that lie far from each other, and the nearest one to each owner of mass."""
    names = [*structure.masses, *structure.members]
    ends = [(node, node) for node in structure.masses] + [member.nodes for member in structure.members.values()]
    points = np.array([[structure.nodes[node] for node in pair] for pair in ends]).mean(axis=1)
    centres, distances = [0], [np.linalg.norm(points - points[0], axis=1)]
    while len(centres) < _ZONES and (nearest := np.min(distances, axis=0)).any():
        centres.append(int(nearest.argmax()))
        distances.append(np.linalg.norm(points - points[centres[-1]], axis=1))
    return [names[centre] for centre in centres], np.argmin(distances, axis=0)


def _each(
    kind: str, subjects: Sequence[str], quantities: Integers, sign: int, size: tuple[float, float], determinacy: float
) -> list[Cause]:
    return [
        Cause(kind, subject, quantity, sign, _RIVAL / len(subjects), size=size, determinacy=determinacy)
        for subject, quantity in zip(subjects, quantities[:, None], strict=True)
    ]


def _as_built(structure: Structure, parts: list[Integers], suspects: list[Cause]) -> scipy.sparse.csc_array:
    """docs/members.md gives these sizes in words."""
    elements, torsion, held, free, zones = parts
    members, springs = np.split(elements, [len(structure.members)])
    sizes = [(np.r_[elements, held, free], 0.2), (torsion, 0.3), (held, 1.0), (free, 0.8), (springs, 0.2)]
    for key in ("section", "material"):
        names = np.array([getattr(member, key) for member in structure.members.values()])
        sizes += [(members[names == name], 0.1) for name in np.unique(names)]
    sizes += [(cause.quantities, 0.04) for cause in suspects]
    for each, size in ((members, 0.03), (springs, 0.15), (held, 0.5), (free, 0.5), (zones, 0.02)):
        sizes += [(one, size) for one in each[:, None]]
    return columns([rows for rows, _ in sizes], [size for _, size in sizes], zones[-1] + 1)
