"""Read each record's measured conditions: a `file` column, and a column for each condition."""

from pathlib import PureWindowsPath
from typing import Any

from spanwatch.errors import FileError, concerning, suggestion
from spanwatch.io.files import PathLike, source_name
from spanwatch.io.tables.named_table import read_named_table
from spanwatch.record import name_key


class ConditionsTable:
    """From a file or a data frame. A record is looked up by as much of its path as the table gives."""

    def __init__(self, source: PathLike | Any) -> None:
        self._source = source_name(source)
        with concerning(self._source):
            table = read_named_table(source, anchor="file", text=("file",))
            if not table.numbers:
                raise FileError("it has no column of numbers. Give a `file` column and, say, a `temperature` column.")
            self._rows: dict[tuple[str, ...], dict[str, float]] = {}
            for row, (line, file) in enumerate(zip(table.lines, table.texts["file"], strict=True)):
                if _parts(file) in self._rows:
                    raise FileError(f"line {line} names '{file}' again. Give each record one line.")
                self._rows[_parts(file)] = {name: float(values[row]) for name, values in table.numbers.items()}
        self._by_name: dict[str, list[tuple[str, ...]]] = {}
        for parts in filter(None, self._rows):
            self._by_name.setdefault(parts[-1], []).append(parts)

    def of(self, record_path: PathLike) -> dict[str, float]:
        """The table may leave out the folders and the extension."""
        parts = _parts(record_path)
        named = self._by_name.get(parts[-1]) or self._by_name.get(PureWindowsPath(parts[-1]).stem, [])
        # Folders count as far as both paths name them.
        found = [key for key in named if all(a == b for a, b in zip(key[-2::-1], parts[-2::-1], strict=False))]
        found = [key for key in found if len(key) <= len(parts)] or found
        if named and not found:
            raise FileError(f"{self._source}: it has {parts[-1]} only in other folders than {record_path}. Add it.")
        if len(found) != 1:
            cause = "it has several lines for" if found else "it has no line for"
            raise FileError(f"{self._source}: {cause} {record_path}. {suggestion(parts[-1], self._by_name)}")
        return self._rows[found[0]]


def _parts(path: PathLike) -> tuple[str, ...]:
    return PureWindowsPath(name_key(str(path))).parts  # It knows both kinds of slash.
