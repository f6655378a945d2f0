"""Which tables are read, which cannot change a linear static solution, and which are refused: all others."""

import re
from collections.abc import Iterator
from itertools import islice

from spanwatch.errors import ModelError, listing
from spanwatch.io.models.sap.tables import Row, Tables


def _any_of(*patterns: str) -> str:
    return "|".join(patterns)


_READ = _any_of(
    "PROGRAM CONTROL|ACTIVE DEGREES OF FREEDOM|ANALYSIS OPTIONS|COORDINATE SYSTEMS|CONNECTIVITY - FRAME",
    "JOINT (COORDINATES|(RESTRAINT|MERGE NUMBER) ASSIGNMENTS|SPRING ASSIGNMENTS 1 - UNCOUPLED|LOADS - FORCE)",
    "(JOINT|FRAME) LOCAL AXES ASSIGNMENTS 1 - TYPICAL",
    "FRAME (SECTION|AUTO MESH|INSERTION POINT|OFFSET ALONG LENGTH) ASSIGNMENTS|FRAME PROPERTY MODIFIERS",
    "FRAME RELEASE ASSIGNMENTS (1 - GENERAL|2 - PARTIAL FIXITY)|FRAME LOADS - (POINT|DISTRIBUTED|GRAVITY)",
    "FRAME TENSION AND COMPRESSION LIMITS|(LOAD PATTERN|LOAD CASE|ANALYSIS CASE|COMBINATION) DEFINITIONS",
)
# Loads that a model file cannot hold. The cases that use their patterns are left out.
OTHER_LOADS = _any_of(
    "FRAME LOADS - (TEMPERATURE|STRAIN|DEFORMATION|TARGET FORCE|OPEN STRUCTURE WIND.*)",
    "JOINT LOADS - GROUND DISPLACEMENT|AUTO (SEISMIC|WIND|WAVE)\\b.*|MULTI-STEP MOVING LOAD.*",
)
_HARMLESS = _any_of(
    # Definitions, which act only through an assignment or a case that is checked.
    "(MATERIAL|FRAME SECTION|SECTION DESIGNER|AREA SECTION) PROPERT.*|(LINK|SOLID) PROPERTY DEFINITIONS.*",
    "(CABLE SECTION|TENDON SECTION|CONSTRAINT|JOINT PATTERN|GENERALIZED DISPLACEMENT) DEFINITIONS.*",
    "LINK FREQUENCY DEPENDENT PROPERTIES.*|HINGES DEF.*|CASE - .*|FUNCTION - .*|JOINT PATTERN ASSIGNMENTS",
    "VEHICLES .*|(FLOATING )?LANE .*|PATH .*|BRIDGE (?!OBJECT).*|.* BRIDGE OBJECT FLAGS|GROUPS [134] .*|MASS SOURCE",
    "MASSES 1 - MASS SOURCE|NAMED PROPERTY SETS.*|FRAME LOAD TRANSFER OPTIONS",
    # Design, display and bookkeeping.
    "(PREFERENCES|OVERWRITES|OPTIONS|NAMED SETS) - .*|AUTO COMBINATION .*|FRAME DESIGN PROCEDURES|REBAR SIZES",
    "(STEEL|CONCRETE|ALUMINUM|COLD FORMED) (DESIGN|DETAILS) .*|(GENERAL )?GRID LINES|GENERAL GRIDS|SECTION CUT.*",
    "PROJECT INFORMATION|DATABASE .*|TABLES AUTOMATICALLY SAVED.*|FRAME OUTPUT STATION ASSIGNMENTS|NAMED VIEWS.*",
    ".* VEHICLE RESPONSE COMPONENT OVERWRITES|MATERIAL LIST .*",
    # Results.
    "JOINT (DISPLACEMENTS|REACTIONS|VELOCITIES|ACCELERATIONS).*|ELEMENT (JOINT )?(FORCES|STRESSES) .*|BASE REACTIONS",
    "ASSEMBLED JOINT MASSES|MODAL (LOAD|PARTICIPAT|PERIODS).*|OBJECTS AND ELEMENTS .*|ANALYSIS MESSAGES",
    "RESPONSE SPECTRUM MODAL INFORMATION|BUCKLING FACTORS|TOTAL ENERGY COMPONENTS",
)
_NOTED = {
    "GROUPS 2 - ASSIGNMENTS": "Groups are left out, since here a group means members that lose stiffness together.",
    "(JOINT|FRAME) ADDED MASS.*": "Added masses are left out. They matter to dynamics only.",
    "FRAME HINGE ASSIGNS.*": "Plastic hinges are left out. The model is linear.",
}
_REFUSED = {
    "(CONNECTIVITY - )?AREA.*": "areas",
    "(CONNECTIVITY - )?SOLID.*": "solids",
    "(CONNECTIVITY - )?LINK.*": "links",
    "(CONNECTIVITY - )?CABLE.*": "cables",
    "(CONNECTIVITY - )?TENDON.*": "tendons",
    "JOINT CONSTRAINT.*": "constraints",
    "BRIDGE OBJECT.*": "bridge objects",
    "FRAME SPRING.*": "line springs",
    "JOINT SPRING.*": "coupled springs",
    "JOINT PANEL ZONE.*": "panel zones",
    "FRAME P-DELTA.*": "P-delta forces",
    "FRAME CURVE.*": "curved frames",
    ".* LOCAL AXES .*": "advanced local axes",
}
_REMEDY = "Remove or replace them, or solve damage scenarios in your own program and train on their table."


