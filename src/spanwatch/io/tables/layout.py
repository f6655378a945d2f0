"""Read which sensors are neighbours: each line is a pair, or a longer chain, of channel names."""

import csv
from itertools import pairwise

from spanwatch.errors import FileError, concerning
from spanwatch.io.files import PathLike, read_text

_LARGEST = 1 << 20


def read_layout(path: PathLike) -> list[tuple[str, str]]:
    """Read which sensors are neighbours.

    Parameters
    ----------
    path : path
        A text file with a pair or a longer chain of names on each line. Commas, semicolons or tabs separate
        the names, and # starts a comment line.

    Returns
    -------
    list of (str, str)
        The `pairs` for `learn_baseline`.
    """
    pairs: list[tuple[str, str]] = []
    with concerning(path):
        for number, line in enumerate(read_text(path, _LARGEST).split("\n"), start=1):
            separator = max(",;\t", key=line.count)
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            names = [cell.strip() for cell in cells if cell.strip()]
            if not names or names[0].startswith("#") or [name.casefold() for name in names] == ["from", "to"]:
                continue
            if len(names) < 2 and pairs:  # Above the first pair, a lone cell is a title.
                raise FileError(f"line {number} has one name, '{names[0][:40]}'. Write neighbours as in: ch1, ch2")
            pairs += pairwise(names)
        if not pairs:
            raise FileError("it names no neighbours. Write a pair on each line, as in: ch1, ch2")
    return pairs
