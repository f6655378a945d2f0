"""Read a vibration record from a file of any known format, or from a data frame."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

from spanwatch.errors import concerning
from spanwatch.frames import as_polars
from spanwatch.io.cleaning import without_marks
from spanwatch.io.column_names import weather_channels
from spanwatch.io.contents import Found
from spanwatch.io.files import PathLike, is_path, source_name
from spanwatch.io.formats import read_any, sliced_if_long
from spanwatch.io.long_file import LongFile
from spanwatch.io.time.joining import join
from spanwatch.io.time.sampling_rate import RateOptions, settled_rate
from spanwatch.io.to_record import assembled
from spanwatch.record import Record, absent, as_names


def read(
    path: PathLike | Sequence[PathLike] | Any,
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    *,
    assumed_rate: float | None = None,
    part: str | None = None,
    same_start: bool = False,
) -> Record:
    """Read a vibration record from a file or a data frame.

    The format is recognised from the content. The record's `notes` say what was skipped or changed.

    Parameters
    ----------
    path : path, list of paths, or data frame
        The source. Several files are joined by time, as by `join`.
    rate : float, optional
        The sampling rate in Hz, for a file that holds none. A rate is never guessed.
    channels : sequence of str, optional
        The sensors to keep, in that order.
    assumed_rate : float, optional
        The rate in Hz to take if neither `rate` nor the file gives one.
    part : str, optional
        The sheet, variable, group or zip member to read, where a file has several.
    same_start : bool, optional
        Whether joined files that hold no date begin together.

    Returns
    -------
    Record
        Its `samples` have the shape (samples, channels), in the file's own units.

    Examples
    --------
    >>> import polars as pl
    >>> read(pl.DataFrame({"time": [0.0, 0.01, 0.02, 0.03], "deck": [0.2, -0.1, 0.4, 0.0]}))
    <Record: the data frame, 0.04 s at 100 Hz of deck>
    """
    sources = path if isinstance(path, list | tuple) else [path]
    return RecordFile(sources, rate, channels, assumed_rate=assumed_rate, part=part, same_start=same_start).read()


@dataclass(frozen=True, eq=False)
class RecordFile:
    """A record that is read only when it is needed.

    `assess`, `inspect`, `learn_baseline` and their versions for many files take it in place of a record.

    Parameters
    ----------
    paths : path or sequence of paths
        The file, or the files to join by time.
    rate, channels, assumed_rate, part, same_start : optional
        As for `read`.
    folder : Path, optional
        What relative paths start from. By default it is the working folder at this moment.
    """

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
    def each_of(cls, files: PathLike | RecordFile | Iterable[PathLike | RecordFile]) -> list[RecordFile]:
        many = [files] if isinstance(files, str) or not isinstance(files, Iterable) else files
        return [file if isinstance(file, RecordFile) else cls([file]) for file in many]

    @property
    def source(self) -> str:
        return "+".join(map(source_name, self.paths))

    def read(self) -> Record:
        """Load the whole record.

        Returns
        -------
        Record
            As `read` gives it.
        """
        records = []
        for path in self.paths:
            with concerning(source_name(path)):
                found = read_any(self.folder / path, self.part) if is_path(path) else _frame(path)
                records.append(replace(_record(found, self._options), source=source_name(path)))
        record = records[0] if len(records) == 1 else join(records, same_start=self.same_start)
        with concerning(record.source):
            return _chosen(record, self.channels)

    def open(self, assumed_rate: float | None = None) -> Record | LongFile:
        """Load a short record, or leave a long one on the disk to be read block by block.

        Parameters
        ----------
        assumed_rate : float, optional
            The rate in Hz to take if nothing else gives one.

        Returns
        -------
        Record or LongFile
            `assess` and `inspect` take either.
        """
        if assumed_rate and not self.assumed_rate:
            return replace(self, assumed_rate=assumed_rate).open()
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
    from spanwatch.io.text.columns import frame_contents  # Polars is slow to import.

    return frame_contents(as_polars(frame))


def _chosen(record: Record, channels: Sequence[str] | None) -> Record:
    """Temperature and the like stay at hand as conditions when they are not chosen as sensors."""
    if channels is None:
        return record
    return record.keeping(as_names(channels), absent(weather_channels(record), as_names(channels)))
