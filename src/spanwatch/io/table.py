"""Read a delimited text table, however it was saved. Polars does the parsing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from spanwatch.errors import FileError
from spanwatch.io.dialect import COMMENT, ERROR_CELL, MISSING, Dialect, Kind, is_comment, sniff
from spanwatch.io.files import PathLike, read_text
from spanwatch.io.header import names_and_units

LONGEST_LINE = 100_000
_HEAD_LINES = 1000  # Titles and comments end before this.
_SNIFFED_LINES = 24


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # empty if the table gives none
    unit: str
    kind: Kind
    values: pl.Series  # Float64 for numbers, and text otherwise


@dataclass(frozen=True, eq=False)
class Table:
    columns: list[Column]
    preamble: list[str]  # the lines above the data
    notes: list[str]


def read_table(path: PathLike) -> Table:
    text = read_text(path)
    head = _head(text)
    content = [line for line in head if line.strip(' \t,;"') and not is_comment(line)]
    if not content:
        raise FileError("it is empty. Check that the logger or the export finished writing it.")
    sample = content[-_SNIFFED_LINES:]
    dialect = sniff(sample, content[0])
    kinds = [_kind_of(cells, dialect) for cells in zip(*dialect.rows(sample), strict=True)]
    start, numbered = _first_data_line(head, dialect, kinds)
    frame, notes = _parse(text[sum(map(len, head[:start])) + start :], start + 1, dialect, kinds)
    names, units = names_and_units(head[:start], dialect, [kind != "missing" for kind in kinds])
    columns = [
        Column(name, unit, "number" if kind == "missing" else kind, values)
        for name, unit, kind, values in zip(numbered or names, units, kinds, frame, strict=True)
        if name or values.null_count() < len(values)
    ]
    return Table(columns, head[:start], notes)


def _head(text: str) -> list[str]:
    lines: list[str] = []
    start = 0
    while start < len(text) and len(lines) < _HEAD_LINES:
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        if end - start > LONGEST_LINE:
            raise FileError(
                f"line {len(lines) + 1} is over {LONGEST_LINE:,} characters long. "
                "Give a row per sample and a column per sensor."
            )
        lines.append(text[start:end])
        start = end + 1
    return lines


def _kind_of(cells: Sequence[str], dialect: Dialect) -> Kind:
    found = Counter(kind for kind in map(dialect.kind, reversed(cells)) if kind != "missing")
    return found.most_common(1)[0][0] if found else "missing"


def _is_data(row: Sequence[str], dialect: Dialect, kinds: Sequence[Kind]) -> bool:
    """Whether most of the row's numbers and times are in place. A stray word is then an error, not a title."""
    found = [(dialect.kind(cell), kind) for cell, kind in zip(row, kinds, strict=False) if kind != "text"]
    fitting = sum(actual == kind != "missing" for actual, kind in found)
    return fitting > sum(actual == "text" for actual, _ in found) * (1 + (len(row) != len(kinds)))


def _first_data_line(head: Sequence[str], dialect: Dialect, kinds: Sequence[Kind]) -> tuple[int, list[str]]:
    """Its index, and the line above it if that names the columns by counting them."""
    data = (
        (index, row)
        for index, row in enumerate(map(dialect.cells, head))
        if 2 * len(row) > len(kinds) and _is_data(row, dialect, kinds) and not is_comment(row[0])
    )
    index, row = next(data, (None, []))
    if index is None:
        raise FileError("it holds no table of numbers. Give a row per sample and a column per sensor.")
    counted = [int(cell) for cell in row if cell.isdecimal()]
    following, next_row = next(data, (index, row))
    counts = all(b == a + 1 for a, b in pairwise(counted)) and len(counted) >= max(2, len(kinds) - 1)
    if counts and len(row) == len(kinds) and any(dialect.decimal in cell for cell in next_row):
        return following, row
    return index, []


def _parse(body: str, first_line: int, dialect: Dialect, kinds: Sequence[Kind]) -> tuple[pl.DataFrame, list[str]]:
    schema = {
        str(column): pl.Float64() if kind in ("number", "missing") else pl.String() for column, kind in enumerate(kinds)
    }
    try:
        frame = pl.read_csv(
            body.encode(),
            has_header=False,
            separator=dialect.separator,
            schema=schema,
            decimal_comma=dialect.decimal == ",",
        )
        if not any(values.has_nulls() for values, kind in zip(frame, kinds, strict=True) if kind != "missing"):
            return frame, []
    except pl.exceptions.PolarsError:
        pass
    return _parse_untidy(body, first_line, dialect, kinds)


def _parse_untidy(
    body: str, first_line: int, dialect: Dialect, kinds: Sequence[Kind]
) -> tuple[pl.DataFrame, list[str]]:
    """Line by line, so that comments and footers can be dropped and a fault can be pointed at."""
    lines = body.split("\n")
    end, notes = len(lines), []
    while not _is_data(dialect.cells(lines[end - 1][:LONGEST_LINE]), dialect, kinds):
        end -= 1
    if footer := sum(bool(line.strip(' \t,;"')) for line in lines[end:]):
        notes.append(f"{footer} line(s) after the table were skipped.")
    if end > 1 and len(dialect.cells(lines[end - 1])) < len(dialect.cells(lines[0])):
        end -= 1
        notes.append(f"Line {first_line + end} is cut short. The file was read up to the row before it.")
    line, cell = pl.col("line"), pl.element()
    rows = pl.DataFrame({"line": lines[:end]}).with_row_index("number", first_line)
    blank = line.str.contains(r"^\s*$") & ~line.str.contains(dialect.separator.strip(" ") or "\n", literal=True)
    rows = rows.filter(~blank & (~line.str.contains(COMMENT) | line.str.contains(ERROR_CELL)))
    cells = rows.select(_split(line, dialect.separator).list.eval(cell.str.strip_chars(' \t"\xa0')))["line"]
    filled = max(column for column, kind in enumerate(kinds) if kind != "missing") + 1
    ragged = (cells.list.len() < filled) | (cells.list.slice(len(kinds)).list.join("") != "")
    if ragged.any():
        row = ragged.arg_true()[0]
        raise FileError(
            f"line {rows['number'][row]} has {len(cells[row])} cells, where the others have {len(kinds)}. "
            "Mend or delete that line."
        )
    columns = []
    for column, kind in enumerate(kinds):
        written = cells.list.get(column, null_on_oob=True).fill_null("").alias(str(column))
        columns.append(_numbers(written, rows["number"], dialect) if kind in ("number", "missing") else written)
    return pl.DataFrame(columns), notes


def _split(line: pl.Expr, separator: str) -> pl.Expr:
    if separator == " ":
        return line.str.extract_all(r'"[^"]*"|\S+')
    cell = rf'(?: *"[^"]*")?[^{separator}]*[{separator}]'
    return (line + separator).str.extract_all(cell).list.eval(pl.element().str.strip_suffix(separator))


def _numbers(written: pl.Series, line_numbers: pl.Series, dialect: Dialect) -> pl.Series:
    plain = written.str.replace_all("−", "-", literal=True)
    if dialect.decimal == ",":
        plain = plain.str.replace(",", ".", literal=True)
    values = plain.cast(pl.Float64, strict=False)
    wrong = values.is_null() & ~written.str.to_lowercase().is_in(list(MISSING))
    if wrong.any():
        row = wrong.arg_true()[0]
        raise FileError(
            f"line {line_numbers[row]}, column {int(written.name) + 1}: '{written[row][:40]}' is not a number. "
            f"Write it with the decimal mark '{dialect.decimal}' and nothing else, or leave the cell empty."
        )
    return values
