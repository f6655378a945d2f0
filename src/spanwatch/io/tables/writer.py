"""Write a table as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from spanwatch.io.files import PathLike, written_whole


def write_rows(rows: Iterable[Sequence[str | float | None]], path: PathLike) -> None:
    with written_whole(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", errors="replace", newline="")
        csv.writer(text).writerows(map(_as_text, row) for row in rows)
        text.detach()


def _as_text(cell: str | float | None) -> str | float | None:
    """A spreadsheet would run text that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
