"""Apache Parquet."""

from pathlib import Path

from spanwatch.io.contents import Found
from spanwatch.io.limits import check_size

NAME = "a Parquet file"


def recognises(head: bytes, path: Path) -> bool:
    return head.startswith(b"PAR1\x15")  # The mark, and the first field of a page header.


def read(path: Path, part: str | None) -> Found:
    import polars as pl

    from spanwatch.io.columns import frame_contents

    table = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    check_size(8 * len(table.collect_schema()) * table.select(pl.len()).collect().item())
    return frame_contents(table.collect())
