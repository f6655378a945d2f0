"""Campbell Scientific TOA5: a text table in which quotes mark a string, even one of digits."""

import re
from pathlib import Path

from spanwatch.errors import listing
from spanwatch.io.contents import Found, noted
from spanwatch.io.files import as_text
from spanwatch.io.limits import LONGEST_LINE
from spanwatch.io.units import name_and_unit

NAME = "a TOA5 table"


def recognises(head: bytes, path: Path) -> bool:
    return head.startswith(b'"TOA5",')


def read(path: Path, part: str | None) -> Found:
    from spanwatch.io.table import file_contents

    contents = file_contents(path)
    with path.open("rb") as file:
        lines = as_text(b"".join(file.readline(LONGEST_LINE) for _ in range(5))).split("\n")
    rows = [re.findall(r'"[^"]*"|[^,]+', line) for line in lines]
    # A spreadsheet may have put quotes round every cell, and then they say nothing.
    if len(rows) < 5 or all(cell.startswith('"') for cell in rows[4]):
        return contents
    quoted = {
        name_and_unit(n.strip('"'))[0] for n, cell in zip(rows[1], rows[4], strict=False) if re.match(r'"-?\d', cell)
    }
    strings = [name for name in contents.names if name in quoted]
    kept = contents.columns([at for at, name in enumerate(contents.names) if name not in quoted])
    return noted(kept, f"Skipped as text: {listing(strings)}.") if strings else contents
