"""A table whose columns are found by name: readings, conditions or scenarios."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from spanwatch.errors import FileError, listing
from spanwatch.frames import NamedTable, as_polars, as_written, with_index_named
from spanwatch.io.files import PathLike, is_path, read_text
from spanwatch.io.formats.workbook import is_workbook, sheet_texts
from spanwatch.io.limits import HEAD_LINES
from spanwatch.io.packing import head_of, unpacked
from spanwatch.io.text import cells
from spanwatch.io.text.header import is_unit_row, uncommented
from spanwatch.io.text.sniff_dialect import COMMENT, NUMBER, SEPARATORS, is_blank, is_total
from spanwatch.record import name_key
from spanwatch.units import UNIT, joined_units, name_and_unit, unit_and_sign

# A column of nothing else is a gauge that failed, and no remark: a number in another style, or a mark of over-range.
_MEANT_AS_READING = r"^[-+−]?(\d+[.,]\d+|[<>] ?[-+−]?[\d.,]+|(?i:ovf|ovr|ol|over ?(range|load|flow)?|out of range))$"


def read_named_table(source: PathLike | Any, *, anchor: str, text: Collection[str]) -> NamedTable:
    """From a text file, a workbook or a data frame. The columns named in `text` stay as they were typed.

    The header is the row with the cell `anchor`. An anchor that ends in a colon, as `loss:`, only begins its cell.
    """
    source = with_index_named(source, anchor) if anchor in text else source
    tables = {name: (table, found) for name, table in _texts(source).items() if (found := _header(table, anchor))}
    if not tables:
        raise FileError(f"it has no column '{anchor}'. Put a row of column names above the table.")
    if len(tables) > 1:
        raise FileError(f"the sheets {listing(tables)} each have a column '{anchor}'. Keep one in the workbook.")
    ((table, (line, separator, labels)),) = tables.values()
    names = [name_and_unit(label)[0] for label in labels]
    if repeated := [name for name, count in Counter(map(name_key, names)).items() if name and count > 1]:
        raise FileError(f"line {line}: several columns are called {listing(repeated)}. Give each its own name.")
    rows, below = _rows(table, line, separator, labels)
    stated = {name: [name_and_unit(label)[1], unit] for name, label, unit in zip(names, labels, below, strict=True)}
    split = cells.split(rows["line"], separator)
    cells.check_widths(split, rows["number"], 0 if separator != " " else len(names), len(names))
    wanted = {name_key(name): name for name in text}
    written = {name: column for name, column in zip(names, cells.columns(split, len(names)), strict=True) if name}
    texts = {wanted[name_key(name)]: written.pop(name).to_list() for name in names if name_key(name) in wanted}
    decimal = _decimal_mark(list(written.values()), separator)
    numbers, units = {}, {}
    for name, column in written.items():
        values, words, after_values = cells.numbers(column, decimal)
        if not words.any():
            numbers[name], units[name] = values.to_numpy(writable=True), joined_units(*stated[name], after_values)
        elif values.count() or column.filter(words).str.contains(_MEANT_AS_READING).all():
            raise cells.not_a_number(column, words, rows["number"], name, decimal)
    others = {name: column.to_list() for name, column in written.items() if name not in numbers}
    return NamedTable(texts, numbers, rows["number"].to_list(), list(others), others, units)


def _texts(source: PathLike | Any) -> dict[str, str]:
    if not is_path(source):
        return {"": as_written(as_polars(source))}
    with unpacked(Path(source)) as (path, _):
        return sheet_texts(path) if is_workbook(head_of(path), path) else {"": read_text(path)}


def _header(table: str, anchor: str) -> tuple[int, str, list[str]] | None:
    """Its line number, separator and cells. Blanks are tried last, since a title may hold the anchor as a word."""

    def anchors(label: str) -> bool:
        key, sought = ("".join(name.split()).casefold() for name in (name_and_unit(label)[0], anchor))
        return key.startswith(sought) if sought.endswith(":") else key == sought

    head = table.split("\n", HEAD_LINES)[:HEAD_LINES]
    word = anchor.casefold().rstrip(":").split()[0]
    lines = [(number, line) for number, line in enumerate(head, start=1) if word in line.casefold()]
    found = [
        ((separator != " " and len(labels) > 1, line == uncommented(line), len(labels)), (number, separator, labels))
        for number, line in lines
        for separator in SEPARATORS
        if any(map(anchors, labels := _labels(uncommented(line), separator)))
    ]
    return max(found, key=lambda candidate: candidate[0])[1] if found else None


def _labels(line: str, separator: str) -> list[str]:
    return [cell.strip(' \t"\xa0') for cell in cells.split(pl.Series([line]), separator)[0]]


def _rows(table: str, header_line: int, separator: str, labels: list[str]) -> tuple[pl.DataFrame, list[str]]:
    """The numbered lines of data, without blank ones, repeated headers and the footer; and any row of units."""
    header, _, body = table.split("\n", header_line - 1)[-1].partition("\n")
    lines = [(number, line) for number, line in _whole_lines(body, header_line + 1, separator) if not is_blank(line)]
    rows = pl.DataFrame(lines, {"number": pl.Int64, "line": pl.String}, orient="row").filter(pl.col("line") != header)
    # A test may well be called #1, so a comment is a line that is not as wide as the table.
    narrow = cells.split(rows["line"], separator).list.len() != len(labels)
    rows = rows.filter(~(rows["line"].str.contains(COMMENT) & (narrow | rows["line"].str.contains(r"^\s*\W+\s"))))
    first, units = _labels(rows["line"][0], separator) if len(rows) > 1 else [], [""] * len(labels)
    if is_unit_row(first) or is_unit_row([unit_and_sign(cell)[0] for cell in first]):
        # Where blanks separate, the empty cells under the leading names leave no trace.
        rows, units = (
            rows.slice(1),
            (units + first)[-len(labels) :] if separator == " " else (first + units)[: len(labels)],
        )
    while len(rows) and len(labels) > 1 and _is_footer(_labels(rows["line"][-1], separator), len(labels)):
        rows = rows.head(-1)
    if not len(rows):
        raise FileError(f"it has no rows below the names in line {header_line}. Check what was exported.")
    return rows, units


def _whole_lines(body: str, number: int, separator: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, where a quoted cell such as a remark may run over several."""
    cell = rf'(?:"(?:[^"]|"")*+"(?=[{separator}\n]|$)|[^{separator}\n]*+)'
    for line in re.findall(rf"({cell}(?:[{separator}]{cell})*+)(?:\n|$)", body) if '"' in body else body.split("\n"):
        yield number, line.replace("\n", " ")
        number += 1 + line.count("\n")


def _is_footer(row: list[str], width: int) -> bool:
    given = [cell for cell in row if cell]
    numeric = any(re.fullmatch(NUMBER[mark], cell) for cell in given for mark in ".,")
    return len(given) < 2 or (len(row) < width and not numeric) or is_total(row[0])


def _decimal_mark(columns: list[pl.Series], separator: str) -> str:
    every = pl.concat([pl.Series(dtype=pl.String), *columns])
    commas, points = (
        every.filter(every.str.contains(f"^{NUMBER[mark]}( ?{UNIT})?$") & every.str.contains(f"[{mark}]"))
        for mark in ",."
    )
    if len(commas) <= len(points):
        return "."
    if separator in ",\t" and commas.str.contains(rf"^[-+−]?[1-9]\d{{0,2}},\d{{3}}( ?{UNIT})?$").all():
        raise FileError(f"the comma in '{commas[0]}' may mark decimals or thousands. Write it with a decimal point.")
    return ","
