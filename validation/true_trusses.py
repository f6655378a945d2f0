"""Simulated plane trusses as they were built, with rigid joints and a deck that stiffens the bottom chord."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from true_bridge import (
    DEFLECTION_NOISE,
    GAUGE_FACTOR_ERROR,
    RELATIVE_NOISE,
    STRAIN_NOISE,
    Deflection,
    Placed,
    Strain,
    TrueBridge,
    lever_rule,
    pieces_of,
)
from truth_solver import RX, RZ, UX, UY, UZ, Beam, Frame

MODULUS, JACK, YIELD = 205e9, 200e3, 4e-4
TRUCKS = {  # One truss of a pair takes half of each.
    "dump": {"axles": [35e3, 55e3, 55e3], "spacing": [4.2, 1.35]},
    "flatbed": {"axles": [40e3, 85e3], "spacing": [4.6]},
}
SECTIONS = {"bottom": {"A": 8e-3, "I": 2e-4}, "top": {"A": 9e-3, "I": 8e-5}, "web": {"A": 4e-3, "I": 1.5e-5}}


@dataclass(frozen=True)
class Departures:
    """From the drawings, beyond rigid joints. By default there are none."""

    modulus: float = 1.0
    scatter: float = 0.0
    bottom_chord: float = 1.0
    yielding: tuple = (False, False)
    sticking: float = 0.0  # the roller's stiffness, as a share of the whole bottom chord's

    @classmethod
    def random(cls, rng):
        return cls(
            modulus=rng.uniform(1, 1.15),
            scatter=0.03,
            bottom_chord=rng.uniform(1.05, 1.3),
            yielding=tuple(rng.permutation([rng.random() < 0.4, False])),
            sticking=rng.uniform(0.05, 0.4) * (rng.random() < 0.3),
        )


def truss(seed, departures=None):
    rng = np.random.default_rng(seed)
    panels, panel = int(rng.integers(6, 13)), round(rng.uniform(3, 5), 1)
    pinned, crossed = rng.random(2) < 0.5
    points, ends = (warren if rng.random() < 0.5 else pratt)(panels, panel, round(panel * rng.uniform(1, 1.3), 1))
    strained = sorted(map(str, rng.choice(list(ends), len(ends) // 3, replace=False)))
    sagging = [f"B{at}" for at in range(1, panels, 1 + panels // 9)]

    frame, nodes, elements = _frame(points, ends, panels, departures or Departures.random(rng), rng)
    chord = [f"bottom{at}" for at in range(panels)]
    loaded = [nodes[f"B{at}"] for at in range(panels + 1)]
    if crossed and not pinned:  # As in the model, the chord itself then carries the wheels.
        loaded = [loaded[0], *(frame.ends[at][1] for name in chord for at in elements[name])]
    (loads, cases), (other_loads, other_cases) = (
        _crossing(frame, loaded, chord, panel, other) if crossed else _jacks(loaded, other) for other in (False, True)
    )
    gauges = {f"S_{name}": Strain(name, len(elements[name]) // 2, 0.0) for name in strained}
    gauges |= {f"D_{name}": Deflection(nodes[name]) for name in sagging}
    kind = {"material": "steel", "type": "bar" if pinned else "beam"}
    drawings = {
        "materials": {"steel": {"E": MODULUS}},
        "sections": SECTIONS,
        "nodes": points,
        "members": {name: {"nodes": list(pair), "section": _section(name), **kind} for name, pair in ends.items()},
        "supports": {"B0": ["ux", "uy"], f"B{panels}": ["uy"]},
        **loads,
        "gauges": {f"S_{name}": {"member": name, "measures": "strain", "absolute": STRAIN_NOISE} for name in strained}
        | {f"D_{name}": {"node": name, "measures": "uy", "absolute": DEFLECTION_NOISE} for name in sagging},
        "uncertainty": {"relative": RELATIVE_NOISE},
    }
    return TrueBridge(
        drawings=drawings,
        other_loads=other_loads,
        frame=frame,
        elements=elements,
        gauges=gauges,
        gauge_factors=rng.normal(1, GAUGE_FACTOR_ERROR, len(gauges)),
        cases=cases,
        other_cases=other_cases,
        damageable=list(ends),
        girders=[],
    )


def pratt(panels, panel, height):
    """Its joints' coordinates, and its members' joints."""
    points = {f"B{at}": [panel * at, 0] for at in range(panels + 1)}
    points |= {f"T{at}": [panel * at, height] for at in range(1, panels)}
    ends = {f"bottom{at}": (f"B{at}", f"B{at + 1}") for at in range(panels)}
    ends |= {f"top{at}": (f"T{at}", f"T{at + 1}") for at in range(1, panels - 1)}
    ends |= {f"post{at}": (f"B{at}", f"T{at}") for at in range(1, panels)}
    for at in range(panels):
        rises = at == 0 or panels / 2 <= at < panels - 1
        ends[f"diagonal{at}"] = (f"B{at}", f"T{at + 1}") if rises else (f"T{at}", f"B{at + 1}")
    return points, ends


def warren(panels, panel, height):
    points = {f"B{at}": [panel * at, 0] for at in range(panels + 1)}
    points |= {f"T{at}": [panel * (at + 0.5), height] for at in range(panels)}
    ends = {f"bottom{at}": (f"B{at}", f"B{at + 1}") for at in range(panels)}
    ends |= {f"top{at}": (f"T{at}", f"T{at + 1}") for at in range(panels - 1)}
    ends |= {f"rising{at}": (f"B{at}", f"T{at}") for at in range(panels)}
    ends |= {f"falling{at}": (f"T{at}", f"B{at + 1}") for at in range(panels)}
    return points, ends


def _section(member):
    return next((section for section in SECTIONS if member.startswith(section)), "web")


def _frame(points, ends, panels, departures, rng):
    frame, elements = Frame(), {}
    nodes = {name: frame.node(x, 0, height) for name, (x, height) in points.items()}
    for name, (start, end) in ends.items():
        section, by_deck = SECTIONS[_section(name)], departures.bottom_chord if _section(name) == "bottom" else 1
        modulus = MODULUS * departures.modulus * by_deck * rng.normal(1, departures.scatter)
        beam = Beam(section["A"], *[section["I"]] * 3).scaled(modulus)
        pieces = pieces_of(np.hypot(*np.subtract(points[end], points[start])))
        elements[name] = frame.member(nodes[start], nodes[end], beam, pieces)
    frame.supports = {(node, way): np.inf for node in range(len(frame.points)) for way in (UY, RX, RZ)}
    pin, roller, span = nodes["B0"], nodes[f"B{panels}"], points[f"B{panels}"][0]
    frame.supports[pin, UX] = np.inf
    frame.supports[roller, UX] = departures.sticking * MODULUS * SECTIONS["bottom"]["A"] / span
    for node, yields in zip((pin, roller), departures.yielding, strict=True):
        frame.supports[node, UZ] = sum(TRUCKS["dump"]["axles"]) / YIELD if yields else np.inf
    return frame, nodes, elements


def _jacks(joints, other):
    """The model's table and the true cases: a force at each joint in turn, or smaller ones at two joints."""
    name, force, count = ("pair", 0.6 * JACK, 2) if other else ("at", JACK, 1)
    loaded = {f"{name}{first}": range(first, first + count) for first in range(1, len(joints) - count)}

    def push(places, _):
        return [(joints[at], UZ, -force) for at in places]

    table = {case: [{"node": f"B{at}", "fy": -force} for at in places] for case, places in loaded.items()}
    return {"cases": table}, {case: [Placed(name, partial(push, places))] for case, places in loaded.items()}


def _crossing(frame, loaded, chord, panel, other):
    """The model's table and the true cases: a truck that stops once in each panel."""
    name, first = ("flatbed", 1.6) if other else ("dump", 2.0)
    truck, places = TRUCKS[name], [frame.points[node][0] for node in loaded]
    stops = [round(panel * (first + at), 2) for at in range(len(chord) - 1)]

    def wheels(front, off_the_mark):
        for weight, behind in zip(truck["axles"], np.cumsum([0, *truck["spacing"]]), strict=True):
            for at, share in lever_rule(places, front + off_the_mark[0] - behind):
                yield loaded[at], UZ, -weight * share

    table = {name: truck | {"path": chord, "positions": stops}}
    return {"crossings": table}, {f"{name}@{stop:g}": [Placed(name, partial(wheels, stop))] for stop in stops}
