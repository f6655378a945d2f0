"""What model updating says of the suspects."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

_FAR_APART = 1.5  # Two 90% intervals miss each other a little by chance.


@dataclass(frozen=True)
class MemberLoss:
    loss: float  # the share of stiffness lost
    interval: tuple[float, ...]  # covers 90%
    probability: float  # of being damaged


def assessed(members: Mapping[str, MemberLoss], unobservable: Collection[str]) -> dict[str, MemberLoss]:
    """The members that the readings say something of, the likeliest to be damaged first."""
    unseen = set(unobservable)
    seen = [(name, member) for name, member in members.items() if name not in unseen or member.probability > 0.5]
    return dict(sorted(seen, key=lambda item: (-round(item[1].probability, 2), -item[1].interval[1])))


def disagreeing(first: Mapping[str, MemberLoss], second: Mapping[str, MemberLoss]) -> list[str]:
    """The members whose two intervals lie far apart."""
    ends = {name: sorted([first[name].interval, second[name].interval]) for name in first if name in second}
    return [name for name, (lower, upper) in ends.items() if upper[0] > _FAR_APART * lower[1]]
