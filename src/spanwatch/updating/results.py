"""What model updating says of the suspects."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass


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
