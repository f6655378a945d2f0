"""Identifiability: what a set of readings cannot see, and cannot tell apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components

from spanwatch.updating.causes import to_amplitude
from spanwatch.updating.hypotheses import Hypothesis

# Both in standard deviations of the readings, at a stated loss.
SEEN, LARGE_LOSS = 3.0, 0.5
TOLD_APART, USUAL_LOSS = 2.0, 0.25
_LEAST_LIKENESS = 0.9  # Weak effects are not alike just because both are weak.


@dataclass(frozen=True)
class Identifiability:
    unobservable: tuple[str, ...]
    faint: tuple[str, ...]  # A usual loss in these would not show. The unobservable are among them.
    indistinguishable: tuple[tuple[str, ...], ...]
    directions: int  # how many independent patterns of damage the readings show

    @classmethod
    def of(cls, hypothesis: Hypothesis) -> Self:
        """Of an even loss in each suspect."""
        names, causes = hypothesis.linear.problem.model.suspects, hypothesis.linear.problem.causes
        effects, determinacy = hypothesis.effects[:, : len(names)], causes.determinacy[: len(names)]
        norms = np.linalg.norm(effects, axis=0)
        large, usual = to_amplitude(LARGE_LOSS, determinacy), to_amplitude(USUAL_LOSS, determinacy)
        seen = np.flatnonzero(norms * large >= SEEN)
        unit = effects[:, seen] / norms[seen]
        likeness = np.clip(unit.T @ unit, -1, 1)
        left_over = (norms * usual)[seen] * np.sqrt(1 - likeness**2)
        confused = (likeness > _LEAST_LIKENESS) & (np.maximum(left_over, left_over.T) < TOLD_APART)
        labels = connected_components(confused, directed=False)[1] if len(seen) else np.empty(0)
        groups = (tuple(names[index] for index in seen[labels == label]) for label in np.unique(labels))
        moves = min(effects * large, (effects * large).T, key=len)
        return cls(
            unobservable=tuple(names[index] for index in np.setdiff1d(np.arange(len(names)), seen)),
            faint=tuple(names[index] for index in np.flatnonzero(norms * usual < SEEN).tolist()),
            indistinguishable=tuple(group for group in groups if len(group) > 1),
            directions=int(np.sum(np.linalg.eigvalsh(moves @ moves.T) >= SEEN**2)),
        )
