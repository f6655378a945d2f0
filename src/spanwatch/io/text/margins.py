"""Settings that stand beside the first rows of a table, as oscilloscopes and people with spreadsheets put them."""

import csv
import io
from collections.abc import Sequence
from itertools import count, pairwise, takewhile

from spanwatch.io.text.sniff_dialect import Dialect
from spanwatch.io.text.sniff_table import Outline

_LOOKED_AT = 100  # rows; a margin ends within the first two thirds of them


def lifted_margin(head: Sequence[str], outline: Outline) -> tuple[list[str], list[str]]:
    """The first lines with their margin emptied, and the lines of that margin. Neither, if there is none."""
    dialect, width = outline.dialect, len(outline.kinds)
    lines = head[: len(outline.preamble) + _LOOKED_AT]
    full = all(outline.rows[-1]) and all(line.count(dialect.separator) < width for line in lines)
    if full or dialect.separator == " " or not (below := dialect.rows(lines[2 * len(lines) // 3 :])):
        return [], []
    rows = [dialect.cells(line) for line in lines]
    width, widest = len(below[0]), max(map(len, rows))
    rows = [row + [""] * (widest - len(row)) for row in rows]
    used = {at for row in below for at, cell in enumerate(row) if cell}
    margin, settings = _listed_down(rows, used, dialect) or _listed_across(rows) or (set(), [])
    depth = max((number for number, row in enumerate(rows, start=1) if any(row[at] for at in margin)), default=0)
    emptied = [["" if at in margin else cell for at, cell in enumerate(row)] for row in rows[:depth]]
    return [_line(row if any(row[width:]) else row[:width], dialect) for row in emptied], settings


def _listed_down(rows: list[list[str]], used: set[int], dialect: Dialect) -> tuple[set[int], list[str]] | None:
    """A column of labels and one of their values, both empty further down, as Tektronix and Siglent write."""
    data = [row for row in rows if all(dialect.kind(row[at]) != "text" for at in used) and any(row[at] for at in used)]
    data = data or [row for row in rows if "number" in (dialect.kind(row[at]) for at in used)]  # among text columns
    margin: set[int] = set()
    settings: list[str] = []
    for label, value in pairwise(range(len(rows[0]))):
        if {label, value} & (used | margin) or not any(dialect.kind(r[label]) == "text" and r[value] for r in data):
            continue
        # Named columns that adjoin the table belong to it, however seldom they are filled.
        named = dialect.kind(next(row[value] for row in rows if row[value])) == "text"
        if not (named and label - 1 in used):
            block = [*takewhile(lambda at: at < len(rows[0]) and at not in used, count(label))]
            margin.update(block)
            settings += filter(None, (" ".join(row[at] for at in block).strip() for row in rows))
    return (margin, settings) if margin else None


def _listed_across(rows: list[list[str]]) -> tuple[set[int], list[str]] | None:
    """Rigol puts two settings after the names, and their values after the units."""
    names = [*filter(None, rows[0])]
    if names[-2:] != ["Start", "Increment"]:
        return None
    at = rows[0].index("Increment")
    return {at - 1, at}, [f"Sample interval {rows[1][at]}"]


def _line(row: Sequence[str], dialect: Dialect) -> str:
    csv.writer(line := io.StringIO(), delimiter=dialect.separator, lineterminator="").writerow(row)
    return line.getvalue()
