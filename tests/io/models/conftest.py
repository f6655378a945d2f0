import numpy as np
import pytest

from spanwatch.structure.assembly import Assembly
from spanwatch.structure.statics import StaticState


@pytest.fixture(scope="session")
def solve():
    """The six displacements of a structure's nodes, by case and node."""

    def displacements(structure):
        assembly = Assembly(structure)
        solved = StaticState(assembly, np.ones(len(structure.elements))).displacements
        dofs = {node: assembly.dofs.of_node(node) for node in structure.nodes}
        return {
            case: {node: np.where(at < 0, 0, solved[at.clip(0), column]) for node, at in dofs.items()}
            for column, case in enumerate(structure.cases)
        }

    return displacements
