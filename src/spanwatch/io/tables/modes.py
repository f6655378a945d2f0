"""Write identified modes as a table, with a row for each mode of each record."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from spanwatch.io.files import PathLike
from spanwatch.io.tables.writer import write_rows
from spanwatch.modal.cables import cable_forces
from spanwatch.modal.results import IdentifiedModes
from spanwatch.modal.sensors import Sensors
from spanwatch.record import name_key

_COLUMNS = "file,start,track,frequency,frequency_sd,damping,damping_sd,complexity,complexity_sd"
_CABLE_COLUMNS = "cable", "harmonic", "force", "force_sd"
MODES_MARK = _COLUMNS.encode()


def write_modes(records: Iterable[IdentifiedModes], path: PathLike, *, sensors: Sensors | Any = None) -> None:
    """Write identified modes as CSV, with a row for each mode of each record.

    Parameters
    ----------
    records : iterable of IdentifiedModes
        The modes, as from `track_modes`.
    path : path
        The file to write.
    sensors : Sensors or data frame, optional
        The sensors table. If it has stay cables, the row of each harmonic gives its cable's force.
    """
    every = [records] if isinstance(records, IdentifiedModes) else list(records)
    table = None if sensors is None else Sensors.of(sensors)
    table = table if table and table.on_cable.any() else None
    header = [
        *_COLUMNS.split(","),
        *(_CABLE_COLUMNS if table else ()),
        *_labels("condition", (modes.conditions for modes in every)),
        *_labels("shape", (modes.names for modes in every)),
    ]
    keys = list(map(name_key, header))
    write_rows(chain([header], (row for modes in every for row in _rows(modes, keys, table))), path)


def _labels(prefix: str, names: Iterable[Iterable[str]]) -> list[str]:
    """One for each name, as it is first spelled."""
    first: dict[str, str] = {}
    for name in dict.fromkeys(chain.from_iterable(names)):
        first.setdefault(name_key(name), f"{prefix}:{name}")
    return list(first.values())


def _rows(modes: IdentifiedModes, keys: Sequence[str], sensors: Sensors | None) -> Iterator[list[Any]]:
    line, shape_keys = modes.to_dict(), [name_key(f"shape:{name}") for name in modes.names]
    line |= {name_key(f"condition:{name}"): value for name, value in modes.conditions.items()}
    harmonics = {
        frequency: dict(zip(_CABLE_COLUMNS, (cable.sensor, number, cable.force, cable.force_sd), strict=True))
        for cable in (cable_forces(modes, sensors) if sensors else ())
        for number, frequency in zip(cable.harmonics, cable.frequencies, strict=True)
    }
    for mode, frequency in zip(line["modes"], modes.frequencies.tolist(), strict=True):
        cells = line | mode | harmonics.get(frequency, {}) | dict(zip(shape_keys, mode["shape"].values(), strict=True))
        yield [_cell(cells.get(key)) for key in keys]


def _cell(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return float(f"{value:.7g}") if math.isfinite(value) else None
