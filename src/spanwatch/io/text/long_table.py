"""Find the lines of a long text table, so that any block of it can be read alone."""

import os
from pathlib import Path
from typing import BinaryIO

import numpy as np

from spanwatch.io.contents import Contents, Sliced, is_long
from spanwatch.io.text.margins import lifted_margin
from spanwatch.io.text.reader import block_contents, file_ends
from spanwatch.io.text.sniff_dialect import SEPARATORS
from spanwatch.io.text.sniff_table import outline_of

_BLOCK = 1 << 20
_LINE_FEED = 10


def sliced_text(path: Path) -> Sliced | None:
    """None if it is short, or if its rows cannot be told by their line feeds."""
    head, _ = file_ends(path)
    outline = outline_of(head)
    rows, width = path.stat().st_size // (1 + len(head[len(head) // 2])), len(outline.kinds)
    with path.open("rb") as file:
        if not is_long(rows, width) or b"\0" in file.read(1024) or lifted_margin(head, outline)[0]:
            return None
        file.seek(0)
        counts = [np.count_nonzero(_line_feeds(block)) for block in iter(lambda: file.read(_BLOCK), b"")]
        padding = _empty_rows_at_end(file)
    before, skipped = np.cumsum([0, *counts]), len(outline.preamble)
    length = int(before[-1]) - skipped - padding

    def read(start: int, stop: int) -> Contents:
        with path.open("rb") as file:

            def position(line: int) -> int:
                """Of the byte after so many line feeds."""
                block = int(np.searchsorted(before, line)) - 1
                file.seek(max(0, block) * _BLOCK)
                feeds = np.flatnonzero(_line_feeds(file.read(_BLOCK)))
                return block * _BLOCK + int(feeds[line - before[block] - 1]) + 1 if line else 0

            first, last = position(skipped + start), position(skipped + stop) if stop < length else None
            file.seek(first)
            return block_contents(file.read(last and last - first), outline, start)

    return Sliced(length, width, read) if is_long(length, width) else None


def _empty_rows_at_end(file: BinaryIO) -> int:
    """A spreadsheet may leave thousands. They go with the last block, which must hold something."""
    feeds = 0
    for start in reversed(range(0, file.seek(0, os.SEEK_END), _BLOCK)):
        file.seek(start)
        filled = len((block := file.read(_BLOCK)).rstrip(f'{SEPARATORS}"\r\n'.encode()))
        feeds += block.count(b"\n", filled)
        if filled:
            break
    return max(0, feeds - 1)


def _line_feeds(block: bytes) -> np.ndarray:
    feeds: np.ndarray = np.frombuffer(block, np.uint8) == _LINE_FEED
    return feeds
