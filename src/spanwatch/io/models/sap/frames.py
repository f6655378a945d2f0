"""Frames as members: their pieces, axes and releases. Local 1, 2 and 3 are a member's x, y and z."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from spanwatch.io.models.draft import Draft
from spanwatch.io.models.sap.joints import Joints
from spanwatch.io.models.sap.meshing import stations
from spanwatch.io.models.sap.sections import Sections
from spanwatch.io.models.sap.tables import Row, Tables
from spanwatch.record import Floats
from spanwatch.structure.beam import member_axes
from spanwatch.structure.parts import DIRECTIONS, ENDS, Direction, End

_RELEASES: dict[str, tuple[End, Direction]] = {
    f"{force}{letter}": (end, direction)
    for letter, end in zip("IJ", ENDS, strict=True)
    for force, direction in zip(("P", "V2", "V3", "T", "M2", "M3"), DIRECTIONS, strict=True)
}
_PINNED = {"M2I", "M3I", "M2J", "M3J"}
_VERTICAL = 1e-3  # the sine of the angle to z below which SAP2000 takes a frame for a column


@dataclass(frozen=True, eq=False)
class Frame:
    length: float
    axes: Floats  # rows: its 1, 2 and 3 in global axes
    weight: float  # per unit of length
    pieces: dict[str, tuple[float, float]]  # by member, the fractions of the frame's length at its ends


def add_frames(tables: Tables, joints: Joints, draft: Draft) -> dict[str, Frame]:
    rows, blank = tables.by("CONNECTIVITY - FRAME", "Frame"), tables.blank
    ends = {
        name: (row.among("JointI", joints.points), row.among("JointJ", joints.points)) for name, row in rows.items()
    }
    lengths = {name: draft.length(name, pair) for name, pair in ends.items()}
    sections, fields = Sections(tables, rows), " ".join(_RELEASES)
    angles = tables.by("FRAME LOCAL AXES ASSIGNMENTS 1 - TYPICAL", "Frame", rows, "Angle MirrorAbt2 MirrorAbt3")
    releases = tables.by("FRAME RELEASE ASSIGNMENTS 1 - GENERAL", "Frame", rows, f"{fields} PartialFix")
    fixities = tables.by("FRAME RELEASE ASSIGNMENTS 2 - PARTIAL FIXITY", "Frame", rows, fields)
    offsets = tables.by("FRAME OFFSET ALONG LENGTH ASSIGNMENTS", "Frame", rows)
    frames = {}
    for name, path in stations(tables, joints, rows, ends).items():
        start, stop = (joints.points[joint] for joint in ends[name])
        axes = _axes((stop - start) / lengths[name], angles.get(name, blank).number("Angle", 0))
        springs = _end_springs(name, releases.get(name, blank), fixities.get(name, blank))
        _check_clear_ends(name, offsets.get(name, blank), springs)
        pinned = len(path) == 2 and springs.keys() >= _PINNED and not any(springs.values())
        properties = sections.of(rows[name], pinned)
        pieces = draft.divide(name, len(path) - 1)
        outer: dict[End, str] = {"start": pieces[0], "end": pieces[-1]}
        for piece, nodes in zip(pieces, pairwise(path), strict=True):
            free = [_RELEASES[field] for field, stiffness in springs.items() if not stiffness]
            released = {end: [way for at, way in free if at == end] for end in ENDS if outer[end] == piece}
            draft.add_beam(piece, nodes, properties.material, properties.section, axes[1], released)
        for field, stiffness in springs.items():
            end, direction = _RELEASES[field]
            draft.add_spring(stiffness, member=outer[end], end=end, direction=direction)
        spans = dict(zip(pieces, pairwise(path.values()), strict=True))
        frames[name] = Frame(lengths[name], axes, properties.weight, spans)
    return frames


def _axes(along: Floats, angle: float) -> Floats:
    """Axis 2 points upward, or along +x on a column, and the angle then turns it towards axis 3."""
    return member_axes(along, "x" if np.hypot(*along[:2]) < _VERTICAL else "z", angle)


def _end_springs(name: str, releases: Row, fixity: Row) -> dict[str, float]:
    """The stiffness that is left across each release."""
    if releases.yes("PartialFix") and not fixity.fields:
        raise releases.fault(f"frame {name} has partial fixity, but the file lacks its springs. Export every table.")
    for field in _RELEASES if fixity.fields else ():
        if fixity.number(field, 0) and not releases.yes(field):
            raise fixity.fault(f"frame {name} has a spring for {field}, which is not released. Release or remove it.")
    return {field: fixity.number(field, 0) for field in _RELEASES if releases.fields and releases.yes(field)}


def _check_clear_ends(name: str, offsets: Row, springs: dict[str, float]) -> None:
    """An end offset that is not rigid changes nothing, unless that end is released: the release moves to its face."""
    for field in springs:
        if field[0] in "VM" and offsets.is_set(f"Length{field[-1]}"):
            raise offsets.fault(
                f"frame {name} has an end offset at its release {field}, which Spanwatch cannot import. "
                "Remove the offset, or divide the frame at its face."
            )
