"""A structure as matrices: K = modesᵀ diag(stiffness factors) modes, loads, and gauges."""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.sparse

from spanwatch.errors import ModelError
from spanwatch.record import Floats
from spanwatch.structure.dofs import DegreesOfFreedom, Rows
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import DIRECTIONS, Gauge, Load, Spring
from spanwatch.structure.stability import check_stable, idle_rotations


class Assembly:
    """Stiffness is a sum of squares of strain modes, so damage only scales the modes that an element owns."""

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self.dofs = dofs = DegreesOfFreedom(structure)
        blocks = [dofs.of_member(name, beam.strain_modes()) for name, beam in dofs.beams.items()]
        blocks += map(self._spring_modes, structure.springs.values())
        self.modes = dofs.matrix(blocks)
        self.owners = np.repeat(np.arange(len(blocks)), [len(weights) for weights, _ in blocks])

        self.cases = cases = structure.load_cases
        self.loads = np.zeros((len(dofs), len(cases)))
        for case, loads in enumerate(cases.values()):
            self.loads[:, case] = dofs.matrix(map(self._load_row, loads)).sum(axis=0)
        self.gauges = dofs.matrix(map(self._gauge_row, structure.gauges.values()))
        # What loads on a member add to its own strain gauges: cases × gauges, over its stiffness factor.
        self.clamped = np.array(
            [[sum(self._clamped(gauge, loads)) for gauge in structure.gauges.values()] for loads in cases.values()]
        ).reshape(len(cases), len(structure.gauges))
        position = {name: index for index, name in enumerate(structure.members)}
        self.gauge_owners = np.array(
            [position.get(gauge.member or "", 0) for gauge in structure.gauges.values()], dtype=int
        )

        self.idle, self._holds = idle_rotations(structure, dofs, self.modes)
        self._check_idle()
        check_stable(scipy.sparse.vstack([self.modes, self._holds], format="csr"), dofs)

    def stiffness(self, factors: Floats | None = None) -> scipy.sparse.csc_array:
        """K, with each element's stiffness times its factor."""
        scaled = self.modes if factors is None else scipy.sparse.diags_array(factors[self.owners]) @ self.modes
        return scipy.sparse.csc_array(self.modes.T @ scaled + self._holds.T @ self._holds)

    def load_patterns(self, loads: Iterable[Load]) -> Floats:
        """DOFs × loads."""
        return self.dofs.matrix(map(self._load_row, loads)).T.toarray()

    def _spring_modes(self, spring: Spring) -> Rows:
        if spring.member is not None and spring.end is not None:
            weights, dofs = self.dofs.across_hinge(spring.member, spring.end, spring)
        else:
            nodes = spring.nodes or [spring.node or ""]
            dofs = np.array([self.dofs.of_node(node)[DIRECTIONS.index(spring.direction)] for node in nodes])
            weights = np.array([[1.0, -1.0][: len(nodes)]])
        return np.sqrt(spring.stiffness) * weights, dofs

    def _load_row(self, load: Load) -> Rows:
        if load.member is not None:
            return self.dofs.of_member(load.member, self.dofs.beams[load.member].end_forces(load))
        return np.array([load.point]), self.dofs.of_node(load.node or "")

    def _gauge_row(self, gauge: Gauge) -> Rows:
        if gauge.member is not None:
            weights = self.dofs.beams[gauge.member].strain(gauge.fraction, (gauge.y, gauge.z))
            return self.dofs.of_member(gauge.member, weights)
        cos, sin = np.cos(np.radians(gauge.angle)), np.sin(np.radians(gauge.angle))
        turned = np.kron(np.eye(2), [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        return turned[[DIRECTIONS.index(gauge.measures)]], self.dofs.of_node(gauge.node or "")

    def _clamped(self, gauge: Gauge, loads: tuple[Load, ...]) -> Iterator[float]:
        for load in loads if gauge.member is not None else ():
            if load.member is not None and load.member == gauge.member:
                yield self.dofs.beams[load.member].clamped_strain(load, gauge.fraction, (gauge.y, gauge.z))

    def _check_idle(self) -> None:
        """A joint that turns freely is harmless until a moment acts on it or a gauge reads it."""
        for place, names, vectors in (
            ("cases", self.cases, self.loads),
            ("gauges", self.structure.gauges, self.gauges.T.toarray()),
        ):
            scale = (abs(self.idle) @ np.abs(vectors)).max(initial=0)
            for rotation, index in np.argwhere(np.abs(self.idle @ vectors) > 1e-9 * scale):
                node, direction = self.dofs.labels[np.abs(self.idle[[rotation]].toarray()).argmax()]
                raise ModelError(
                    f"{place}.{list(names)[index]}: node {node} turns freely in {direction}, as every member "
                    "there is hinged. Fix one member's end to it, or use another node."
                )
