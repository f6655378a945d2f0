"""Where the sensors stand, which way they measure, and which of them are neighbours."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy  # Its modules load on first use.

from spanwatch.errors import RecordError, listing
from spanwatch.frames import NamedTable, named_table
from spanwatch.record import Floats, Mask, absent, as_names, name_key, positions
from spanwatch.tabular import Columns, Tabular, is_frame

TEXT_COLUMNS = ("name", "direction")
_ARRAYS = ("positions", "directions", "lengths", "masses")
_ALIGNED = 0.8  # the cosine of 37°
_MOST_NEIGHBOURS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Sensors(Tabular):
    """The places and directions of a structure's sensors, as `read_sensors` gives them.

    `to_frame()` has the columns `name`, `x`, `y`, `z`, `direction`, `length` and `mass`.

    Attributes
    ----------
    names : tuple of str
        The sensors' channels.
    positions : ndarray, shape (sensors, 3)
        Their x, y and z, in any one unit of length.
    directions : ndarray, shape (sensors, 3)
        The unit vectors along which they measure.
    lengths, masses : ndarray, shape (sensors,)
        The free length of the stay cable that each is on, in m, and its mass per length, in kg/m. They are NaN
        for a sensor that is on no cable.
    """

    names: tuple[str, ...]
    positions: Floats
    directions: Floats
    lengths: Floats
    masses: Floats

    @classmethod
    def of(cls, given: Sensors | Any) -> Sensors:
        """Take a sensors table as it is, or from a pandas or Polars frame."""
        if isinstance(given, Sensors):
            return given
        if not is_frame(given):
            raise RecordError("`sensors=` is no table. Give a data frame, or spanwatch.read_sensors(path).")
        return sensors_in(named_table(given, TEXT_COLUMNS, "name"), "row")

    def select(self, names: Sequence[str]) -> Self:
        """Choose sensors by name.

        Parameters
        ----------
        names : sequence of str
            The channels to keep, in the order wanted.

        Returns
        -------
        Sensors
            Only those, spelled as in `names`.
        """
        names = as_names(names)
        if missing := absent(names, self.names):
            spare = absent(self.names, names)
            raise RecordError(
                f"the sensors table has no row for the channel {listing(missing)}. Add it, or choose the sensors "
                "with `channels=`." + f" Its unused rows are {listing(spare)}." * bool(spare)
            )
        rows = positions(names, self.names)
        return type(self)(tuple(names), *(getattr(self, name)[rows] for name in _ARRAYS))

    @property
    def on_cable(self) -> Mask:
        """Whether each sensor is on a stay cable."""
        return np.isfinite(self.lengths)

    def pairs(self) -> list[tuple[str, str]]:
        """Find which sensors are neighbours.

        Two sensors are neighbours if they measure about the same direction, and no third such sensor is nearer to
        both than they are to each other. This is the relative neighbourhood graph. A sensor on a stay cable
        pairs only with others that give the same length and mass.

        Returns
        -------
        list of (str, str)
            In the order of the table. No sensor is in more than 12.
        """
        count = len(self.names)
        apart = scipy.spatial.distance.cdist(self.positions, self.positions)
        # Sensors at one point form a chain, in the order of the table.
        apart += 1e-9 * (apart.max(initial=0) or 1) * np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
        cables = np.nan_to_num(np.column_stack([self.lengths, self.masses]))
        apart[np.abs(self.directions @ self.directions.T) < _ALIGNED] = np.inf
        apart[scipy.spatial.distance.cdist(cables, cables) > 0] = np.inf
        found = []
        for first in range(count):
            later = first + 1 + np.flatnonzero(np.isfinite(apart[first, first + 1 :]))
            detours = np.maximum(apart[first], apart[later]).min(axis=1)
            found += [(first, second) for second in later[detours >= apart[first, later]].tolist()]
        kept, degrees = [], np.zeros(count, dtype=int)
        for pair in sorted(found, key=lambda pair: apart[pair]):
            if degrees[list(pair)].max() < _MOST_NEIGHBOURS:
                degrees[list(pair)] += 1
                kept.append(pair)
        return [(self.names[first], self.names[second]) for first, second in sorted(kept)]

    def to_dict(self) -> dict[str, Any]:
        """Give the table as values that JSON can hold, for `from_dict`."""
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return {"names": list(self.names)} | {
            name: np.where(np.isnan(values), np.array(None), values).tolist() for name, values in arrays.items()
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """Make the table again from what `to_dict` gave."""
        count = len(stored["names"])
        shapes = zip(_ARRAYS, [(count, 3), (count, 3), (count,), (count,)], strict=True)
        return cls(
            tuple(as_names(stored["names"])), *(np.array(stored[name], float).reshape(shape) for name, shape in shapes)
        )

    def _headline(self) -> str:
        cables = int(self.on_cable.sum())
        return listing(self.names, 6) + f", with {cables} on stay cables" * bool(cables)

    def _columns(self) -> Columns:
        places = dict(zip("xyz", self.positions.T, strict=True))
        directions = list(map(_written, self.directions))
        return {"name": self.names, **places, "direction": directions, "length": self.lengths, "mass": self.masses}


def sensors_in(table: NamedTable, row: str = "line") -> Sensors:
    """`row` is the messages' word for one."""
    # "Mass per length" is the mass.
    numbers = {re.sub(r"^mass\W*(_?per_?|/).*", "mass", name_key(key)): each for key, each in table.numbers.items()}
    if worded := [label for label in table.skipped if name_key(label) in ("x", "y", "z", "length", "mass")]:
        raise RecordError(f"the column '{worded[0]}' holds words. Give numbers.")
    if missing := absent(["name", "x", "y", "z", "direction"], [*table.texts, *numbers]):
        raise RecordError(f"the sensors table has no column {listing(missing)}. Give name,x,y,z,direction.")
    if not table.lines:
        raise RecordError("the sensors table is empty. Give a row for each sensor.")
    names = [re.sub(r"^'(?=[-=+@])", "", name.strip()) for name in table.texts["name"]]
    places = np.column_stack([numbers[axis] for axis in "xyz"])
    cables = np.column_stack([numbers.get(column, np.full(len(names), np.nan)) for column in ("length", "mass")])
    directions, seen = [], set()
    for line, name, place, cable, written in zip(
        table.lines, names, places, cables, table.texts["direction"], strict=True
    ):
        if not name or name_key(name) in seen:
            cause = f"names '{name}' again" if name else "has no name"
            raise RecordError(f"{row} {line} {cause}. Give each channel one row, under its own name.")
        if not np.isfinite(place).all():
            raise RecordError(f"{row} {line}: {name} lacks a coordinate. Give x, y and z, with 0 for an unused one.")
        if not (np.isnan(cable).all() or (np.isfinite(cable) & (cable > 0)).all()):
            raise RecordError(
                f"{row} {line}: {name} does not have both a positive length and a positive mass. Give both for a "
                "sensor on a stay cable, and leave both empty for any other."
            )
        if (direction := _direction(written)) is None:
            raise RecordError(
                f"{row} {line}: the direction of {name} is '{written[:40]}'. Write an axis such as z or -x, or "
                "three numbers with spaces between them, such as 0.6 0 0.8."
            )
        directions.append(direction)
        seen.add(name_key(name))
    return Sensors(tuple(names), places, np.array(directions), *cables.T)


def _direction(written: str) -> Floats | None:
    """A spreadsheet puts an apostrophe before -x, or else turns it into the formula =-x."""
    cell = re.sub("[−\u2013]", "-", written).strip().lstrip("'\u2019=").strip('"()[] ').casefold()
    if axis := re.fullmatch(r"([-+]?) ?([xyz])|([xyz]) ?([-+])", cell):
        along: Floats = np.eye(3)["xyz".index(axis[2] or axis[3])] * (-1 if "-" in cell else 1) + 0.0
        return along
    # Commas mark decimals only where something else parts the three numbers.
    for parts in (cell.split(";"), cell.split(), cell.split(",")):
        with suppress(ValueError):
            vector = np.array([float(part.strip(", ").replace(",", ".")) for part in parts])
            if len(vector) == 3 and 0 < (size := np.linalg.norm(vector)) < np.inf:
                unit: Floats = vector / size
                return unit
    return None


def _written(direction: Floats) -> str:
    if np.count_nonzero(direction) == 1:
        return "-" * bool(direction.sum() < 0) + "xyz"[np.abs(direction).argmax()]
    return " ".join(f"{part:.6g}" for part in direction)
