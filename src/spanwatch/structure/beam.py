"""One Euler-Bernoulli member in its own axes. Plane members and bars are special cases of it.

Its twelve displacements are ux, uy, uz, rx, ry, rz at the start, and then at the end.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spanwatch.record import Floats
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Load

# The displacements and the sign of the slope, for bending in the x-y and the x-z plane.
BENDING = (([1, 5, 7, 11], 1.0), ([2, 4, 8, 10], -1.0))


@dataclass(frozen=True, eq=False)
class Beam:
    length: float
    axes: Floats  # rows: the member's x, y and z in global axes
    axial: float  # EA
    torsional: float  # GJ
    flexural: tuple[float, float]  # EI in the two planes of bending; zero where it does not bend

    @classmethod
    def of(cls, structure: Structure, name: str) -> Self:
        member = structure.members[name]
        material, section = structure.materials[member.material], structure.sections[member.section]
        start, end = (np.array([*structure.nodes[node], 0.0][:3]) for node in member.nodes)
        length = float(np.linalg.norm(end - start))
        bends = member.type == "beam"
        twists = bends and structure.spatial
        return cls(
            length=length,
            axes=_axes((end - start) / length, structure, member.roll),
            axial=material.E * section.A,
            torsional=twists * material.shear_modulus * (section.J or 0),
            flexural=(
                bends * material.E * (section.Iz or section.I or 0),
                twists * material.E * (section.Iy or section.I or 0),
            ),
        )

    def strain_modes(self) -> Floats:
        """modes × 12, such that the stiffness matrix is modesᵀ modes: stretch, twist, and two bends per plane."""
        modes = np.zeros((6, 12))
        modes[0, [0, 6]] = modes[1, [3, 9]] = -1, 1
        for plane, (columns, sign) in enumerate(BENDING):
            modes[2 + 2 * plane, columns] = 0, -1, 0, 1
            modes[3 + 2 * plane, columns] = 2 / self.length, sign, -2 / self.length, sign
        rigidity = np.array([self.axial, self.torsional, *np.outer(self.flexural, [1, 3]).ravel()])
        scaled: Floats = modes * np.sqrt(rigidity / self.length)[:, None]
        return scaled[rigidity > 0]

    def shapes(self, fraction: float) -> Floats:
        """3 × 12: the displacement of the axis at this fraction of the length."""
        t, shapes = fraction, np.zeros((3, 12))
        shapes[0, [0, 6]] = 1 - t, t
        for row, (columns, sign) in enumerate(BENDING, start=1):
            arm = sign * self.length
            shapes[row, columns] = (
                (1 - t) ** 2 * (1 + 2 * t),
                arm * t * (1 - t) ** 2,
                t**2 * (3 - 2 * t),
                arm * t**2 * (t - 1),
            )
        return shapes

    def end_forces(self, load: Load) -> Floats:
        """The twelve forces that do the same work as a load along the member."""
        if load.fraction is not None:
            return self.axes @ load.point[:3] @ self.shapes(load.fraction)
        mean_shapes = (self.shapes(0) + 4 * self.shapes(0.5) + self.shapes(1)) / 6  # Simpson's rule is exact here.
        forces: Floats = self.length * self.axes @ load.spread @ mean_shapes
        return forces

    def strain(self, fraction: float, offsets: tuple[float, float]) -> Floats:
        """The twelve weights that give the strain at a point of the section, for an unloaded member."""
        t, weights = fraction, np.zeros(12)
        weights[[0, 6]] = -1 / self.length, 1 / self.length
        for offset, (columns, sign) in zip(offsets, BENDING, strict=True):
            arm = sign * self.length
            weights[columns] = (
                -offset * np.array([12 * t - 6, arm * (6 * t - 4), 6 - 12 * t, arm * (6 * t - 2)]) / self.length**2
            )
        return weights

    def clamped_strain(self, load: Load, fraction: float, offsets: tuple[float, float]) -> float:
        """What a load along the member adds: the strain there with both ends clamped."""
        t, at = fraction, load.fraction
        if at is None:
            force, stretch, bend = self.length * self.axes @ load.spread, 0.5 - t, (1 - 6 * t + 6 * t**2) / 12
        else:
            force, stretch = self.axes @ load.point[:3], 1 - at if t < at else -at
            t, at = (t, at) if t < at else (1 - t, 1 - at)
            bend = (1 - at) ** 2 * (at - (1 + 2 * at) * t)
        planes = zip(offsets, force[1:], self.flexural, strict=True)
        bending = sum(offset * across / rigidity for offset, across, rigidity in planes if rigidity)
        return float(force[0] * stretch / self.axial - bending * bend * self.length)


def _axes(along: Floats, structure: Structure, roll: float) -> Floats:
    """In a plane, z points out of it. In space y points upward, or along −x for a member that does itself."""
    up = np.eye(3)["xyz".index(structure.up)]
    side = np.cross(along, up) if structure.spatial else np.array([0.0, 0.0, 1.0])
    if np.linalg.norm(side) < 1e-9:
        side = np.cross([1.0, 0.0, 0.0], up)
    side /= np.linalg.norm(side)
    top, cos, sin = np.cross(side, along), np.cos(np.radians(roll)), np.sin(np.radians(roll))
    return np.array([along, cos * top + sin * side, cos * side - sin * top])
