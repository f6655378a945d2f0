"""Seeded drawings of slab-and-girder decks with their load tests, as an engineer would model them."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
from true_bridge import DEFLECTION_NOISE, RELATIVE_NOISE, STRAIN_NOISE, pieces_of

MODULUS, SHEAR_MODULUS, SLAB = 30e9, 12.5e9, 0.2
TRUCKS = {
    "dump": {"axles": [70e3, 110e3, 110e3], "spacing": [4.2, 1.35], "track": 1.9},
    "tipper": {"axles": [65e3, 105e3, 105e3], "spacing": [3.9, 1.35], "track": 1.9},
    "flatbed": {"axles": [75e3, 165e3], "spacing": [4.6], "track": 1.8},
}
KERB = 1.3  # from an edge girder to the middle of the nearest truck, which keeps every wheel between girders


@dataclass
class Deck:
    """Lengths are in metres here, whatever the unit of `tables()`. x runs along the girders, and y across them."""

    spans: tuple = (18.0,)
    girders: int = 5
    spacing: float = 2.2
    skew: float = 0.0  # its tangent
    up: str = "z"
    millimetres: bool = False  # and kN
    default_suspects: bool = False
    reverse: bool = False  # whether the second of two trucks faces the other way
    joints: np.ndarray = field(init=False)  # along a girder, between its members
    supports: list = field(init=False)  # which joints have bearings

    def __post_init__(self):
        counts = [2 * round(span / 6) for span in self.spans]
        self.joints = np.append(0, np.repeat(np.divide(self.spans, counts), counts).cumsum())
        self.supports = np.cumsum([0, *counts]).tolist()

    @classmethod
    def random(cls, rng):
        girders, span = int(rng.integers(3, 8)), rng.uniform(12, 30)
        spans = (span, np.clip(span * rng.uniform(0.8, 1.2), 12, 30))[: rng.integers(1, 3)]
        return cls(
            spans=tuple(round(float(span), 1) for span in spans),
            girders=girders,
            spacing=round(max(rng.uniform(1.8, 3), 5.6 / (girders - 1)), 2),  # wide enough for two trucks
            skew=np.tan(np.radians(rng.uniform(-25, 25))) * (rng.random() < 0.5),
            up=str(rng.choice(["y", "z"])),
            millimetres=rng.random() < 0.3,
            default_suspects=rng.random() < 0.3,
            reverse=rng.random() < 0.5,
        )

    @property
    def depth(self):
        return max(self.spans) / 16

    @property
    def soffit(self):
        """Its height above the neutral axis."""
        return -0.65 * self.depth

    @property
    def metre(self):
        return 1e3 if self.millimetres else 1.0

    @property
    def lines(self):
        return [[f"G{girder}_{at}" for at in range(len(self.joints) - 1)] for girder in range(self.girders)]

    @property
    def girder_section(self):
        """A concrete T-beam."""
        return {
            "A": SLAB * self.spacing + 0.3 * self.depth,
            "Iz": 0.085 * self.depth**3,
            "Iy": SLAB * self.spacing**3 / 12,
            "J": 0.008 * self.depth + self.spacing * SLAB**3 / 6,
        }

    def slab_section(self, width):
        """In its own plane a strip has the slab's shear stiffness."""
        width = width / np.hypot(1, self.skew)
        in_plane = SHEAR_MODULUS / MODULUS * SLAB * width * self.spacing**2 / 12
        return {"A": SLAB * width, "Iz": width * SLAB**3 / 12, "Iy": in_plane, "J": width * SLAB**3 / 6}

    def point(self, girder, along):
        return along + self.skew * self.spacing * girder, self.spacing * girder

    def strain_gauges(self):
        """By name: the girder, the member along it, and the count of that member's pieces before the gauge."""
        lengths = np.diff(self.joints)
        stations = [(at, piece) for at, length in enumerate(lengths) for piece in range(1, pieces_of(length))]
        places = np.array([self.joints[at] + lengths[at] * piece / pieces_of(lengths[at]) for at, piece in stations])
        wanted = self._along((0.25, 0.48, 0.75) if len(self.spans) == 1 else (0.35, 0.7))
        return {
            f"S{girder}_{section}": (girder, *stations[np.abs(places - place).argmin()])
            for (section, place), girder in product(enumerate(wanted), range(self.girders))
        }

    def deflection_gauges(self):
        """By name: the girder, and the joint at the middle of a span."""
        middles = [(start + end) // 2 for start, end in zip(self.supports, self.supports[1:], strict=False)]
        return {
            f"D{girder}_{span}": (girder, joint)
            for (span, joint), girder in product(enumerate(middles), range(self.girders))
        }

    def cases(self, other=False):
        """By name, a list of (truck, x, y, reversed). The `other` cases have another truck, on other marks."""
        truck, prefix, shift, inset = ("flatbed", "other", 0.07, 0.3) if other else ("dump", "case", 0, 0)
        lanes = np.linspace(KERB + inset, self.spacing * (self.girders - 1) - KERB - inset, 3)

        def stand(name, along, lane, reverse=False):  # with its second axle at that place
            front = along + self.skew * lane + (-1 if reverse else 1) * TRUCKS[name]["spacing"][0]
            return name, round(float(front), 2), round(float(lane), 2), bool(reverse)

        stops = self._along(np.add((0.28, 0.52, 0.72) if len(self.spans) == 1 else (0.35, 0.65), -shift))
        cases = [[stand(truck, along, lane)] for lane in lanes for along in stops]
        middles = np.resize(self._along([0.52 - shift]), 2)
        for along, lane, beside in zip(middles, (KERB, lanes[-1] + inset), (2.8, -2.8), strict=True):
            cases.append([stand(truck, along, lane), stand("tipper", along, lane + beside, self.reverse)])
        return {f"{prefix}{number}": case for number, case in enumerate(cases, start=1)}

    def tables(self):
        metre, newton = self.metre, 1 / self.metre
        vertical, lateral = ("uz", "uy") if self.up == "z" else ("uy", "uz")
        widths = np.convolve(np.diff(self.joints), [0.5, 0.5])
        sections = {"girder": self.girder_section} | {f"slab{at}": self.slab_section(w) for at, w in enumerate(widths)}
        nodes, members, gauges = {}, {}, {}
        for girder, (at, along) in product(range(self.girders), enumerate(self.joints)):
            x, y = (float(metre * length) for length in self.point(girder, along))
            nodes[node := f"N{girder}_{at}"] = [x, y, 0] if self.up == "z" else [x, 0, y]
            if at:
                members[f"G{girder}_{at - 1}"] = {"nodes": [f"N{girder}_{at - 1}", node], "section": "girder"}
            if girder:
                members[f"X{girder}_{at}"] = {"nodes": [f"N{girder - 1}_{at}", node], "section": f"slab{at}"}
        for name, (girder, at, piece) in self.strain_gauges().items():
            fraction = piece / pieces_of(np.diff(self.joints)[at])
            place = {"member": f"G{girder}_{at}", "fraction": fraction, "y": self.soffit * metre}
            gauges[name] = {"measures": "strain", **place, "absolute": STRAIN_NOISE}
        for name, (girder, at) in self.deflection_gauges().items():
            gauges[name] = {"measures": vertical, "node": f"N{girder}_{at}", "absolute": DEFLECTION_NOISE * metre}
        return {
            "up": self.up,
            **({} if self.default_suspects else {"suspects": [name for line in self.lines for name in line]}),
            "materials": {"concrete": {"E": MODULUS * newton / metre**2, "G": SHEAR_MODULUS * newton / metre**2}},
            "sections": {
                name: {key: float(value * metre ** (2 if key == "A" else 4)) for key, value in section.items()}
                for name, section in sections.items()
            },
            "nodes": nodes,
            "members": {name: member | {"material": "concrete"} for name, member in members.items()},
            "supports": {
                f"N{girder}_{at}": [vertical, *["ux"] * (at == 0), *[lateral] * (girder == 0)]
                for girder, at in product(range(self.girders), self.supports)
            },
            "deck": {"lines": self.lines},
            **self.load_tables(),
            "gauges": gauges,
            "uncertainty": {"relative": RELATIVE_NOISE},
        }

    def load_tables(self, other=False):
        cases, metre = self.cases(other), self.metre
        used = {truck: TRUCKS[truck] for case in cases.values() for truck, *_ in case}
        return {
            "trucks": {
                name: {
                    "axles": [weight / metre for weight in truck["axles"]],
                    "spacing": [gap * metre for gap in truck["spacing"]],
                    "track": truck["track"] * metre,
                }
                for name, truck in used.items()
            },
            "cases": {
                name: [
                    {"truck": truck, "at": [x * metre, y * metre]} | ({"reversed": True} if reverse else {})
                    for truck, x, y, reverse in case
                ]
                for name, case in cases.items()
            },
        }

    def _along(self, fractions):
        """The places at these fractions of each span."""
        return (self.joints[self.supports[:-1], None] + np.outer(self.spans, fractions)).ravel()
