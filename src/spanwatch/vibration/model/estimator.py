"""From a change of the modes to each suspect's loss."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spanwatch.numerics.threads import BLAS
from spanwatch.record import Floats
from spanwatch.updating.causes import Causes
from spanwatch.updating.hypotheses import Hypothesis
from spanwatch.updating.identifiability import Identifiability
from spanwatch.updating.linearise import Linearised, Problem
from spanwatch.updating.places import LIKELY, places
from spanwatch.updating.posterior import Posterior
from spanwatch.updating.prior import Prior
from spanwatch.updating.results import MemberLoss
from spanwatch.updating.search import Fit, search
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.modes import BaselineModes
from spanwatch.vibration.model.calibrated import CalibratedModel
from spanwatch.vibration.model.changes import Change, Changes
from spanwatch.vibration.model.response import ModalResponse, Seen
from spanwatch.vibration.model.rivals import SUPPORT, WORDS

PRIOR = Prior(mean=0.2, spread=0.17)  # A monitor meets damage while it is still slight.
_EFFORT = 0.35  # A suspect has one cause here, and the errors one hypothesis.
_LARGE_ERROR = 0.15  # times its square: how far off a fall in log stiffness may be, nine times in ten
_LARGE, _MOST_TRIED = (0.5, 0.7, 0.85), 8  # losses, and suspects


@dataclass(frozen=True, eq=False)
class Explanation:
    explained: bool
    posterior: Posterior
    damage: float  # the probability of a loss in any suspect or support
    lost: str  # where, in words
    rivals: str  # the other causes that are likelier than not

    @cached_property
    def members(self) -> dict[str, MemberLoss]:
        """None has a figure if nothing explains the change."""
        members = self.posterior.members if self.explained else {}
        return members | {name: _widened(each) for name, each in members.items() if each.interval[0]}

    @property
    def finding(self) -> str:
        if not self.members:
            return "no loss in the suspects explains the modes"
        return "; ".join(filter(None, [self.lost, self.rivals])) or "no one member stands out"

    @cached_property
    def identifiability(self) -> Identifiability:
        return Identifiability.of(self.posterior.hypothesis)


def _widened(member: MemberLoss) -> MemberLoss:
    """The model's error grows with a loss. In the likelihood, so large an error would let the loss vanish."""
    size, (low, high) = -math.log1p(-member.loss), (-math.log1p(-end) for end in member.interval)
    more = _LARGE_ERROR * size**2
    ends = max(0, size - math.hypot(size - low, more)), size + math.hypot(high - size, more)
    return replace(member, interval=tuple(-math.expm1(-end) for end in ends))


class MemberEstimator:
    def __init__(self, model: CalibratedModel, modes: BaselineModes, cache: Cache) -> None:
        self.changes = Changes(modes, np.array([pair.track - 1 for pair in model.pairs]), model.sensors)
        self.response = ModalResponse(model, self.changes, cache)
        self._causes = causes = Causes(model.causes, self.response.quantities, model.determinacy, PRIOR)
        self._kinds = np.array([cause.kind for cause in causes.each])

    def explain(self, change: Change, seed: int) -> Explanation:
        with BLAS.on_one_thread():
            problem = Problem(self.response, self._causes, Seen.of(change))
            fit = self._fit(problem, seed)
            posterior = Posterior.of(fit, seed, _EFFORT)
        present, causes = posterior.causes > 0, self._causes.each
        harmful = self._causes.is_damage | (self._kinds == SUPPORT)
        sure, likely = (places(present, int(harmful.sum()), least) for least in (LIKELY, 0.5))
        # A place that a rival mostly stands for is the rival's.
        sure, likely = (
            [each for each in some if (present & harmful)[:, each].any(axis=1).mean() > 0.5] for some in (sure, likely)
        )
        won = []
        for kind in dict.fromkeys(self._kinds[~harmful].tolist()):  # Its place may be unsure though it is not.
            if (own := present & (self._kinds == kind)).any(axis=1).mean() > 0.5:
                won.append(causes[own.sum(axis=0).argmax()])
        return Explanation(
            fit.explained and self.response.accounts_for(change, fit.linear.tangent.readings),
            posterior,
            float(present[:, harmful].any(axis=1).mean()),
            "; ".join(self._worded(place, posterior.causes) for place in (sure or likely[:1])[:6]),
            " and ".join(WORDS[cause.kind].format(cause.subject) for cause in won),
        )

    def _fit(self, problem: Problem, seed: int) -> Fit:
        """A large loss mixes the modes too much for a search that starts from none, and passes for several others."""
        as_built, none = np.zeros(self.response.quantities), np.zeros(len(self._causes))
        fit = search(problem, as_built, none, seed)
        if fit.explained and np.count_nonzero(fit.linear.losses) < 2:
            return fit
        usual = Hypothesis(Linearised.at(problem, as_built, none), {})
        effects = usual.effects[:, : self._causes.suspects]
        likest = np.argsort(-usual.target @ effects / (np.linalg.norm(effects, axis=0) + 1e-30))[:_MOST_TRIED]
        starts = [loss * (np.arange(len(none)) == suspect) for suspect in likest for loss in _LARGE]
        moved = np.array([self.response.readings(problem.state_with(as_built, start)) for start in starts])
        left = usual.covariance.whiten(usual.linear.target[:, None] - moved.T * usual.linear.taken.reshape(-1, 1))
        nearest = starts[np.sum(left**2, axis=0).argmin()]
        return min(fit, search(problem, as_built, nearest, seed), key=lambda each: each.cost)

    def _worded(self, place: list[int], drawn: Floats) -> str:
        """With the loss that the likeliest suspect would have."""
        causes = [self._causes.each[index] for index in place]
        suspects = [cause for cause in causes if cause.suspect >= 0]
        others = [WORDS[cause.kind].format(cause.subject) for cause in causes if cause.suspect < 0]
        if suspects:
            losses = drawn[:, suspects[0].suspect]
            names = " or ".join(cause.subject for cause in suspects[:4])
            others.insert(bool(causes[0].suspect < 0), f"{names} has lost {min(losses[losses > 0].mean(), 0.99):.0%}")
        return ", or else ".join(list(dict.fromkeys(others))[:3])
