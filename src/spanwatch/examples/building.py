"""A simulated shear building in the wind, with an accelerometer on every floor."""

from collections.abc import Mapping
from dataclasses import replace

from spanwatch.record import Record
from spanwatch.simulation.simulator import Simulator
from spanwatch.structure.model import Structure


def building(floors: int = 6) -> Structure:
    """Floors of 200 t on storeys of 500 MN/m. Storey 3 joins floors 2 and 3, and is modelled as a bar."""
    levels = [f"floor{floor}" for floor in range(floors + 1)]
    return Structure.from_dict(
        {
            "materials": {"storey": {"E": 5e8, "density": 1e-3}},
            "sections": {"storey": {"A": 1}},
            "nodes": {name: [floor, 0] for floor, name in enumerate(levels)},
            "members": {
                f"storey{floor}": {
                    "nodes": levels[floor - 1 : floor + 1],
                    "material": "storey",
                    "section": "storey",
                    "type": "bar",
                }
                for floor in range(1, floors + 1)
            },
            "masses": dict.fromkeys(levels[1:], 2e5),
            "supports": {name: ["uy"] for name in levels} | {"floor0": ["ux", "uy"]},
            "gauges": {name: {"node": name, "measures": "ux"} for name in levels[1:]},
        }
    )


def building_record(
    losses: Mapping[int, float] | None = None, *, floors: int = 6, seconds: float = 60, seed: int = 0
) -> Record:
    """At 100 Hz. `losses` gives the share of stiffness lost by storey."""
    damage = {f"storey{storey}": loss for storey, loss in (losses or {}).items()}
    return replace(
        Simulator(building(floors), damage).record(seconds, amplitude=2, seed=seed), units=("m/s2",) * floors
    )
