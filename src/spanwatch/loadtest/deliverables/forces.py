"""The forces in the members under the test's loads, as drawn and as calibrated, and how the girders share them."""

import numpy as np

from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.results import Table
from spanwatch.record import Floats
from spanwatch.structure.as_built import Solution
from spanwatch.structure.lines import member_lines
from spanwatch.structure.rating import EFFECTS

_STATIONS = 40  # along a deck
_ABREAST = 0.03  # of a line's length: gauges this close along it are on one section of the deck
_LOADED = 0.2  # of the largest moment. Below it, shares are mostly noise.


def member_forces(response: ModelResponse, solutions: dict[str, Solution], measured: Floats) -> Table:
    """By member and effect, the largest in any case that was tested: at its ends, its middle or a point load."""
    assembly, tested = response.assembly, np.isfinite(measured).any(axis=1)
    loaded = {name: {load.fraction or 0 for _, load in loads} for name, loads in assembly.loading.on_members.items()}
    places = [(name, at) for name in response.structure.members for at in sorted({0, 0.5, 1, *loaded.get(name, ())})]
    sections = assembly.sections(places)
    starts = np.flatnonzero(np.diff(sections.owners, prepend=-1))
    table: Table = {name: {} for name in response.structure.members}
    for label, solution in solutions.items():
        forces = solution.section_forces(sections)[..., tested]
        high, low = np.maximum.reduceat(forces.max(axis=2), starts), np.minimum.reduceat(forces.min(axis=2), starts)
        for (name, member), row in zip(
            response.structure.members.items(), np.where(high > -low, high, low), strict=True
        ):
            for effect in EFFECTS if member.type == "beam" else ["axial"]:
                table[name].setdefault(effect, {})[label] = float(row[EFFECTS[effect]])
    return table


def distribution_factors(response: ModelResponse, solutions: dict[str, Solution], measured: Floats) -> Table:
    """By case and girder, its share of the moment across the deck, times the number of trucks.

    The section is that of the largest moment, among those with a strain gauge on every girder if there are any.
    """
    structure = response.structure
    if structure.deck is None or len(structure.deck.lines) < 2:
        return {}
    tracks, gauged = structure.tracks(structure.deck.lines), _gauged_sections(response)
    stations = (np.arange(_STATIONS) + 0.5) / _STATIONS
    places = [[track.place(at * track.ends[-1]) or {} for track in tracks] for at in stations]
    sections = response.assembly.sections(
        [response.assembly.gauged.places[gauge] for row in gauged for gauge in row]
        or [(place["member"], place["fraction"]) for row in places for place in row]
    )
    moments = {label: solution.section_forces(sections)[:, EFFECTS["moment"]] for label, solution in solutions.items()}
    if gauged:
        chosen = np.ravel(gauged)
        per_moment = response.assembly.fibres[chosen, EFFECTS["moment"], None]
        moments["measured"] = measured.T[response.assembly.strain_gauges[chosen]] / per_moment
    moments = {label: each.reshape(-1, len(tracks), len(measured)) for label, each in moments.items()}
    totals, table, girders = np.abs(moments["drawn"].sum(axis=1)), {}, list(member_lines(structure))
    for case, (name, vehicles) in enumerate(structure.vehicles.items()):
        if np.isfinite(measured[case]).any() and totals[:, case].max() > _LOADED * totals.max():
            across = {label: each[totals[:, case].argmax(), :, case] for label, each in moments.items()}
            shares = {
                label: each * max(1, len(vehicles)) / total
                for label, each in across.items()
                if abs(total := each.sum()) > 0
            }
            table[name] = {
                girder: {label: float(each[i]) for label, each in shares.items()} for i, girder in enumerate(girders)
            }
    return table


def _gauged_sections(response: ModelResponse) -> list[list[int]]:
    """For each, the strain gauge on each girder that is farthest from its centroid."""
    structure, assembly = response.structure, response.assembly
    outermost = np.argsort(-np.abs(assembly.fibres[:, EFFECTS["moment"]]), kind="stable")
    bending = [(gauge, *assembly.gauged.places[gauge]) for gauge in outermost.tolist() if assembly.fibres[gauge, 5]]
    lines = [
        {gauge: track.distance(member, at) / track.ends[-1] for gauge, member, at in bending if member in track.names}
        for track in structure.tracks(structure.deck.lines if structure.deck else ())
    ]
    rows = {
        tuple(next((gauge for gauge, at in line.items() if abs(at - station) < _ABREAST), -1) for line in lines)
        for station in lines[0].values()
    }
    return [list(row) for row in sorted(rows) if -1 not in row]
