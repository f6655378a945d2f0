"""Catch a spatial model whose `up` is missing or wrong. It would lay every girder on its side."""

import numpy as np

from spanwatch.errors import ModelError
from spanwatch.structure.assembly import Assembly

_NEARLY_ALL = 0.9  # of the forces
_FLAT = 0.01  # of the model's width


def check_up(assembly: Assembly) -> None:
    """The loads show which way is down. A stated `up` is doubted only in a flat model, such as a grillage."""
    structure, dofs = assembly.structure, assembly.dofs
    if not structure.spatial:
        return
    other = "z" if structure.up == "y" else "y"
    directions = np.array([direction for _, direction in [*dofs.labels, *dofs.held]])
    forces = {axis: assembly.loading.forces[directions == f"u{axis}"] for axis in "xyz"}
    pressed = -forces[other].sum() > _NEARLY_ALL * sum(np.abs(along).sum() for along in forces.values())
    extent = dict(zip("xyz", np.ptp(np.array(list(structure.nodes.values())), axis=0), strict=True))
    stated = "up" in structure.model_fields_set
    doubted = not stated or extent[other] < _FLAT * extent[structure.up]
    upright = {name for name, member in structure.members.items() if not member.roll}
    matters = any(dofs.beams[name].flexural[0] > dofs.beams[name].flexural[1] for name in upright) or any(
        gauge.member in upright and gauge.y and not gauge.z for gauge in structure.gauges.values()
    )
    if pressed and doubted and matters:
        raise ModelError(
            f'the loads act down {other}, but `up` is "{structure.up}"{" by default" * (not stated)}, which lays each '
            f'beam on its side. Put up = "{other}" at the top of the model'
            + ("." if stated else ', or up = "y" if these loads are lateral.')
        )
