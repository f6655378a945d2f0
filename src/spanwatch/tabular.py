"""What every result shares: a data frame, a short `repr`, and a view for notebooks."""

import html
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import polars as pl

Columns = Mapping[str, Any]
_LONGEST = 300  # characters


class Tabular(ABC):
    """A result that can be shown as a table."""

    def to_frame(self) -> pl.DataFrame:
        """Give the result's main table as a data frame. The class's description lists its columns.

        Returns
        -------
        polars.DataFrame
            Its `to_pandas()` converts it, where pandas and PyArrow are installed.
        """
        import polars as pl  # It is slow to import.

        return pl.DataFrame(dict(self._columns()), strict=False)

    @abstractmethod
    def _columns(self) -> Columns: ...

    @abstractmethod
    def _headline(self) -> str: ...

    def __repr__(self) -> str:
        headline = self._headline()
        return f"<{type(self).__name__}: {headline[:_LONGEST]}{'...' * (len(headline) > _LONGEST)}>"

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        return f"<p><b>{type(self).__name__}</b>: {html.escape(self._headline())}</p>{self.to_frame()._repr_html_()}"


def by_row(values: NDArray[Any], *axes: str) -> dict[str, NDArray[Any]]:
    """Columns that number the entries of the array's leading axes from 0, with the last running fastest."""
    return dict(zip(axes, np.indices(values.shape[: len(axes)]).reshape(len(axes), -1), strict=True))


def numbered(prefix: str, values: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """A column for each entry of the array's last axis, counted from 1."""
    return {f"{prefix}{number}": column for number, column in enumerate(values.reshape(-1, values.shape[-1]).T, 1)}


def fields_of(rows: Any, *names: str) -> dict[str, list[Any]]:
    return {name: [getattr(row, name) for row in rows] for name in names}


def is_frame(table: object) -> bool:
    """Whether it is a pandas or Polars frame, or a pandas series. Neither library is imported to tell."""
    return hasattr(table, "rename_axis") or hasattr(table, "collect_schema")


def labels_of(table: Any) -> list[str] | None:
    """A frame's column names, or a series' index. None for an array, and for a frame that only numbers its columns."""
    if not is_frame(table):
        return None
    if hasattr(table, "collect_schema"):
        labels = table.collect_schema().names()
        return None if labels == [f"column_{number}" for number in range(len(labels))] else list(labels)
    labels = table.axes[-1]
    return None if labels.dtype.kind == "i" and list(labels) == list(range(len(labels))) else list(map(str, labels))
