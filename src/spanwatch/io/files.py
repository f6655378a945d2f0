"""Read text, and write a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from spanwatch.errors import FileError, concerning

PathLike = str | os.PathLike[str]

LARGEST_TEXT = 4 << 30
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: PathLike, largest: int = LARGEST_TEXT) -> str:
    """The file's text, with every line ending in a line feed."""
    if (size := Path(path).stat().st_size) > largest:
        raise FileError(f"it has {size:,} bytes, and the limit for this kind of file is {largest:,}. Split it.")
    match = charset_normalizer.from_bytes(Path(path).read_bytes(), cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None or "\0" in (text := str(match)).rstrip("\0"):
        raise FileError("it is not text in UTF-8, UTF-16 or Windows-1252. Export it as a CSV file in UTF-8.")
    return text.rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def written_whole(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it is on the disk."""
    target = Path(path).resolve()
    draft = target.parent / f".{secrets.token_hex(8)}.part"
    with concerning(path):
        if target.exists() and not target.is_file():
            raise FileError("it is a folder or a device. Give the name of a file to write.")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
