"""Read a delimited text table, however it was saved. Polars does the parsing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from spanwatch.errors import FileError
from spanwatch.io.contents import Contents
from spanwatch.io.files import as_text, read_text
from spanwatch.io.limits import HEAD_LINES, LONGEST_LINE, long_line
from spanwatch.io.text import cells
from spanwatch.io.text.columns import Column, column_contents, typed
from spanwatch.io.text.fast_path import regular_columns
from spanwatch.io.text.margins import lifted_margin
from spanwatch.io.text.metadata import AmbiguousRate, stated_rate, stated_start
from spanwatch.io.text.sniff_dialect import is_blank, is_comment
from spanwatch.io.text.sniff_table import Outline, is_data, outline_of
from spanwatch.io.time.timestamps import moment

_HEAD_BYTES = 4 << 20
_HEAD = HEAD_LINES + 50  # lines, so that some data stands below the longest header

Parsed = tuple[list[pl.Series], cells.LineNumbers, list[str]]  # the columns, each row's line number, and notes


def file_contents(path: Path) -> Contents:
    """A regular file goes from the disk to Polars, and only its head is decoded here."""
    head, last_line = file_ends(path)
    outline = outline_of(head)
    if lifted_margin(head, outline)[0]:
        return text_contents(read_text(path))
    whole = not _is_cut(last_line, outline)
    regular = whole and _parse_regular(path, outline, len(outline.preamble) + 1)
    return _contents(outline, regular or _parse_text(read_text(path), outline))


def block_contents(lines: bytes, outline: Outline, rows_before: int) -> Contents:
    """Some of a table's lines, as if they stood right below its header."""
    first_line = len(outline.preamble) + rows_before + 1
    whole = not _is_cut(lines[-LONGEST_LINE:].rpartition(b"\n")[2].decode("latin-1"), outline)
    return _contents(
        outline,
        (whole and _parse_regular(lines, outline, first_line)) or _parse_body(as_text(lines), outline, first_line),
    )


def text_contents(text: str) -> Contents:
    lines = text.split("\n", _HEAD)
    outline = outline_of(lines[:_HEAD])
    top, settings = lifted_margin(lines[:_HEAD], outline)
    if top:
        lines[: len(top)] = top
        text, outline = "\n".join(lines), outline_of(lines[:_HEAD])
    return _contents(outline, _parse_text(text, outline), settings)


def file_ends(path: Path) -> tuple[list[str], str]:
    """The first lines, and what follows the last line end."""
    head, size = bytearray(), path.stat().st_size
    with path.open("rb", buffering=1 << 18) as file:
        for _ in range(_HEAD):
            head += file.readline(_HEAD_BYTES - len(head))
        more = len(head) < size
        file.seek(max(0, size - LONGEST_LINE))
        tail = file.read().rpartition(b"\n")[2]
    while more and head and (len(head) % 2 or head[-1] > 127):  # So that no character is cut in two.
        head.pop()
    lines = as_text(bytes(head)).split("\n")
    return (lines[:-1] if more and len(lines) > 1 else lines)[:_HEAD], tail.decode("latin-1")


def _is_cut(last_line: str, outline: Outline) -> bool:
    """Whether a last line that has no line end lacks cells, or digits that every other row has."""
    if is_blank(last_line) or "\r" in last_line or len(last_line) > LONGEST_LINE:
        return False
    row, column = outline.dialect.cells(last_line), outline.needed - 1
    if len(row) != outline.needed:
        return len(row) < outline.needed
    above = [other[column] for other in outline.rows[:-1] if len(other) > column and other[column]]
    decimals, *usual = (len(cell.partition(outline.dialect.decimal)[2]) for cell in [row[column], *above])
    if len(usual) < 8:
        return False
    fixed = len(set(usual)) == 1 and any(cell.endswith("0") for cell in above)
    broken = not row[column] or re.fullmatch(r"[-+\d.,]*[-+eE]", row[column])
    return bool(broken) or (outline.dialect.kind(row[column]) == "number" and decimals < min(usual) - 3 * (not fixed))


def _parse_regular(source: Path | bytes, outline: Outline, first_line: int) -> Parsed | None:
    if (columns := regular_columns(source, outline)) is None:
        return None
    return columns, range(first_line, first_line + len(columns[0])), []


def _parse_text(text: str, outline: Outline) -> Parsed:
    return _parse_body(text[sum(len(line) + 1 for line in outline.preamble) :], outline, len(outline.preamble) + 1)


def _parse_body(text: str, outline: Outline, first_line: int) -> Parsed:
    """Go line by line only if the trouble is not all at the end."""
    end, notes = _end_of_table(text, outline, first_line)
    rows = text[:end]
    columns, numbers, more = _parse_regular(rows.encode(), outline, first_line) or _parse_lines(
        rows, outline, first_line
    )
    return columns, numbers, notes + more


