"""Estimators trained on another solver's table alone. Run: python validation/scenarios.py [FIRST_SEED]

PyNite solves every scenario and every simulated test: of random frames, and of a slab of shell elements.
"""

import sys
from collections import Counter
from functools import partial

import numpy as np
import polars as pl
from frames import storey_frame
from Pynite import FEModel3D

import spanwatch

FIRST_SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 7000
ROWS, TESTS, NOISE = 1500, 200, 0.02


def frame_readings(structure, losses):
    model = FEModel3D()
    for name, (x, y) in structure.nodes.items():
        model.add_node(name, x, y, 0)
        fixed = name in structure.supports
        model.def_support(name, fixed, fixed, True, True, True, fixed)
    for (name, member), loss in zip(structure.members.items(), losses, strict=True):
        model.add_material(name, 200e9 * (1 - loss), 80e9, 0.25, 0)
        model.add_section(name, structure.sections[name].A, 1, structure.sections[name].I, 1)
        model.add_member(name, *member.nodes, name, name)
    for case, loads in structure.cases.items():
        model.add_load_combo(case, {case: 1})
        for load in loads:
            if load.node:
                model.add_node_load(load.node, "FX", load.fx, case)
            else:
                model.add_member_dist_load(load.member, "FY", load.wy, load.wy, case=case)
    model.analyze_linear(check_stability=False, sparse=False)
    gauges = [(model.nodes[g.node], g.measures.upper().replace("U", "D")) for g in structure.gauges.values()]
    return np.array([[getattr(node, direction)[case] for node, direction in gauges] for case in structure.cases])


def slab():
    """A 12 by 9 m deck on two abutments, in 12 zones of 4 shells. PyNite's matrices are summed for each state."""

    def matrix(weak):
        model = FEModel3D()
        for i, j in np.ndindex(9, 7):
            model.add_node(f"{i},{j}", 1.5 * i, 1.5 * j, 0)
        for i, j in np.ndindex(8, 6):
            model.add_material(
                f"{i},{j}", *np.array([34e9, 14e9]) * (0.5 if i // 2 * 3 + j // 2 == weak else 1), 0.2, 0
            )
            corners = [f"{i + right},{j + up}" for right, up in ((0, 0), (1, 0), (1, 1), (0, 1))]
            model.add_quad(f"{i},{j}", *corners, 0.5, f"{i},{j}")
        for number, node in enumerate(model.nodes.values()):
            node.ID = number
        return np.asarray(model.Ke(check_stability=False, sparse=False))

    numbers = np.arange(9 * 7 * 6).reshape(9, 7, 6)
    free = np.sort(np.concatenate([numbers[1:-1, :, 2].ravel(), numbers[:, :, 3:5].ravel()]))
    undamaged = matrix(None)[np.ix_(free, free)]
    zones = np.array([2 * (undamaged - matrix(zone)[np.ix_(free, free)]) for zone in range(12)])
    loads = np.array([-3e5 * (free == numbers[i, j, 2]) for i, j in ((2, 0), (2, 6), (4, 3), (6, 0), (6, 6))]).T
    gauges = np.searchsorted(free, numbers[1::2, ::3, 3:5][:, :, 1].ravel())  # a tiltmeter in each zone
    return lambda losses: np.linalg.solve(undamaged - np.tensordot(losses, zones, 1), loads)[gauges].T


def sparse_damage(count, rng, low, high):
    return rng.uniform(low, high, (count, 12)) * (
        rng.random((count, 12)).argsort(axis=1) < rng.integers(4, size=(count, 1))
    )


def trained(solve, losses):
    readings = np.array([solve(row) for row in losses])
    columns = {f"loss:m{member}": losses[:, member] for member in range(12)}
    columns |= {f"c{case}:g{gauge}": readings[:, case, gauge] for case, gauge in np.ndindex(readings.shape[1:])}
    return spanwatch.Estimator.from_scenarios(spanwatch.read_scenarios(pl.DataFrame(columns)), {"relative": NOISE})


def study(title, solve, rng, own=None):
    """The tests have 2% gauge noise, 1% error in each stiffness and 0.5% in each load."""
    estimators = {
        f"{ROWS} random rows": trained(solve, sparse_damage(ROWS, rng, 0.05, 0.5)),
        "the 300 proposed rows": trained(solve, spanwatch.propose_scenarios(range(12))),
    } | ({"our own model": spanwatch.Estimator.train(own)} if own else {})
    true = sparse_damage(TESTS, rng, 0.1, 0.4)
    exact = np.array([solve(1 - (1 - row) * rng.normal(1, 0.01, 12)) for row in true])
    tests = exact * (rng.normal(1, NOISE, exact.shape) + rng.normal(0, 0.005, (*exact.shape[:2], 1)))
    for name, estimator in estimators.items():
        found = [estimator.estimate(test) for test in tests]
        rows = [
            [[m.loss, *m.interval, m.probability] for m in each.members.values()] or [[0] * 4] * len(true[0])
            for each in found
        ]
        loss, low, high, probability = np.moveaxis(rows, -1, 0)
        wrong = Counter(e.verdict for e, row in zip(found, true, strict=True) if e.verdict != _truth(row))
        print(
            f"{title}, {name}: right set {((probability > 0.5) == (true > 0)).all(axis=1).mean():.1%},",
            f"RMSE on damaged members {np.sqrt(np.mean((loss - true)[true > 0] ** 2)):.4f},",
            f"covered {((low <= true) & (true <= high))[true > 0].mean():.1%}, other verdicts {dict(wrong)}",
            flush=True,
        )


def _truth(losses):
    return "damaged" if losses.any() else "healthy"


if __name__ == "__main__":
    study("Slab", slab(), np.random.default_rng(FIRST_SEED))
    for seed in range(FIRST_SEED, FIRST_SEED + 2):
        frame = storey_frame(seed, noise=NOISE)
        study(f"Frame {seed}", partial(frame_readings, frame), np.random.default_rng(seed), frame)
