"""Which sensors are neighbours on the structure."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations, pairwise, product
from typing import Any, Self

import numpy as np

from spanwatch.errors import SettingError, concerning, listing
from spanwatch.frames import as_polars, named_table
from spanwatch.record import Integers, name_key, positions

MOST_NEIGHBOURS = 12

Rows = dict[tuple[int, int], int]


@dataclass(frozen=True)
class Layout:
    """Pairs of neighbouring sensors, by their position in `names`."""

    names: tuple[str, ...]
    pairs: tuple[tuple[int, int], ...]
    links: tuple[tuple[int, int], ...] = ()  # between its separate parts, to compare their signs and clocks
    left_out: frozenset[int] = frozenset()

    @classmethod
    def of(cls, names: Sequence[str], pairs: Iterable[Sequence[str]] | None = None) -> Self:
        """The layout with these pairs of names. Without any, adjacent names form a chain."""
        unique: dict[frozenset[int], tuple[int, int]] = {}
        with concerning("the layout"):
            for pair in pairwise(names) if pairs is None else pairs:
                columns = positions(pair, names)
                if len(columns) != 2 or columns[0] == columns[1]:
                    raise SettingError(f"{list(pair)} is not a pair. Name two different sensors.")
                unique.setdefault(frozenset(columns), (columns[0], columns[1]))
            layout = cls(tuple(names), tuple(unique.values()))
            for name, neighbours in zip(names, layout.neighbours, strict=True):
                if len(neighbours) > MOST_NEIGHBOURS:
                    raise SettingError(
                        f"{name} has {len(neighbours)} neighbours, and the limit is {MOST_NEIGHBOURS}. "
                        "Pair each sensor with its nearest ones only."
                    )
        return layout

    @cached_property
    def named_pairs(self) -> tuple[tuple[str, str], ...]:
        return tuple((self.names[first], self.names[second]) for first, second in self.pairs)

    @cached_property
    def sensors(self) -> list[int]:
        return [sensor for sensor in range(len(self.names)) if sensor not in self.left_out]

    @cached_property
    def places(self) -> tuple[tuple[int, int], ...]:
        """Where damage can be put: between each pair, and at each of several sensors that has no neighbour."""
        alone = [sensor for sensor in self.sensors if not self.neighbours[sensor] and len(self.sensors) > 1]
        return (*self.pairs, *zip(alone, alone, strict=True))

    @cached_property
    def named_places(self) -> tuple[tuple[str, str], ...]:
        return tuple((self.names[first], self.names[second]) for first, second in self.places)

    @cached_property
    def neighbours(self) -> tuple[tuple[int, ...], ...]:
        found: list[list[int]] = [[] for _ in self.names]
        for first, second in self.pairs:
            found[first].append(second)
            found[second].append(first)
        return tuple(map(tuple, found))

    @cached_property
    def measured_pairs(self) -> Integers:
        """The pairs whose cross-spectra are kept, beginning with each sensor paired with itself.

        They are all that the neighbour test needs, whichever sensors are later left out.
        """
        wanted = set(self.links)
        for sensor, neighbours in enumerate(self.neighbours):
            nearby = {sensor, *neighbours}.union(*(self.neighbours[other] for other in neighbours))
            wanted.update(combinations(sorted(nearby), 2))
        return np.array([(sensor, sensor) for sensor in range(len(self.names))] + sorted(wanted))

    @cached_property
    def rows(self) -> Rows:
        """Where each of the `measured_pairs` stands, in either order."""
        return {pair: row for row, (a, b) in enumerate(self.measured_pairs.tolist()) for pair in ((a, b), (b, a))}

    def without(self, sensors: Collection[int]) -> Self:
        """The layout in which these sensors have no pairs, and their neighbours pair up across them.

        They do across two adjacent ones too, where the cross-spectra for that are kept.
        """
        if not sensors:
            return self
        pairs = {frozenset(pair): pair for pair in self.pairs}
        for sensor in sensors:
            for pair in combinations(sorted(self.neighbours[sensor]), 2):
                pairs.setdefault(frozenset(pair), pair)
        layout = self._with(pair for key, pair in pairs.items() if key.isdisjoint(sensors))
        for first, second in (pair for pair in self.pairs if set(pair) <= set(sensors)):
            for a, b in product(*(sorted(set(self.neighbours[end]).difference(sensors)) for end in (first, second))):
                needed = (combinations({a, b, *layout.neighbours[end]}, 2) for end in (a, b))
                if a not in (b, *layout.neighbours[b]) and all(pair in self.rows for pair in chain(*needed)):
                    layout = self._with([*layout.pairs, (min(a, b), max(a, b))])
        return replace(layout, left_out=frozenset(sensors))

    def _with(self, pairs: Iterable[tuple[int, int]]) -> Self:
        return type(self)(self.names, tuple(sorted(pairs, key=min)))


def pairs_in(frame: Any) -> list[tuple[str, ...]]:
    """From the columns `from` and `to`, or else from the only two."""
    labels = list(map(name_key, as_polars(frame).columns))
    wanted = ["from", "to"] if {"from", "to"} <= set(labels) else labels
    if len(wanted) != 2:
        raise SettingError(f"`pairs=` has the columns {listing(labels)}. Give two, or call two `from` and `to`.")
    texts = named_table(frame, wanted, wanted[0]).texts
    return list(zip(*(texts[label] for label in wanted), strict=True))