def _end_of_table(text: str, outline: Outline, first_line: int) -> tuple[int, list[str]]:
    """Where the last whole row ends, above any footer or half-written row."""
    end, cut = len(text), False
    while start := text.rfind("\n", 0, end) + 1:
        line = text[start:end][:LONGEST_LINE]
        row = outline.dialect.cells(line)
        numeric = is_data(row, outline.dialect, outline.kinds) and not is_comment(line)
        if end == len(text) and re.match(r'\s*"?[-+\d]', line) and _is_cut(line, outline):
            cut = True
        elif numeric and (cut or len(row) >= outline.needed):
            break
        else:
            cut |= numeric
        end = start - 1
    skipped = sum(not is_blank(line) for line in text[end:].split("\n")) - cut
    number = text.count("\n", 0, end) + first_line + 1 if cut else 0
    notes = [f"Line {number} is cut short. The file was read up to the row before it."] * cut
    return end, notes + [f"{skipped} line(s) after the table were skipped."] * (skipped > 0)


def _parse_lines(body: str, outline: Outline, first_line: int) -> Parsed:
    line, separator, width = pl.col("line"), outline.dialect.separator, len(outline.kinds)
    rows = cells.numbered(body, first_line)
    if len(long := rows.filter(line.str.len_chars() > LONGEST_LINE)):
        raise long_line(long["number"][0])
    notes = []
    repeated = _repeats_header(rows["line"], outline.preamble, separator)
    if repeated.any():
        notes.append(f"The header comes again at line {rows['number'].filter(repeated)[0]}, and was skipped.")
        rows = rows.filter(~repeated)
    # An empty row keeps its place in time. A blank line is one only in a single column that is not double-spaced.
    empty = rows["line"].str.contains(f'^[\\s"{separator}]*$')
    holds_place = rows["line"].str.count_matches(separator, literal=True) >= outline.needed - 1
    spaced = empty.gather_every(2, offset=1).all() or (separator == " " and width > 1) or repeated.any()
    rows = rows.filter(~empty if spaced else ~empty | holds_place)
    split = cells.split(rows["line"], separator)
    cells.check_widths(split, rows["number"], outline.needed, width)
    return cells.columns(split, width), rows["number"], notes


def _repeats_header(lines: pl.Series, preamble: Sequence[str], separator: str) -> pl.Series:
    """Loggers write their header again at each segment, and files that were strung together keep theirs."""
    labels = {line.lstrip(" ").partition(separator)[0] for line in preamble if re.match(r'[ "*]*[^\W\d]', line)}
    exact = [line for line in preamble if not is_blank(line) and len(line) > 3]
    return lines.str.strip_chars_start(" ").str.splitn(separator, 2).struct[0].is_in(list(labels)) | lines.is_in(exact)


def _contents(outline: Outline, parsed: Parsed, settings: Sequence[str] = ()) -> Contents:
    values, line_numbers, notes = parsed
    header, dialect = outline.header, outline.dialect
    columns = [
        typed(column, line_numbers, at + 1, dialect.decimal)
        for at, column in enumerate(map(Column, header.names, header.units, values, strict=False))
    ]
    columns = [
        column for column, kind in zip(columns, outline.kinds, strict=False) if kind == "number" or _is_used(column)
    ]
    contents = column_contents(columns)
    if header.skipped:
        notes.insert(
            0,
            f"{len(header.skipped)} line(s) above the table were skipped, from '{header.skipped[0][:40].strip()}' on.",
        )
    if settings:
        notes.append(f"The settings beside the table are no sensors, from '{settings[0][:40]}' on.")
    if not any(header.names):
        if len(columns) > 2 and re.search(r"(?i)\bnpts\b", "".join(header.skipped)):  # as in strong-motion files
            raise FileError("it wraps one channel over several columns. Give a row per sample.")
        notes.append("No line names every column, so the channels are numbered.")
    elif all(dialect.kind(name) == "number" for name in header.names if name):
        notes.append(f"Line {len(outline.preamble)} holds only numbers, and was taken as the names of the columns.")
    stated = [*header.skipped, *settings]
    contents = replace(contents, start=moment(stated_start(stated)), notes=[*notes, *contents.notes])
    try:
        return replace(contents, rate=stated_rate(stated, dialect.separator))
    except AmbiguousRate as doubt:
        return replace(contents, rate_doubt=str(doubt))


def _is_used(column: Column) -> bool:
    """An empty column is a sensor that failed if it has a name, and otherwise a trailing separator."""
    unnamed = column.name.casefold() in ("", "x_value", "comment", "comments", "remark", "remarks", "note", "notes")
    return column.values.count() > 0 or not unnamed
