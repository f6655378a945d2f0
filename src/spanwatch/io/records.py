"""Read a vibration record from a file of any known format, or from a data frame."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

from spanwatch.errors import concerning
from spanwatch.io.cleaning import without_marks
from spanwatch.io.column_names import weather_channels
from spanwatch.io.contents import Found
from spanwatch.io.files import PathLike, is_path, source_name
from spanwatch.io.formats import read_any, sliced_if_long
from spanwatch.io.long_file import LongFile
from spanwatch.io.time.joining import join
from spanwatch.io.time.sampling_rate import RateOptions, settled_rate
from spanwatch.io.to_record import assembled
from spanwatch.record import Record, absent


def read(
    path: PathLike | Sequence[PathLike] | Any,
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    *,
    assumed_rate: float | None = None,
    part: str | None = None,
    same_start: bool = False,
) -> Record:
    """Read a file or a data frame, and note in the record whatever was skipped or changed.

    The rate is `rate`, or else the file's own, or else `assumed_rate`: it is never guessed. `channels`
    picks sensors by name, in that order. `part` picks a sheet, variable, group or member where a file has
    several. A list of files is joined by time, as by `join`.
    """
    sources = path if isinstance(path, list | tuple) else [path]
    return RecordFile(sources, rate, channels, assumed_rate=assumed_rate, part=part, same_start=same_start).read()


@dataclass(frozen=True, eq=False)
class RecordFile:
    """A record that is yet to be read, with the options of `read`. Several `paths` are joined by time."""

    paths: Sequence[PathLike | Any]
    rate: float | None = None
    channels: Sequence[str] | None = None
    _: KW_ONLY
    assumed_rate: float | None = None
    part: str | None = None
    same_start: bool = False
    folder: Path = field(default_factory=Path.cwd)  # so that a path means the same on a cluster's workers

    def __post_init__(self) -> None:
        if is_path(self.paths):
            object.__setattr__(self, "paths", [self.paths])

    @classmethod
    def of(cls, file: "PathLike | RecordFile") -> "RecordFile":
        return file if isinstance(file, RecordFile) else cls([file])

    @property
    def source(self) -> str:
        return "+".join(map(source_name, self.paths))

    def read(self) -> Record:
        records = []
        for path in self.paths:
            with concerning(source_name(path)):
                found = read_any(self.folder / path, self.part) if is_path(path) else _frame(path)
                records.append(replace(_record(found, self._options), source=source_name(path)))
        record = records[0] if len(records) == 1 else join(records, same_start=self.same_start)
        with concerning(record.source):
            return _chosen(record, self.channels)

    def open(self) -> Record | LongFile:
        """As `read`, but a long file stays on the disk, and is read a block at a time."""
        with concerning(self.source):
            alone = len(self.paths) == 1 and is_path(self.paths[0])
            if alone and (sliced := sliced_if_long(self.folder / self.paths[0], self.part)):

                def rows(start: int, stop: int, options: RateOptions) -> Record:
                    return _chosen(_record(sliced.rows(start, stop), options), self.channels)

                if (long := LongFile(self.source, sliced.length, rows, self._options)).reads_in_blocks():
                    return long
        return self.read()

    @property
    def _options(self) -> RateOptions:
        return RateOptions(self.rate, self.assumed_rate)


def _record(found: Found, options: RateOptions) -> Record:
    if not isinstance(found, Record):
        return assembled(found, options)
    rate, origin = settled_rate(options, found.rate)
    slow = tuple(map(without_marks, found.slow))
    return without_marks(replace(found, rate=rate, slow=slow, notes=(*found.notes, origin)))


def _frame(frame: Any) -> Found:
    from spanwatch.frames import as_polars
    from spanwatch.io.text.columns import frame_contents  # Polars is slow to import.

    return frame_contents(as_polars(frame))


def _chosen(record: Record, channels: Sequence[str] | None) -> Record:
    """Temperature and the like stay at hand as conditions when they are not chosen as sensors."""
    if channels is None:
        return record
    return record.keeping(channels, absent(weather_channels(record), channels))
