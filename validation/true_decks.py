"""Simulated decks as they were built: a fine grillage that departs from the drawings in every way that real ones do."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from drawn_decks import MODULUS, SHEAR_MODULUS, SLAB, TRUCKS, Deck
from true_bridge import GAUGE_FACTOR_ERROR, Deflection, Placed, Strain, TrueBridge, lever_rule, pieces_of
from truth_solver import RY, UX, UY, UZ, Beam, Frame

BEARING_LOAD = 100e3  # about the most that one truck puts on a bearing


@dataclass(frozen=True)
class Departures:
    """From the drawings. By default there are none."""

    modulus: float = 1.0
    fixity: tuple = (0.0, 0.0)  # at each abutment, the share of the fixed-end moment
    edge_stiffness: tuple = (1.0, 1.0)
    edge_soffit: tuple = (1.0, 1.0)  # the factor on the distance from the neutral axis to the gauges
    slab: float = 1.0
    scatter: float = 0.0  # between members
    yielding_share: float = 0.0  # of the bearings. They give by 0.1 to 0.4 mm.
    torsion: float = 1.0
    shear: bool = False
    eccentric: bool = False  # The girders' axes lie below the slab, whose membrane action then couples them.
    wheels_on_slab: bool = False

    @classmethod
    def random(cls, rng):
        edges = rng.uniform(0, 0.3, 2)
        return cls(
            modulus=rng.uniform(1, 1.2),
            fixity=tuple(rng.uniform(0, 0.15, 2)),
            edge_stiffness=tuple(1 + edges),
            edge_soffit=tuple(1 + edges * rng.uniform(0.15, 0.45, 2)),  # A parapet stiffens, and raises the axis.
            slab=rng.uniform(0.8, 1.3),
        )


def five_girders(seed):
    rng = np.random.default_rng(seed)
    return built(Deck(), Departures.random(rng), rng)


def other_deck(seed, harsh=False):
    rng = np.random.default_rng(seed)
    deck, departures = Deck.random(rng), Departures.random(rng)
    departures = replace(departures, scatter=rng.uniform(0.01, 0.03), yielding_share=0.2 * (rng.random() < 0.5))
    if harsh:
        departures = replace(
            departures, torsion=2 ** rng.uniform(-1, 1), shear=True, eccentric=True, wheels_on_slab=True
        )
    return built(deck, departures, rng)


def harsh_deck(seed):
    return other_deck(seed, harsh=True)


def built(deck, departures, rng):
    grillage = Grillage(deck, departures, rng)
    gauges = {
        name: Strain(deck.lines[girder][at], piece, deck.soffit * grillage.at_edge(departures.edge_soffit, girder))
        for name, (girder, at, piece) in deck.strain_gauges().items()
    }
    gauges |= {name: Deflection(grillage.joints[girder][at]) for name, (girder, at) in deck.deflection_gauges().items()}
    cases, other_cases = (
        {name: [Placed(at[0], partial(grillage.truck, *at)) for at in case] for name, case in deck.cases(other).items()}
        for other in (False, True)
    )
    return TrueBridge(
        drawings=deck.tables(),
        other_loads=deck.load_tables(other=True),
        frame=grillage.frame,
        elements=grillage.elements,
        gauges=gauges,
        gauge_factors=rng.normal(1, GAUGE_FACTOR_ERROR, len(gauges)),
        cases=cases,
        other_cases=other_cases,
        damageable=list(grillage.elements),
        girders=deck.lines,
        metre=deck.metre,
    )


class Grillage:
    """Girders in short elements, with a strip of slab between them at every node."""

    def __init__(self, deck, departures, rng):
        self.deck, self.departures, self.frame = deck, departures, Frame()
        self.joints, self.nodes, self.elements = [], [], {}
        for girder in range(deck.girders):
            self._add_girder(girder, rng)
        self.along = np.array([self.frame.points[node][0] for node in self.nodes[0]])
        self.across = deck.spacing * np.arange(deck.girders)
        slabs = [self._beam(deck.slab_section(width)) for width in np.convolve(np.diff(self.along), [0.5, 0.5])]
        self.strips = [
            [self.frame.element(*ends, slab.scaled(departures.slab)) for *ends, slab in zip(*pair, slabs, strict=True)]
            for pair in pairwise(self.nodes)
        ]

    def at_edge(self, factors, girder):
        return {0: factors[0], self.deck.girders - 1: factors[1]}.get(girder, 1.0)

    def truck(self, name, x, y, reverse, off_the_mark):
        truck, (x, y) = TRUCKS[name], np.add((x, y), off_the_mark)
        wheel = self._wheel_on_slab if self.departures.wheels_on_slab else self._wheel_on_girders
        for weight, behind in zip(truck["axles"], np.cumsum([0, *truck["spacing"]]), strict=True):
            for side in (-0.5, 0.5):
                yield from wheel(x + behind if reverse else x - behind, y + side * truck["track"], weight / 2)

    def _wheel_on_girders(self, x, y, weight):
        for girder, share in lever_rule(self.across, y):
            for station, part in lever_rule(self.along, x - self.deck.point(girder, 0)[0]):
                yield self.nodes[girder][station], UZ, -weight * share * part

    def _wheel_on_slab(self, x, y, weight):
        (bay, _), (_, fraction) = lever_rule(self.across, y)
        for station, part in lever_rule(self.along, x - self.deck.skew * y):
            yield from self.frame.point_load(self.strips[bay][station], fraction, weight * part)

    def _beam(self, section):
        torsional = SHEAR_MODULUS * section["J"] * self.departures.torsion
        beam = Beam(MODULUS * section["A"], torsional, MODULUS * section["Iz"], MODULUS * section["Iy"])
        return beam.scaled(self.departures.modulus)

    def _add_girder(self, girder, rng):
        deck, departures, frame = self.deck, self.departures, self.frame
        beam = self._beam(deck.girder_section)
        if departures.shear:
            beam = beam._replace(shear=departures.modulus * SHEAR_MODULUS * 0.3 * deck.depth)  # The web takes it.
        if departures.eccentric:
            above_soffit = -deck.soffit * self.at_edge(departures.edge_soffit, girder)
            beam = beam._replace(eccentricity=deck.depth - SLAB / 2 - above_soffit)
        beam = beam.scaled(self.at_edge(departures.edge_stiffness, girder))
        joints = [frame.node(*deck.point(girder, along), 0) for along in deck.joints]
        for name, ends, length in zip(deck.lines[girder], pairwise(joints), np.diff(deck.joints), strict=True):
            self.elements[name] = frame.member(*ends, beam.scaled(rng.normal(1, departures.scatter)), pieces_of(length))
        self.joints.append(joints)
        self.nodes.append(
            [joints[0], *(frame.ends[at][1] for name in deck.lines[girder] for at in self.elements[name])]
        )

        frame.supports[joints[0], UX] = np.inf
        for at in deck.supports:
            yields = rng.random() < departures.yielding_share
            frame.supports[joints[at], UZ] = BEARING_LOAD / rng.uniform(1e-4, 4e-4) if yields else np.inf
            if girder == 0:
                frame.supports[joints[at], UY] = np.inf
        for end, fixity in zip((0, -1), departures.fixity, strict=True):
            frame.supports[joints[end], RY] = 2 * beam.vertical / deck.spans[end] * fixity / (1 - fixity)
