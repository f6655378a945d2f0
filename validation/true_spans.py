"""Simulated structures that vibrate as built: a finer mesh than the drawings', and 5 to 10% off them."""

import numpy as np

import spanwatch
from spanwatch.examples.road_bridge import road_bridge

SCATTER, PIECES = 0.04, 2


def as_built(drawn, rng):
    """Each beam is cut in pieces that deform in shear. Every element of the drawings is a group, so can be damaged."""
    tables = drawn.model_dump(exclude_defaults=True) | {"up": drawn.up}
    stiffer, heavier = 1 + rng.choice([-1, 1]) * rng.uniform(0.05, 0.1), rng.uniform(0.97, 1.05)
    parts = {name: rng.normal(1, SCATTER) for name in drawn.suspect_names}
    factors = {element: parts[name] for name in parts for element in drawn.elements_of(name)}
    for section in tables["sections"].values():
        section |= {"J": section["J"] * rng.uniform(0.8, 1.25)} if "J" in section else {}
        section |= {"Ay": 0.8 * section["A"]} if "I" in section else {}
    pieces, tables["members"] = {}, {}
    for name, member in drawn.members.items():
        material, count = drawn.materials[member.material], PIECES if member.type == "beam" else 1
        modulus = material.E * stiffer * factors.get(name, rng.normal(1, SCATTER))
        tables["materials"][name] = {"E": modulus, "density": material.density * heavier * rng.normal(1, 0.01)}
        start, end = member.nodes
        nodes = [start, *(f"{name}/{at}" for at in range(1, count)), end]
        held = set(drawn.supports.get(start, ())) & set(drawn.supports.get(end, ())) & _held_everywhere(drawn)
        for at, node in enumerate(nodes[1:-1], 1):
            tables["nodes"][node] = np.average([drawn.nodes[start], drawn.nodes[end]], 0, [count - at, at]).tolist()
            tables.get("supports", {}).update({node: sorted(held)} if held else {})
        pieces[name] = [f"{name}:{at}" for at in range(count)]
        for at, piece in enumerate(pieces[name]):
            tables["members"][piece] = member.model_dump() | {"nodes": nodes[at : at + 2], "material": name}
    for name, spring in tables.get("springs", {}).items():
        spring["stiffness"] *= stiffer * rng.normal(1, 0.1)
        spring |= {"member": pieces[spring["member"]][-(spring["end"] == "end")]} if "member" in spring else {}
        pieces[name] = [name]
    groups = {name: [piece for each in group for piece in pieces[each]] for name, group in drawn.groups.items()}
    tables["groups"] = groups | {name: pieces[name] for name in drawn.members}
    tables["suspects"] = list(drawn.suspect_names)
    return spanwatch.Structure.from_dict(tables)


def _held_everywhere(drawn):
    return set.intersection(*(set(drawn.supports.get(node, ())) for node in drawn.nodes))


class RoadSite:
    """Three spans under traffic, 14 sensors, and noise of 5 to 10% of the vibration by day."""

    def __init__(self, rng, seeds, built=lambda drawn, rng: drawn):
        spans = (rng.uniform([26, 36, 26], [34, 46, 34])).round(1).tolist()
        tables = road_bridge(spans, width=rng.uniform(6, 8), stiffness=rng.uniform(2.4e10, 3.8e10)).model_dump()
        tables["sections"]["cross"]["I"] *= 10 ** rng.uniform(0, 1.2)
        self.drawn = spanwatch.Structure.from_dict(tables)
        self.bridge, self.rng, self.seeds = built(self.drawn, rng), rng, seeds
        self.road = {"load": "traffic", "road_seed": int(rng.integers(1000))}
        self.undamaged = spanwatch.Simulator(self.bridge)
        self.noise = rng.uniform(0.05, 0.1) * self.undamaged.record(300, snr=None, **self.road).samples.std()

    def record(self, state, hour=None, season=None):
        """With a thermometer's reading. Stiffness falls 0.2% a degree, and the sun warms one girder."""
        rng = self.rng
        hour, season = rng.uniform([0, 0], [24, 25]) if hour is None else (hour, season)
        sun = -np.cos(2 * np.pi * (hour - 2) / 24)
        degrees, warmer = season + 4 * sun, {"south": 2 * sun + rng.normal(0, 2)}
        weather = {"temperature": 15 + (degrees - 15) * 4 / 3, "warmer": warmer, "damping": rng.uniform(0.012, 0.018)}
        record = state.record(600, hour=hour, noise=self.noise, seed=next(self.seeds), **weather, **self.road)
        return record, {"temperature": degrees + rng.normal()}

    def damaged(self, loss):
        part = str(self.rng.choice(self.bridge.suspect_names))
        return part, spanwatch.Simulator(self.bridge, {part: loss})

    def beside(self, part):
        nodes, gauges = self.bridge.nodes, self.bridge.gauges
        x, y, _ = nodes[self.bridge.members[self.bridge.groups[part][0]].nodes[1]]
        girder = [name for name, gauge in gauges.items() if nodes[gauge.node][1] == y]
        after = np.searchsorted([nodes[gauges[name].node][0] for name in girder], x)
        return set(girder[max(0, after - 1) : after + 1])
