"""Measured conditions, such as temperature, and the range of them that a baseline covers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from spanwatch.errors import RecordError, listing, suggestion
from spanwatch.frames import NamedTable, named_table, numbers_by_name
from spanwatch.record import Floats, Record, absent, name_key
from spanwatch.tabular import is_frame

Conditions = Mapping[str, float]


class ConditionsByFile:
    """A record is looked up by as much of its path as the table gives."""

    def __init__(self, table: NamedTable, source: str) -> None:
        self._source = source
        if not table.numbers:
            raise RecordError("it has no column of numbers. Give a `file` column and, say, a `temperature` column.")
        self._rows: dict[tuple[str, ...], dict[str, float]] = {}
        for row, (line, file) in enumerate(zip(table.lines, table.texts["file"], strict=True)):
            if _parts(file) in self._rows:
                raise RecordError(f"line {line} names '{file}' again. Give each record one line.")
            self._rows[_parts(file)] = {name: float(values[row]) for name, values in table.numbers.items()}
        self._by_name: dict[str, list[tuple[str, ...]]] = {}
        for parts in filter(None, self._rows):
            self._by_name.setdefault(parts[-1], []).append(parts)

    def of(self, record_path: object) -> dict[str, float]:
        """Look up one record.

        Parameters
        ----------
        record_path : path
            The record's file.

        Returns
        -------
        dict
            Its conditions by name.
        """
        parts = _parts(record_path)
        named = self._by_name.get(parts[-1]) or self._by_name.get(PureWindowsPath(parts[-1]).stem, [])
        # Folders count as far as both paths name them.
        found = [key for key in named if all(a == b for a, b in zip(key[-2::-1], parts[-2::-1], strict=False))]
        found = [key for key in found if len(key) <= len(parts)] or found
        if named and not found:
            raise RecordError(f"{self._source}: it has {parts[-1]} only in other folders than {record_path}. Add it.")
        if len(found) != 1:
            cause = "it has several lines for" if found else "it has no line for"
            raise RecordError(f"{self._source}: {cause} {record_path}. {suggestion(parts[-1], self._by_name)}")
        return self._rows[found[0]]


def _parts(path: object) -> tuple[str, ...]:
    return PureWindowsPath(name_key(str(path))).parts  # It knows both kinds of slash.


def by_file_or_row(sources: Sequence[str], conditions: Any) -> ConditionsByFile | list[Conditions]:
    """For the records with these sources. A frame goes by a column that names them, or else has a row for each."""
    if isinstance(conditions, ConditionsByFile):
        return conditions
    if is_frame(conditions):
        column = getattr(conditions, "ndim", 2) == 1 and len(sources) > 1
        table = named_table(conditions.to_frame() if column else conditions, ("file",), "file")
        stems = {PureWindowsPath(name_key(source)).stem for source in sources}
        for label, texts in table.texts.items():
            if label == "file" or not stems.isdisjoint(PureWindowsPath(name_key(text)).stem for text in texts):
                return ConditionsByFile(replace(table, texts={"file": texts}), "the conditions")
        rows = [{name: float(values[row]) for name, values in table.numbers.items()} for row in range(len(table.lines))]
    elif isinstance(conditions, str) or not isinstance(conditions, Iterable):
        raise RecordError("`conditions=` is no table. Give dictionaries, a data frame or a ConditionsTable.")
    else:
        rows = [
            numbers_by_name(row, "conditions")
            for row in ([conditions] if isinstance(conditions, Mapping) else conditions)
        ]
    if len(rows) != len(sources):
        raise RecordError(
            f"there are {len(sources)} record(s) and {len(rows)} set(s) of conditions. Give one for each."
        )
    return list(rows)


def for_each(sources: Sequence[str], conditions: Any) -> list[Conditions]:
    given = by_file_or_row(sources, conditions)
    return given if isinstance(given, list) else list(map(given.of, sources))


def with_conditions_apart(record: Record, names: Sequence[str]) -> Record:
    """With these channels among the slow ones. A logger may record them like any sensor."""
    if not names:
        return record
    sensors = absent(record.names, names)
    return record.keeping(sensors or record.names, absent(record.names, sensors))


def as_values(conditions: Conditions, names: Sequence[str]) -> Floats:
    given = {
        name_key(name): value for name, value in conditions.items() if isinstance(value, Real) and math.isfinite(value)
    }
    if missing := [name for name in names if name_key(name) not in given]:
        raise RecordError(f"its conditions give no {listing(missing)}. Fill in every condition of the baseline.")
    return np.array([given[name_key(name)] for name in names], dtype=float)


def unseen(values: Floats, healthy: Floats, records: int, names: Sequence[str]) -> list[str]:
    """A phrase for each value outside the healthy range. A few records seldom span all that is usual."""
    lowest, highest = healthy.min(axis=0), healthy.max(axis=0)
    margin = (highest - lowest) * (0.1 + 2 / max(records, 5))
    return [
        f"{names[index]} is {values[index]:.4g}, and the baseline covers {lowest[index]:.4g} to {highest[index]:.4g}"
        for index in np.flatnonzero((values < lowest - margin) | (values > highest + margin)).tolist()
    ]
