"""Delimited text, which takes in LabVIEW LVM and catman exports."""

from pathlib import Path

from spanwatch.io.contents import Found, Sliced

NAME = "a text table"


def read(path: Path, part: str | None) -> Found:
    from spanwatch.io.text.reader import file_contents  # Polars is slow to import.

    return file_contents(path)


def sliced(path: Path, part: str | None) -> Sliced | None:
    from spanwatch.io.text.long_table import sliced_text

    return sliced_text(path)
