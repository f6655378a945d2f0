"""Do the plateaus explain the record? It must be level on each of them, and nowhere between them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.legendre import legvander

from spanwatch.loadtest.logger.plateau_detection import FEWEST_BLOCKS, Course
from spanwatch.record import Floats, Integers

_DEGREE = 4  # of a smooth curve: enough for a lopsided peak, and too little for a plateau's corners
_HELD = 1 / 6  # of the time between the first plateau and the last: with less, the load mostly moves


def unexplained(course: Course, holds: Sequence[Integers]) -> list[Integers]:
    """The first and last row of each plateau that is not one, and of each that was missed."""
    blocks = [np.unique(rows // course.block) for rows in holds]
    moving = sum(map(len, blocks[1:-1])) < _HELD * (blocks[-1][0] - blocks[0][-1])
    false = [own[[0, -1]] for own in blocks[1:-1] if moving or not _is_level(course.path, own)]
    missed = _missed(course, blocks, max(FEWEST_BLOCKS, int(np.median([len(own) for own in blocks])) // 2))
    return sorted((ends * course.block for ends in (*false, *missed)), key=min)


def _is_level(path: Floats, blocks: Integers) -> bool:
    """Whether a constant fits these blocks better than a smooth curve through them and their surroundings."""
    reach = blocks[-1] - blocks[0] + 1
    around = np.arange(max(0, blocks[0] - reach), min(len(path), blocks[-1] + reach + 1))
    basis = legvander(np.linspace(-1, 1, len(around)), _DEGREE)
    curve = basis[blocks - around[0]] @ np.linalg.lstsq(basis, path[around])[0]
    return bool(path[blocks].var(axis=0).sum() < ((path[blocks] - curve) ** 2).mean(axis=0).sum())


def _missed(course: Course, blocks: Sequence[Integers], length: int) -> Iterator[Integers]:
    """Windows of that length between two plateaus that are level too, apart from both."""
    for before, after in pairwise(blocks):
        between = np.arange(before[-1] + 1, after[0])
        sides = np.array([course.path[own].mean(axis=0) for own in (before, after)])
        for window in sliding_window_view(between, length)[:: max(1, length // 4)] if len(between) > length else ():
            apart = np.linalg.norm(sides - course.path[window].mean(axis=0), axis=1).min()
            scatter = np.linalg.norm(course.path[window].std(axis=0))
            if apart > scatter and _is_level(course.path, window):
                yield window[[0, -1]]
                break
