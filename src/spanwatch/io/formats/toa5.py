"""Campbell Scientific TOA5: a text table in which quotes mark a string, even one of digits."""

import re
from dataclasses import replace
from pathlib import Path
from typing import cast

from spanwatch.errors import listing
from spanwatch.io.contents import Contents, Found, Sliced, noted
from spanwatch.io.files import as_text
from spanwatch.io.limits import LONGEST_LINE
from spanwatch.units import name_and_unit

NAME = "a TOA5 table"


def recognises(head: bytes, path: Path) -> bool:
    return head.startswith(b'"TOA5",')


def read(path: Path, part: str | None) -> Found:
    from spanwatch.io.text.reader import file_contents

    return _without_strings(file_contents(path), path)


def sliced(path: Path, part: str | None) -> Sliced | None:
    from spanwatch.io.text.long_table import sliced_text

    if (table := sliced_text(path)) is None:
        return None
    return replace(table, rows=lambda start, stop: _without_strings(cast(Contents, table.rows(start, stop)), path))


def _without_strings(contents: Contents, path: Path) -> Found:
    import polars as pl

    from spanwatch.io.text.cells import split

    with path.open("rb") as file:
        lines = as_text(b"".join(file.readline(LONGEST_LINE) for _ in range(5))).split("\n")
    rows = split(pl.Series(lines), ",").to_list()
    # A spreadsheet may have put quotes round every cell, and then they say nothing.
    if len(rows) < 5 or all(cell.startswith('"') for cell in rows[4]):
        return contents
    quoted = {
        name_and_unit(n.strip('"'))[0] for n, cell in zip(rows[1], rows[4], strict=False) if re.match(r'"-?\d', cell)
    }
    strings = [name for name in contents.names if name in quoted]
    kept = contents.columns([at for at, name in enumerate(contents.names) if name not in quoted])
    return noted(kept, f"Skipped as text: {listing(strings)}.") if strings else contents
