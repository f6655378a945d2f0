"""CSV sniffing: where a text table begins and what its columns hold, from its first lines."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from spanwatch.errors import FileError
from spanwatch.io.column_names import is_time_name
from spanwatch.io.limits import LONGEST_LINE, check_width, long_line
from spanwatch.io.text.header import Header, read_header
from spanwatch.io.text.sniff_dialect import Dialect, Kind, is_blank, is_comment, is_total, no_table, sniff

_SNIFFED_LINES = 24
_SNIFFED_CHARACTERS = 1000


@dataclass(frozen=True, eq=False)
class Outline:
    dialect: Dialect
    kinds: list[Kind]
    preamble: list[str]  # the lines above the data
    rows: list[list[str]]  # the first rows of data
    header: Header

    @property
    def needed(self) -> int:
        """How many cells a whole row has. Empty columns and remarks may be left off its end."""
        return max(column for column, kind in enumerate(self.kinds) if kind in ("number", "clock")) + 1


def outline_of(head: Sequence[str]) -> Outline:
    for number, line in enumerate(head, start=1):
        if len(line) > LONGEST_LINE:
            raise long_line(number)
    content = [at for at, line in enumerate(head) if line[:1].isdigit() or not (is_blank(line) or is_comment(line))]
    if not content:
        raise FileError("it is empty. Check that the logger or the export finished writing it.")
    count = min(_SNIFFED_LINES, 10 + _SNIFFED_CHARACTERS // len(head[content[-1]]))
    # Rows of data have few letters. In a short file, that tells them from a long header or footer.
    plain = [head[index] for index in content[-4 * count :] if not re.match(r"\W*[^\W\d]{2}", head[index])]
    sample = (plain if len(plain) > 1 else [head[index] for index in content])[-count:]
    dialect = sniff(sample, [head[index] for index in content[:count]])
    sniffed = dialect.rows(sample)
    if not sniffed:
        raise no_table()
    check_width(len(sniffed[0]))
    kinds = [_kind_of(cells, dialect) for cells in zip(*sniffed, strict=True)]
    if "number" not in kinds:
        raise no_table()
    start = _first_data_line(head, content, dialect, kinds)
    rows = [dialect.cells(head[index]) for index in content[content.index(start) :][: count + 1]]
    rows = [row for row in rows if is_data(row, dialect, kinds)]
    filled = [kind != "missing" or any(map(any, (row[at : at + 1] for row in rows))) for at, kind in enumerate(kinds)]
    header = read_header(head[:start], dialect, filled)
    # Among blanks, a date and its time share one name, and R gives its quoted row numbers none.
    if not any(header.names) and len(kinds) > 2 and (kinds[:2] == ["clock"] * 2 or re.match(r'"1"\W[^"]', head[start])):
        rest = read_header(head[:start], dialect, filled[1:])
        header = Header(["", *rest.names], ["", *rest.units], rest.skipped)
    if not any(header.names) and _numbers_the_columns(rows, dialect):
        return Outline(dialect, kinds, list(head[: start + 1]), rows[1:], read_header([head[start]], dialect, filled))
    return Outline(dialect, kinds, list(head[:start]), rows, header)


def is_data(row: Sequence[str], dialect: Dialect, kinds: Sequence[Kind]) -> bool:
    """Whether most of the row's numbers and times are in place. A stray word is then an error, not a title."""
    found = [(dialect.kind(cell), kind) for cell, kind in zip(row, kinds, strict=False)]
    # A label, as in 'Samples,7400,7400' or 'Mean,0.1,0.2'.
    if found and found[0][0] == "text" and (found[0][1] != "text" or is_total(row[0])):
        return False
    fitting = sum(actual == kind for actual, kind in found if kind in ("number", "clock"))
    words = sum(actual == "text" for actual, kind in found if kind in ("number", "clock"))
    return fitting > 0 and fitting >= words * (1 + (len(row) != len(kinds)))


def _kind_of(cells: Sequence[str], dialect: Dialect) -> Kind:
    found = Counter(kind for kind in map(dialect.kind, reversed(cells)) if kind != "missing")
    return found.most_common(1)[0][0] if found else "missing"


def _first_data_line(head: Sequence[str], content: Sequence[int], dialect: Dialect, kinds: Sequence[Kind]) -> int:
    """The first row of numbers that no header follows. A title may be a number too, such as a year or a rate."""

    def numeric(index: int) -> bool:
        row = dialect.cells(head[index])
        return 2 * len(row) > len(kinds) and is_data(row, dialect, kinds)

    def wordy(index: int) -> bool:
        found = list(map(dialect.kind, dialect.cells(head[index])))
        return "text" in found and "number" not in found

    for at, index in enumerate(content):
        if numeric(index):
            above = dialect.cells(head[content[at - 1]]) if at else []
            under_names = len(above) >= len(kinds) - 1 and at > 0 and wordy(content[at - 1])
            if not under_names and any(map(wordy, content[at + 1 : at + 3])) and len(content) > at + 3:
                continue
            # Right under the names, OVF or 1.2.3 is a bad reading and so an error, where 'Gain' is a label.
            between = at > 1 and len(above) == len(kinds) and wordy(content[at - 2]) and not wordy(content[at - 1])
            bad = between and re.fullmatch(r"[A-Z]{2,5}|.*\d.*", above[0]) and not is_time_name(above[0])
            return content[at - 1] if bad else index
    raise no_table()


def _numbers_the_columns(rows: Sequence[Sequence[str]], dialect: Dialect) -> bool:
    """Whether the first row is made of names such as 0,1,2 or 101,205,309, which the rows below do not resemble."""
    first, *below = rows
    labels = {at: int(cell) for at, cell in enumerate(first) if re.fullmatch(r"\d{1,18}", cell)}
    if len(set(labels.values())) < sum(map(bool, first)) or not below:
        return False
    times = [float(row[0].replace(",", ".")) for row in rows[:3] if re.fullmatch(r"\d+([.,]\d+)?", row[0])]
    if len(times) == 3 and times[1] > times[0] and math.isclose(times[0] + times[2], 2 * times[1], rel_tol=1e-3):
        return False  # It carries on the column of times below it.
    columns = {at: [row[at] for row in below if at < len(row) and row[at]] for at in labels}
    counts = len(labels) > 1 and all(b == a + 1 for a, b in pairwise(labels.values()))
    fractions = [sum(dialect.decimal in cell for cell in cells) > 0.8 * len(cells) for cells in columns.values()]
    if counts and (len(labels) > 2 or not first[0] or any(fractions)):
        return True
    if all(fractions):
        return 0 not in labels.values() and len(labels) > 1
    whole = {at: [int(cell) for cell in cells if re.fullmatch(r"-?\d+", cell)] for at, cells in columns.items()}
    return len(labels) > 1 and all(
        len(cells) > 8 and abs(2 * labels[at] - max(cells) - min(cells)) > 2 * (max(cells) - min(cells))
        for at, cells in whole.items()
    )
