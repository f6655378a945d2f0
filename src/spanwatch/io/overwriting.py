"""Refuse to write over a file that would be lost."""

import os
from collections.abc import Iterable
from pathlib import Path

from spanwatch.errors import FileError

PAGE_MARK = b'name="generator" content="Spanwatch'
_SAVED_MARK = b'"kind": "spanwatch'


def check_output(output: Path, inputs: Iterable[str | os.PathLike[str] | None], *marks: bytes) -> None:
    """Refuse to write over anything but an earlier result, whose head has the `marks`. `-o *.csv` is easily typed."""
    if not output.is_file() or not output.stat().st_size:
        return
    with output.open("rb") as file:
        head = file.read(512)
    ours = all(mark in head for mark in marks or [_SAVED_MARK])
    if not ours or any(path and Path(path).exists() and output.samefile(path) for path in inputs):
        raise FileError(f"{output}: this file would be lost, and Spanwatch did not write it. Choose another name.")


def check_unused(output: Path, overwrite: bool, others: Iterable[str | Path | None]) -> None:
    """For a file that users go on to edit, so that even one that Spanwatch wrote may hold their work.

    `others` are the command's other files.
    """
    for other in map(Path, filter(None, others)):
        if other.resolve() == output.resolve() or (other.exists() and output.exists() and output.samefile(other)):
            raise FileError(f"{output}: it is named twice, and one of the two would be lost. Choose another name.")
    if not overwrite and output.is_file() and output.stat().st_size:
        raise FileError(f"{output}: this file exists, and would be lost. Choose another name, or add --overwrite.")
