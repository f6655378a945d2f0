"""Read each record's measured conditions: a `file` column, and a column for each condition."""

from typing import Any

from spanwatch.errors import concerning
from spanwatch.io.files import PathLike, source_name
from spanwatch.io.tables.named_table import read_named_table
from spanwatch.vibration.conditions import ConditionsByFile


class ConditionsTable(ConditionsByFile):
    """The measured conditions of many records, such as their temperatures.

    Parameters
    ----------
    source : path or data frame
        A table with a `file` column, and a column of numbers for each condition. It may leave out the files'
        folders and extensions.

    Examples
    --------
    >>> import polars as pl
    >>> ConditionsTable(pl.DataFrame({"file": ["monday"], "temperature": [12.5]})).of("march/monday.csv")
    {'temperature': 12.5}
    """

    def __init__(self, source: PathLike | Any) -> None:
        with concerning(source_name(source)):
            super().__init__(read_named_table(source, anchor="file", text=("file",)), source_name(source))
