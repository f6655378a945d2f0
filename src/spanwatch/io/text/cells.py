"""Lines to cells, and cells to numbers, for the tables that Polars cannot take as they are."""

import polars as pl

from spanwatch.errors import FileError
from spanwatch.io.text.sniff_dialect import COMMENT, ERROR_CELL, GROUPED, MISSING, NUMBER
from spanwatch.units import UNIT

LineNumbers = pl.Series | range

_PADDING = ' \t"\xa0'


def numbered(text: str, first: int = 1) -> pl.DataFrame:
    """The columns `number` and `line`, without the comment lines."""
    lines = pl.Series("line", [text]).str.split("\n").explode().to_frame().with_row_index("number", first)
    return lines.filter(~pl.col("line").str.contains(COMMENT) | pl.col("line").str.contains(ERROR_CELL))


def split(lines: pl.Series, separator: str) -> pl.Series:
    """Each line as a list of cells. A quote that is left open harms no other line."""
    if separator == " ":
        return lines.str.extract_all(r'"[^"]*"|\S+')
    if not lines.str.contains('"', literal=True).any():
        return lines.str.split(separator)
    cell = rf'(?: *(?:"[^"]*")+)?[^{separator}]*[{separator}]'
    return (lines + separator).str.extract_all(cell).list.eval(pl.element().str.strip_suffix(separator))


def columns(rows: pl.Series, width: int) -> list[pl.Series]:
    """The cells of each column without quotes or padding, and empty where a row is short."""
    cells = (pl.first().list.get(column, null_on_oob=True).alias(str(column)) for column in range(width))
    return rows.to_frame().select(cell.str.strip_chars(_PADDING).fill_null("") for cell in cells).get_columns()


def check_widths(rows: pl.Series, line_numbers: pl.Series, least: int, most: int) -> None:
    ragged = (rows.list.len() < least) | (rows.list.slice(most).list.join("").str.strip_chars(_PADDING) != "")
    if ragged.any():
        row = ragged.arg_true()[0]
        raise FileError(
            f"line {line_numbers[row]} has {len(rows[row])} cells, where the others have {most}. "
            "Mend or delete that line."
        )


def numbers(written: pl.Series, decimal: str) -> tuple[pl.Series, pl.Series, str]:
    """The values, a mask of the cells that hold words, and the unit that is written after each value."""
    unit = ""
    values = _cast(written, decimal)
    odd = written.filter(values.is_null()).unique(maintain_order=True)
    odd = odd.filter(~odd.str.to_lowercase().is_in(list(MISSING)))
    if len(odd):
        unit = next(iter(odd.head(20).str.extract(rf"^{NUMBER[decimal]} ?({UNIT})$").drop_nulls()), "")
        cell = pl.first().str.strip_suffix(unit).str.strip_chars_end()
        plain = pl.when(cell.str.contains(f"^{GROUPED[decimal]}$")).then(cell.str.replace_all(rf"[^-−\d{decimal}]", ""))
        tidy = (
            plain.otherwise(cell)
            .str.replace_all("−", "-")
            .str.replace(r"^(?:\((.+)\)|([\d.,]+)-)$", "-${1}${2}")
            .str.replace(r"(\d)[dD]([-+]\d)", "${1}e${2}")
        )
        values = _cast(written.to_frame().select(tidy).to_series(), decimal)
    return values, values.is_null() & written.is_in(odd.implode()), unit


def not_a_number(
    written: pl.Series, words: pl.Series, line_numbers: LineNumbers, column: object, decimal: str
) -> FileError:
    row = words.arg_true()[0]
    return FileError(
        f"line {line_numbers[row]}, column {column}: '{written[row][:40]}' is not a number. "
        f"Write it with the decimal mark '{decimal}' and nothing else, or leave the cell empty."
    )


def _cast(written: pl.Series, decimal: str) -> pl.Series:
    if decimal == ",":
        # Among decimal commas, 1.234 may be a thousand, so it is left unread.
        doubtful = written.str.contains(r"^[-+]?[1-9]\d{0,2}\.\d{3}$")
        written = written.set(doubtful, None).str.replace(",", ".", literal=True)
    return written.cast(pl.Float64, strict=False)
