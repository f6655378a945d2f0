"""Choose the gauges and load cases that leave the least of an objective.

`effects` is cases × gauges × unknowns: what each unknown does to each reading, over that reading's noise.
Each unknown is scaled to a prior variance of 1, and the first of them are the losses.
"""

from collections.abc import Sequence

import numpy as np

from spanwatch.planning.objectives import Objective
from spanwatch.record import Floats

_ROUNDS = 4
_MOST_RESTARTS, _CHEAP = 8, 500_000  # Small problems are also tried from other first cases.
_WORTHWHILE = 1e-3  # of the cost
_SHORTLIST = 150  # Swaps are sought among about so many: those that came near to being chosen.


def choose(
    effects: Floats, objective: Objective, cases: int, gauges: int, kept: Sequence[int], seed: int = 0
) -> tuple[list[int], list[int]]:
    """The indices of so many cases and gauges. The gauges `kept` are among them."""
    rng, restarts = np.random.default_rng(seed), min(_MOST_RESTARTS, _CHEAP // effects.size) * (cases < len(effects))
    starts = [np.linspace(0, len(effects), cases, endpoint=False).astype(int)]
    starts += [rng.permutation(len(effects))[:cases] for _ in range(restarts)]
    _, loaded, read = min(_in_turns(effects, objective, start.tolist(), gauges, kept) for start in starts)
    return sorted(loaded), sorted(read)


def _in_turns(
    effects: Floats, objective: Objective, loaded: list[int], gauges: int, kept: Sequence[int]
) -> tuple[float, list[int], list[int]]:
    """The best gauges for the cases `loaded`, then the best cases for those, and so on."""
    cases = len(loaded)
    cost, read = _best(effects[loaded].swapaxes(0, 1), objective, gauges, kept, [])
    for _ in range(_ROUNDS if cases < len(effects) else 0):
        before, loaded = cost, _best(effects[:, read], objective, cases, [], loaded)[1]
        cost, read = _best(effects[loaded].swapaxes(0, 1), objective, gauges, kept, read)
        if cost > (1 - 10 * _WORTHWHILE) * before:
            break
    return cost, loaded, read


def _best(
    blocks: Floats, objective: Objective, count: int, kept: Sequence[int], rival: list[int]
) -> tuple[float, list[int]]:
    """So many of the `blocks` of readings, and the cost that they leave. It is no more than the `rival`'s."""
    if count == len(blocks):
        return _Choice(blocks, objective, range(count)).cost, list(range(count))
    choice, near = _Choice(blocks, objective, kept), {*kept, *rival}
    while len(choice.chosen) < count:
        ranked = np.argsort(-choice.gains())[: 1 + _SHORTLIST // count].tolist()
        near.update(ranked)
        choice.toggle(ranked[0])
    short = sorted(near) if len(blocks) > _SHORTLIST else list(range(len(blocks)))
    starts = [[short.index(block) for block in start] for start in (choice.chosen, rival) if start]
    fixed = [short.index(block) for block in kept]
    choice = min((_swapped(blocks[short], objective, start, fixed) for start in starts), key=lambda found: found.cost)
    return choice.cost, [short[block] for block in choice.chosen]


def _swapped(blocks: Floats, objective: Objective, start: list[int], kept: list[int]) -> _Choice:
    """Swap each block for the best one in its place, for as long as that helps."""
    choice = _Choice(blocks, objective, start)
    for _ in range(_ROUNDS):
        before = choice.cost
        for leaving in [block for block in choice.chosen if block not in kept]:
            choice.toggle(leaving)
            gains = choice.gains()
            choice.toggle(int(gains.argmax()) if gains.max() > (1 + _WORTHWHILE) * gains[leaving] else leaving)
        choice = _Choice(blocks, objective, choice.chosen)  # afresh, so that round-off does not build up
        if choice.cost > (1 - _WORTHWHILE) * before:
            break
    return choice


class _Choice:
    """The covariance that some blocks leave, kept up to date by Woodbury's identity."""

    def __init__(self, blocks: Floats, objective: Objective, chosen: Sequence[int]) -> None:
        self._blocks, self._objective, self.chosen = np.ascontiguousarray(blocks), objective, list(chosen)
        self._rows = self._blocks.reshape(-1, blocks.shape[-1])
        known = self._blocks[self.chosen].reshape(-1, blocks.shape[-1])
        self._covariance = np.linalg.inv(np.eye(blocks.shape[-1]) + known.T @ known)
        self._moved = (self._rows @ self._covariance).reshape(blocks.shape)

    @property
    def cost(self) -> float:
        return float(self._objective.cost(self._variances))

    @property
    def _variances(self) -> Floats:
        return self._covariance.diagonal()[: self._objective.losses]

    def gains(self) -> Floats:
        """By how much each block would lower it."""
        spread = np.eye(self._blocks.shape[1]) + self._moved @ self._blocks.mT
        losses = self._moved[..., : self._objective.losses]
        gains = self.cost - self._objective.cost(
            self._variances - np.sum(losses * (np.linalg.inv(spread) @ losses), axis=1)
        )
        gains[self.chosen] = -np.inf
        return gains

    def toggle(self, block: int) -> None:
        """Add the block, or take it out."""
        sign, moved = -1 if block in self.chosen else 1, self._moved[block].copy()
        self.chosen = [other for other in self.chosen if other != block] + [block] * (sign > 0)
        step = np.linalg.solve(sign * np.eye(len(moved)) + moved @ self._blocks[block].T, moved)
        self._covariance -= moved.T @ step
        self._moved -= (self._rows @ moved.T @ step).reshape(self._moved.shape)
