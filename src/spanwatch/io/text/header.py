"""Column names and units, from the lines above a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from spanwatch.io.column_names import is_time_name
from spanwatch.io.text.metadata import states_rate
from spanwatch.io.text.sniff_dialect import COMMENT, Dialect, is_blank
from spanwatch.units import is_unit, name_and_unit, seconds_per

_NAMES_LABEL = re.compile(r"(?i)(channel|signal|kanal)?[ _]?(names?|titles?|labels?):?")
_UNITS_LABEL = re.compile(r"(?i)(y_|channel ?|eng\w* )?(units?|einheit(en)?|unités?)(_label)?:?")
_LIST_LABEL = re.compile(r"(?i)^\s*(;\s*headers?\s*,|(columns?|channels?|fields|headers?|names)\s*[:=])\s*")


@dataclass(frozen=True)
class Header:
    names: list[str]  # one per column, and empty where there is none
    units: list[str]
    skipped: list[str]  # the other lines


def uncommented(line: str) -> str:
    """A lone # in front of a separator names a column, and is kept."""
    return line if re.match(r"#[,;\t]", line) else re.sub(COMMENT, "", line)


def is_unit_row(row: Sequence[str]) -> bool:
    given = [cell for cell in row if cell]
    if not given or _UNITS_LABEL.fullmatch(given[0]):
        return bool(given)
    known = sum(is_unit(cell) or cell[0] + cell[-1] in ("()", "[]") for cell in given)
    return 2 * known > len(given)


def read_header(lines: Sequence[str], dialect: Dialect, filled: Sequence[bool]) -> Header:
    """`filled` marks the columns that hold data."""
    rows = {index: row for index, line in enumerate(lines) if (row := _fitted(line, dialect, filled))}
    unit_rows = [index for index, row in rows.items() if is_unit_row(row) or _is_under_time(row, rows.get(index - 1))]

    def merit(index: int) -> tuple[bool, ...]:
        first, below = rows[index][0], rows.get(index + 1, [""])[0]
        return (
            index + 1 in unit_rows and not _UNITS_LABEL.fullmatch(below),
            is_time_name(name_and_unit(first)[0]),
            bool(_NAMES_LABEL.fullmatch(first)) and len(filled) > 2,
            not any(dialect.kind(cell) == "number" for cell in rows[index]),
        )

    naming = [index for index, row in rows.items() if _could_name(row, dialect, filled)]
    # With nothing else to name the columns, s,mm or N,V does.
    candidates = [index for index in naming if index not in unit_rows] or naming
    named = max(reversed(candidates), key=merit, default=None)
    below = [index for index in unit_rows if index > (named or 0)]
    united = next(iter(below or [i for i in reversed(unit_rows) if i != named or rows[i][0].islower()]), None)
    blank = [""] * len(filled)
    labels = [name_and_unit(label) for label in (blank if named is None else rows[named])]
    given = [
        "" if _UNITS_LABEL.fullmatch(cell) else cell.strip("()[] ")
        for cell in (blank if united is None else rows[united])
    ]
    return Header(
        [name for name, _ in labels],
        [unit or other for (_, unit), other in zip(labels, given, strict=True)],
        [line for index, line in enumerate(lines) if index not in (named, united) and not is_blank(line)],
    )


def _fitted(line: str, dialect: Dialect, filled: Sequence[bool]) -> list[str] | None:
    """The line's cells, if there is one for each column. Names may be separated otherwise than the numbers."""
    width = len(filled)
    needed = max(column for column in range(width) if filled[column]) + 1
    text = _LIST_LABEL.sub("", uncommented(line))
    if is_blank(text):
        return None
    splits = [dialect.cells(text.replace(", ", " ") if dialect.separator == " " else text)]
    if dialect.separator == " ":
        splits += [re.split(r"\s{2,}|\t", text.strip()), re.findall(r"\S+(?: +[(\[][^)\]]*[)\]])?", text)]
    if dialect.separator in " \t" or text != line:
        splits += [Dialect(separator, ".").cells(text) for separator in ",; "]
    for row in splits:
        if len(row) >= needed and not any(row[width + 1 :]) and (len(row) <= width or dialect.separator != " "):
            return None if len([*filter(None, row)]) < 4 and states_rate(line) else [*row, *[""] * width][:width]
    return None


def _is_under_time(row: Sequence[str], above: Sequence[str] | None) -> bool:
    """A row that gives the unit of the time column gives the other units too, known or not."""
    return bool(above and is_time_name(above[0]) and (seconds_per(row[0]) or re.match(r"(?i)yy|hh:|dd\W", row[0])))


def _could_name(row: Sequence[str], dialect: Dialect, filled: Sequence[bool]) -> bool:
    """A title fills one cell, and a row that describes the columns repeats itself."""
    given = [cell for cell, used in zip(row, filled, strict=True) if used and cell]
    if "clock" in map(dialect.kind, given) or 2 * len(given) < sum(filled):
        return False
    return len(set(given)) > 1 or sum(filled) == 1 or (len(given) == 1 and not row[0])
