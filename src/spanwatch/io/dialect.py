"""How a text table separates its cells and spells its numbers."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from spanwatch.errors import FileError

Kind = Literal["number", "clock", "missing", "text"]

_SPREADSHEET_ERRORS = ("#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?")
MISSING = frozenset({"", "nan", "-nan", "na", "n/a", "null", "none", "-", "--", *_SPREADSHEET_ERRORS})
COMMENT = r"^\s*(#+|%|//)"
ERROR_CELL = "(?i)^(" + "|".join(error.replace("?", "[?]") for error in _SPREADSHEET_ERRORS) + ")"
CLOCK = r"(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)"
_NUMBER = {
    mark: re.compile(rf"[-+−]?((\d+[{mark}]?\d*|[{mark}]\d+)(e[-+−]?\d+)?|inf(inity)?)", re.IGNORECASE) for mark in ".,"
}
_DATE_AND_CLOCK = re.compile(rf"([\w./-]+[ T_]+){{0,4}}{CLOCK} ?([ap]m)? ?(Z|UTC)?([-+][\d:]+)?", re.IGNORECASE)


@dataclass(frozen=True)
class Dialect:
    separator: str  # A space stands for any run of blanks.
    decimal: str

    def cells(self, line: str) -> list[str]:
        tidy = line.replace("\t", " ").strip() if self.separator == " " else line
        return [cell.strip() for cell in next(csv.reader([tidy], delimiter=self.separator, skipinitialspace=True))]

    def kind(self, cell: str) -> Kind:
        if _NUMBER[self.decimal].fullmatch(cell):
            return "number"
        if cell.casefold() in MISSING:
            return "missing"
        return "clock" if len(cell) < 64 and _DATE_AND_CLOCK.fullmatch(cell) else "text"

    def rows(self, lines: Sequence[str]) -> list[list[str]]:
        """The lines that hold a number, and as many cells as most of those do."""
        rows = [row for row in map(self.cells, lines) if "number" in map(self.kind, row)]
        widths = Counter(map(len, reversed(rows)))
        return [row for row in rows if len(row) == widths.most_common(1)[0][0]]


def is_comment(line: str) -> bool:
    return bool(re.match(COMMENT, line)) and not re.match(ERROR_CELL, line)


def sniff(body: Sequence[str], first_line: str) -> Dialect:
    """The dialect in which the most characters of these lines are numbers, times and separators."""

    def explained(dialect: Dialect) -> int:
        cells = (cell for row in dialect.rows(body) for cell in row)
        return sum(len(cell) + 1 for cell in cells if dialect.kind(cell) != "text")

    text = "".join(body)
    separators = [separator for separator in ",;\t| " if separator in text or separator == ";"]
    decimals = ".," if "," in text else "."
    scores = {Dialect(s, d): explained(Dialect(s, d)) for s in separators for d in decimals}
    best = max(scores, key=lambda dialect: scores[dialect])
    if not scores[best]:
        raise FileError("it holds no table of numbers. Give a row per sample and a column per sensor.")
    one_column = Dialect(";", ",")
    if best == Dialect(",", ".") and scores[one_column] >= scores[best]:
        return one_column if _commas_are_decimal(body, first_line) else best
    return best


def _commas_are_decimal(body: Sequence[str], first_line: str) -> bool:
    """Whether lines such as 12,5 are one number each, and not two."""
    if any(re.search(r"-0,|,0\d", line) for line in body):
        return True
    if Dialect(";", ",").kind(first_line.strip()) == "text":
        return len(Dialect(",", ".").cells(first_line)) == 1
    raise FileError(f"'{body[-1]}' may be two whole numbers or one with a decimal comma. Add a line of column names.")
