"""A state of the structure, written as a model of its own."""

import numpy as np

from spanwatch.record import Floats
from spanwatch.structure.as_built import AsBuilt
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Material, Spring

_NEGLIGIBLE = 1e-3  # of the largest displacement, or of full fixity


def structure_at(model: AsBuilt, state: Floats) -> Structure:
    """Each member gets a material of its own stiffness, and bearings become springs. The state has no crack."""
    structure, factors = model.assembly.structure, np.exp(state[model.stiffness]).round(3).clip(1e-4).tolist()
    materials, members = {}, {}
    for (name, member), factor in zip(structure.members.items(), factors, strict=False):
        drawn, label = structure.materials[member.material], f"{member.material} x {factor:g}"
        materials[label] = Material(
            E=_short(factor * drawn.E), G=drawn.G and _short(factor * drawn.G), density=drawn.density
        )
        members[name] = member.model_copy(update={"material": label})
    torsion = float(np.exp(state[model.torsion.start]))
    sections = {
        name: each.model_copy(update={"J": each.J and _short(torsion * each.J)})
        for name, each in structure.sections.items()
    }
    gauges = dict(structure.gauges)
    for column, shift in zip(model.assembly.strain_gauges, state[model.neutral_axis], strict=True):
        name = list(gauges)[column]
        gauges[name] = gauges[name].model_copy(update={"y": _short(gauges[name].y - shift)})
    springs = {
        name: spring.model_copy(update={"stiffness": _short(factor * spring.stiffness)})
        for (name, spring), factor in zip(structure.springs.items(), factors[len(members) :], strict=True)
    }
    supports, bearings = dict(structure.supports), model.bearings
    sizes, stiffnesses = (
        state[model.yielding.start : model.restraint.stop],
        bearings.springs(state[model.yielding], state[model.restraint]),
    )
    for (node, direction), size, stiffness in zip([*bearings.held, *bearings.free], sizes, stiffnesses, strict=True):
        if size > _NEGLIGIBLE:
            name = f"{node} {direction}"
            while name in springs | members | structure.groups:
                name += "_"
            springs[name] = Spring(node=node, direction=direction, stiffness=_short(stiffness))
            supports[node] = tuple(held for held in supports[node] if held != direction)
    tables = {"materials": materials, "sections": sections, "members": members, "gauges": gauges, "springs": springs}
    return structure.model_copy(update=tables | {"supports": supports, "suspects": structure.suspect_names})


def _short(value: float) -> float:
    return float(f"{value:.4g}")
