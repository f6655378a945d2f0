"""Lanes: where the wheels run on a model, and the rough road that they run on. Lengths are in m."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import scipy.fft
import scipy.sparse

from spanwatch.errors import ModelError, SettingError, listing
from spanwatch.record import Floats
from spanwatch.structure.assembly import Assembly
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Load
from spanwatch.structure.trucks.track import Track

Roughness = Literal["A", "B", "C", "D"]

SPACING = 0.05  # between the points at which a lane is tabulated
APPROACH = 60.0  # of road at each end, so that vehicles reach the deck already bouncing
_LONGEST = 5000.0
# ISO 8608: the displacement PSD of each class at 0.1 cycles/m, in m³, and the band of a road in cycles/m.
_CLASSES = {"A": 16e-6, "B": 64e-6, "C": 256e-6, "D": 1024e-6}
_BAND = (0.011, 2.83)
_KNOTS = np.array([0.05, 0.35, 0.65, 0.95])  # A member's shapes are cubic, so four places give them exactly.


def lanes_of(assembly: Assembly, case: str | None) -> list[scipy.sparse.csr_array]:
    """For each lane, points × DOFs: the upward displacement of the deck at each point, approaches included.

    The lane runs through the loaded nodes of the case. With no case, each crossing's path is a lane.
    """
    structure = assembly.structure
    if case is not None:
        paths = [[_members_through(structure, case)]]
    else:
        paths = [list(map(list, crossing.path)) for crossing in structure.crossings.values() if crossing.path]
    if not paths:
        raise ModelError(
            "traffic needs a lane. Give a `path` under [crossings], or a `case=` that loads the deck's nodes in order."
        )
    try:
        lanes = list(map(structure.tracks, paths))
    except ValueError:  # A crossing's path was checked with the model.
        raise ModelError(f"cases.{case}: the lane passes a member twice. List each node once, in order.") from None
    return [_tabulated(assembly, tracks) for tracks in lanes]


def road_profile(points: int, roughness: Roughness, rng: np.random.Generator) -> Floats:
    """The height of a random road at each point. Its PSD falls with the square of the spatial frequency."""
    if roughness not in _CLASSES:
        raise SettingError(f"`roughness=` is '{roughness}', which is no road class. Choose from: {listing(_CLASSES)}.")
    cycles = scipy.fft.rfftfreq(points, SPACING)
    inside = (cycles >= _BAND[0]) & (cycles <= _BAND[1])
    amplitudes = inside * np.sqrt(2 * _CLASSES[roughness] * cycles[1]) * 0.1 / np.maximum(cycles, _BAND[0])
    heights: Floats = scipy.fft.irfft(amplitudes * np.exp(2j * np.pi * rng.random(len(cycles))), points) * points / 2
    return heights


def _members_through(structure: Structure, case: str) -> list[str]:
    joining = {frozenset(member.nodes): name for name, member in structure.members.items()}
    nodes = [load.node or "" for load in structure.load_cases[case]]
    steps = list(map(frozenset, pairwise(nodes)))
    if not steps or not all(step in joining for step in steps):
        raise ModelError(
            f"cases.{case}: its loads make no lane. Load each node along the deck in order, so that a member joins "
            "each to the next, or leave out `case=` and add a lane under [crossings]."
        )
    return [joining[step] for step in steps]


def _tabulated(assembly: Assembly, tracks: Sequence[Track]) -> scipy.sparse.csr_array:
    """The mean over the lines of wheels, which share an axle's force equally."""
    leads = np.array([tracks[0].lead_of(track) for track in tracks])
    leads -= leads.min()
    length = max(lead + track.ends[-1] for lead, track in zip(leads, tracks, strict=True))
    if length > _LONGEST:
        raise ModelError(f"a lane is {length:g} long, and the limit is {_LONGEST:g} m. Give the model in N, m and kg.")
    distances = np.arange(-APPROACH, length + APPROACH + SPACING, SPACING)
    lines = [_along(assembly, track, distances - lead) for lead, track in zip(leads, tracks, strict=True)]
    lane = scipy.sparse.csr_array(sum(lines[1:], lines[0]) / len(lines))
    if not lane.count_nonzero():
        raise ModelError(
            f"the deck cannot move along {assembly.structure.up} under a lane. Check its supports and `up`."
        )
    return lane


def _along(assembly: Assembly, track: Track, distances: Floats) -> scipy.sparse.csr_array:
    lengths, up = np.diff(track.ends), {f"f{assembly.structure.up}": 1.0}
    knots = (track.ends[:-1, None] + lengths[:, None] * _KNOTS).ravel()
    at_knots = assembly.load_patterns(Load.from_dict((track.place(knot) or {}) | up) for knot in knots)
    on_deck = np.flatnonzero((distances >= 0) & (distances <= track.ends[-1]))
    members = np.searchsorted(track.ends[1:-1], distances[on_deck])
    fractions = (distances[on_deck] - track.ends[members]) / lengths[members]
    weights = np.vander(fractions, 4) @ np.linalg.inv(np.vander(_KNOTS))
    entries = weights.ravel(), (on_deck.repeat(4), (4 * members[:, None] + np.arange(4)).ravel())
    cubics = scipy.sparse.csr_array(entries, shape=(len(distances), len(knots)))
    return scipy.sparse.csr_array(cubics @ scipy.sparse.csr_array(at_knots.T))
