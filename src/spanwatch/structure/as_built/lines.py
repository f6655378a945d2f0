"""The girders and chords of a structure: lines of members that were built as one."""

from collections import defaultdict
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from spanwatch.structure.model import Structure

_STRAIGHT = np.cos(np.radians(5))
_FEWEST = 3


def member_lines(structure: Structure) -> dict[str, list[str]]:
    """By name, the lines of the deck. If there is none, each straight run of three members or more."""
    lines = [track.names for track in structure.tracks(structure.deck.lines)] if structure.deck else _runs(structure)
    groups = {frozenset(members): name for name, members in structure.groups.items()}
    return {groups.get(frozenset(line), " to ".join(dict.fromkeys([line[0], line[-1]]))): line for line in lines}


def _runs(structure: Structure) -> list[list[str]]:
    leaving = defaultdict(list)
    for name, member in structure.members.items():
        along = np.subtract(structure.nodes[member.nodes[1]], structure.nodes[member.nodes[0]])
        for node, sign in zip(member.nodes, (1, -1), strict=True):
            leaving[node].append((name, sign * along / np.linalg.norm(along)))
    runs = DisjointSet(structure.members)
    for members in leaving.values():
        for (one, its_way), (other, other_way) in combinations(members, 2):
            if its_way @ other_way < -_STRAIGHT:
                runs.merge(one, other)
    order = {name: index for index, name in enumerate(structure.members)}
    return [sorted(run, key=order.__getitem__) for run in runs.subsets() if len(run) >= _FEWEST]
