"""Write a small table as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from spanwatch.io.files import PathLike, written_whole


def write_rows(rows: Iterable[Sequence[str]], path: PathLike) -> None:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    with written_whole(path) as file:
        file.write(text.getvalue().encode())
