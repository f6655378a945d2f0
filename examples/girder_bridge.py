"""The model of docs/girder-example.md, and simulated records of a truck crawling over it.

python examples/girder_bridge.py FOLDER    writes girders.toml, south.csv, middle.csv and north.csv
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

import spanwatch

GIRDERS, SPACING = "ABCD", 2.4
SEGMENTS, SEGMENT = 6, 3.0
LANES = {"south": 1.1, "middle": 3.6, "north": 6.1}
MODULUS, SOFFIT = 32e9, -0.75
DAMAGE = {"C3": 0.3}
RATE, SPEED, REST = 20, 1.0, 10  # Hz, m/s, and the seconds at rest before and after a pass
START, END = -5.0, 29.0  # of the front axle's way


def drawings():
    """An imaginary span of 18 m, with four concrete girders under a slab. Units: N and m."""
    joints = range(SEGMENTS + 1)
    lines = {girder: [f"{girder}{joint}" for joint in joints[1:]] for girder in GIRDERS}
    members = {
        f"{girder}{joint}": member(f"{girder.lower()}{joint - 1}", f"{girder.lower()}{joint}", "girder")
        for girder in GIRDERS
        for joint in joints[1:]
    }
    members |= {
        f"{left}{right}{joint}": member(f"{left.lower()}{joint}", f"{right.lower()}{joint}", "slab")
        for left, right in pairwise(GIRDERS)
        for joint in joints
    }
    strain = {"measures": "strain", "y": SOFFIT, "unit": "microstrain", "absolute": 0.5}
    sag = {"measures": "uz", "unit": "mm", "positive": "down", "absolute": 0.01}
    gauged = [f"{girder}{segment}" for girder in GIRDERS for segment in (2, 4, 5)]
    gauges = {f"strain_{name}": {"member": name, **strain} for name in gauged}
    gauges |= {f"sag_{girder}": {"node": f"{girder.lower()}3", **sag} for girder in GIRDERS}
    moment = {"fraction": 1, "capacity": 2.9e6, "dead": 0.85e6}
    shear = {"fraction": 0, "effect": "shear", "capacity": 0.85e6, "dead": 0.19e6}
    return {
        "up": "z",
        "length_unit": "m",
        "suspects": [name for line in lines.values() for name in line],
        "materials": {"concrete": {"E": MODULUS}},
        "sections": {
            "girder": {"A": 0.82, "Iz": 0.12, "Iy": 0.23, "J": 0.012},
            "slab": {"A": 0.6, "Iz": 0.002, "Iy": 0.12, "J": 0.004},
        },
        "nodes": {
            f"{girder.lower()}{joint}": [SEGMENT * joint, round(SPACING * index, 6), 0]
            for index, girder in enumerate(GIRDERS)
            for joint in joints
        },
        "members": members,
        "supports": {
            f"{girder.lower()}{joint}": ["uz"] + ["ux"] * (joint == 0) + ["uy"] * (girder == "A")
            for girder in GIRDERS
            for joint in (0, SEGMENTS)
        },
        "groups": lines,
        "deck": {"lines": list(lines.values())},
        "trucks": {
            "tipper": {"axles": [70e3, 110e3, 110e3], "spacing": [4.2, 1.35], "track": 1.9},
            "R320": {"axles": [80e3, 120e3, 120e3], "spacing": [3.6, 1.3], "track": 1.8},
        },
        "crossings": {name: {"truck": "tipper", "lane": lane, "step": 1.1} for name, lane in LANES.items()},
        "gauges": gauges,
        "rating": {
            "truck": "R320",
            "lanes": [1.1, 3.1, 4.1, 6.1],
            "lane_width": 3,
            "checks": {f"{girder} midspan": {"member": f"{girder}3", **moment} for girder in GIRDERS}
            | {"B bearing": {"member": "B1", **shear}},
        },
    }


def member(start, end, section):
    return {"nodes": [start, end], "material": "concrete", "section": section}


def as_built(lane):
    """The bridge differs from its drawings, the truck from its ticket, and the driver is 0.1 m off the lane."""
    tables = drawings()
    tables["materials"] = {"concrete": {"E": 1.12 * MODULUS}, "with parapet": {"E": 1.35 * MODULUS}}
    for name in tables["groups"]["A"]:
        tables["members"][name]["material"] = "with parapet"
    for gauge in tables["gauges"].values():
        if gauge.get("member", "").startswith("A"):
            gauge["y"] = SOFFIT - 0.06  # The parapet raises the neutral axis.
    tables["springs"] = {node: {"node": node, "direction": "ry", "stiffness": 4e7} for node in tables["supports"]}
    tables["trucks"]["tipper"]["axles"] = [69e3, 112e3, 111e3]
    tables["crossings"] = {"pass": {"truck": "tipper", "lane": lane + 0.1, "step": 0.1}}
    return spanwatch.Structure.from_dict(tables | {"rating": None})


def crawl(lane, rng):
    """What the logger would record: the time, a measuring wheel, and each gauge with its offset, drift and noise."""
    bridge = as_built(lane)
    readings = spanwatch.predict_readings(bridge, DAMAGE)
    places = [0, *bridge.positions("pass")]
    duration = (END - START) / SPEED
    time = np.arange(0, duration + 2 * REST, 1 / RATE)
    driven = np.clip((time - REST) / duration, 0, 1)
    wheel = (END - START) * (driven - np.sin(4 * np.pi * driven) / 40)  # The speed is not steady.
    columns = {"Time [s]": time, "Wheel [m]": wheel}
    for name, gauge in bridge.gauges.items():
        line = np.interp(START + wheel, places, [0, *(row[name] for row in readings.values())], right=0)
        offset, drift = rng.normal(0, [20 * gauge.absolute, 4 * gauge.absolute])
        errors = offset + drift * time / time[-1] + rng.normal(0, 2 * gauge.absolute, len(time))
        columns[f"{name} [{gauge.unit}]"] = line + errors
    return columns


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    spanwatch.write_model(spanwatch.Structure.from_dict(drawings()), folder / "girders.toml")
    rng = np.random.default_rng(0)
    for name, lane in LANES.items():
        columns = crawl(lane, rng)
        samples = np.column_stack(list(columns.values()))
        np.savetxt(folder / f"{name}.csv", samples, "%.4f", ",", header=",".join(columns), comments="")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
