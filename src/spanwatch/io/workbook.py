"""The sheets of a workbook as text tables, so that titles, units and footers are read as in any other."""

from pathlib import Path

from spanwatch.errors import FileError
from spanwatch.io.limits import check_size
from spanwatch.io.packing import zip_members

_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_MOST_CELLS = 1 << 28


def is_workbook(head: bytes, path: Path) -> bool:
    return head.startswith(_OLD_WORKBOOK) or any(name.startswith(("xl/", "content.xml")) for name in zip_members(path))


def sheet_texts(path: Path) -> dict[str, str]:
    """Each sheet that holds anything, with a line per row of the sheet."""
    import fastexcel
    import polars as pl

    from spanwatch.io.frames import as_written

    check_size(path.stat().st_size)
    texts = {}
    try:
        book = fastexcel.read_excel(path.read_bytes())  # From bytes, the extension does not count.
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height * sheet.width > _MOST_CELLS:
                raise FileError(f"the sheet '{name}' spans over {_MOST_CELLS:,} cells. Delete its stray cells.")
            if sheet.height and sheet.width:
                # As text, a number is cut to nine decimals. As a number, the label 01 is 1.
                exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
                cells = [
                    pl.when(typed.cast(pl.Float64, strict=False) != value).then(value.cast(pl.String)).otherwise(typed)
                    for typed, value in zip(sheet.to_polars(), exact, strict=True)
                ]
                texts[name] = as_written(pl.select(cells), header=False)
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise FileError(f"it is cut short, locked or not a workbook ({cause}). Save it again as .xlsx.") from None
    return texts