def check_scope(tables: Tables) -> None:
    """Name all that is refused at once, so that the user need not find it a piece at a time."""
    refused: dict[str, str] = {}
    for table in sorted(tables, key=lambda table: not table.startswith("CONNECTIVITY")):
        if not any(re.fullmatch(known, table) for known in (_READ, OTHER_LOADS, _HARMLESS, *_NOTED)):
            kind = next((kind for pattern, kind in _REFUSED.items() if re.fullmatch(pattern, table)), None)
            if kind is None:
                refused[table] = f'the unknown table "{table:.80}"'
            elif kind not in refused:
                refused[kind] = _described(kind, list(islice(tables.rows(table), 4)))
    for kind, rows in _refused_rows(tables):
        if rows:
            refused[kind] = _described(kind, rows[:4])
    if refused:
        raise ModelError(
            f"it holds what may change the stiffness or loads, and Spanwatch cannot import: "
            f"{listing(refused.values())}. {_REMEDY}"
        )


def passed_over(tables: Tables) -> list[str]:
    return [note for pattern, note in _NOTED.items() if any(re.fullmatch(pattern, table) for table in tables)]


def _refused_rows(tables: Tables) -> Iterator[tuple[str, list[Row]]]:
    """These tables are in most files, and are harmless while their rows keep the defaults."""
    yield "curved frames", [row for row in tables.rows("CONNECTIVITY - FRAME") if row.yes("IsCurved")]
    yield "insertion point offsets", list(filter(_is_offset, tables.rows("FRAME INSERTION POINT ASSIGNMENTS")))
    yield "rigid end offsets", list(filter(_is_rigid, tables.rows("FRAME OFFSET ALONG LENGTH ASSIGNMENTS")))
    limits = tables.rows("FRAME TENSION AND COMPRESSION LIMITS")
    yield "tension or compression limits", [row for row in limits if row.yes("TensLimit") or row.yes("CompLimit")]
    yield "modified geometry", [row for row in tables.rows("ANALYSIS OPTIONS") if row.is_set("GeomMod")]
    yield "mixed units", [row for row in tables.rows("DATABASE FORMAT TYPES") if not row.yes("UnitsCurr", "yes")]


def _is_offset(row: Row) -> bool:
    plain = ("frame", "cardinalpt", "coordsys", "mirror2", "mirror3", "transform", "stifftransform", "guid")
    at_centroid = (row.get("CardinalPt") or "10").split("(")[0].strip() == "10"
    return not at_centroid or any(row.is_set(field) for field in row.fields if field not in plain)


def _is_rigid(row: Row) -> bool:
    row.allow("Frame Type LengthI LengthJ RigidFactor")
    return row.is_set("RigidFactor") and (row.is_set("LengthI") or row.is_set("LengthJ") or not row.get("LengthI"))


def _described(kind: str, rows: list[Row]) -> str:
    objects = [" ".join(next(iter(row.fields.values()))) for row in rows[:3]] + ["..."] * (len(rows) > 3)
    return f'{kind} ({", ".join(objects)}; table "{rows[0].table}", line {rows[0].line})'
