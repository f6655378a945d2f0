"""What the posterior's draws say happened, with the alternatives that the readings leave open."""

import numpy as np

from spanwatch.loadtest.forward.model_response import CRACK, SEIZED, YIELDING, ModelResponse
from spanwatch.loadtest.forward.response import HIGH, LOW, Response
from spanwatch.loadtest.results import FoundCrack
from spanwatch.record import Floats
from spanwatch.updating.causes import to_loss
from spanwatch.updating.identifiability import SEEN, TOLD_APART
from spanwatch.updating.places import WORTH_NAMING, places
from spanwatch.updating.posterior import FAIR, TAIL, Posterior

_RIVALS = {
    YIELDING: "{} yields",
    SEIZED: "{} is seized",
    HIGH: "gauge {} reads too high, by a fault or by damage right under it",
    LOW: "gauge {} reads too low",
}


class Explanations:
    """Its columns are the suspects, and then the rivals to damage."""

    def __init__(self, response: Response, posterior: Posterior) -> None:
        self._response, self._posterior = response, posterior
        self._causes = causes = posterior.hypothesis.linear.problem.causes
        self._rivals = [cause for cause, damage in zip(causes.each, causes.is_damage, strict=True) if not damage]
        self._local = causes.even_losses(posterior.causes * ~causes.widespread)
        self._present = np.hstack([self._local, posterior.causes[:, ~causes.is_damage]]) > 0
        self.widespread: Floats = posterior.causes @ causes.widespread

    def rivals(self, *kinds: str) -> list[str]:
        """Those of these kinds that are likelier than not."""
        likely = self._present[:, self._causes.suspects :].mean(axis=0) > 0.5
        chosen = (cause for cause, found in zip(self._rivals, likely, strict=True) if found and cause.kind in kinds)
        return [_RIVALS[cause.kind].format(cause.subject) for cause in chosen]

    def places(self, least: float = 0.5) -> list[list[int]]:
        """Each is at least so likely to hold damage, and lists its alternatives, the likeliest first."""
        return places(self._present, self._causes.suspects, least)

    def worded(self, place: list[int]) -> str:
        """With the loss that the likeliest would have."""
        names, first = self._response.suspects, place[0]
        losses = self._posterior.losses[self._present[:, first], first]
        size = f"{min(losses.mean(), 0.99):.0%}{' or more' * bool(losses.mean() > 0.99)}"
        if crack := self.cracks().get(names[first]):
            size = f"likely a crack at {crack.fraction:.0%} of {crack.member}, like an even loss of {size}"
        others = [self._rivals[index - len(names)] for index in place if index >= len(names)]
        unless = "".join(f", unless {_RIVALS[cause.kind].format(cause.subject)}" for cause in others)
        return f"{' or '.join([names[index] for index in place if index < len(names)][:4])} ({size}){unless}"

    def look_alikes(self) -> str:
        """The suspects in which a loss would explain the readings as well as a yielding or seized bearing does."""
        hypothesis, causes = self._posterior.hypothesis, self._causes
        states, even = self._posterior.undamaged_states.mean(axis=0), slice(causes.suspects)
        sentences = []
        for index in np.flatnonzero([cause.kind in (YIELDING, SEIZED) for cause in causes.each]).tolist():
            cause, effect = causes.each[index], hypothesis.effects[:, index]
            signal = effect * np.expm1(states[cause.quantities[0]]).clip(0)
            along, power = (
                signal @ hypothesis.effects[:, even],
                np.sum(hypothesis.effects[:, even] ** 2, axis=0) + 1e-30,
            )
            left = signal @ signal - along.clip(0) ** 2 / power
            losses = to_loss((along / power).clip(0), causes.determinacy[even])
            if signal @ signal > SEEN**2 and (alike := np.flatnonzero((left < TOLD_APART**2) & (losses < 0.6))).size:
                named = (
                    f"{self._response.suspects[each]} ({losses[each]:.0%})"
                    for each in alike[np.argsort(left[alike])][:3]
                )
                sentences.append(f" A loss in {' or '.join(named)} would read the same as {cause.subject} does.")
        return "".join(sentences[:2])

    def likeliest(self, least: float = 0.0) -> str:
        """Up to three suspects, each at least so likely to be damaged."""
        chances = self._present[:, : self._causes.suspects].mean(axis=0)
        order = np.argsort(-chances, kind="stable")[:3]
        return " or ".join(self._response.suspects[index] for index in order if chances[index] >= least)

    def cracks(self) -> dict[str, FoundCrack]:
        """For each suspect that probably holds one and that no even loss accounts for, where the largest is."""
        if not isinstance(self._response, ModelResponse):
            return {}
        found, cracks = {}, self._response.model.cracks
        chosen = np.flatnonzero([cause.kind == CRACK for cause in self._causes.each])
        losses, owners = self._posterior.causes[:, chosen], self._causes.owners[chosen]
        for suspect in np.unique(owners[(losses > 0).mean(axis=0) > WORTH_NAMING / 2]):
            own = np.flatnonzero(owners == suspect)
            cracked = losses[:, own].any(axis=1)
            if cracked.mean() > 0.5 and cracked.sum() > FAIR * np.sum((self._local[:, suspect] > 0) & ~cracked):
                largest = own[losses[cracked][:, own].argmax(axis=1)]
                crack = cracks[index := int(np.bincount(largest).argmax())]
                low, loss, high = np.quantile(losses[cracked, index][largest == index], [TAIL, 0.5, 1 - TAIL]).tolist()
                place = crack.member, crack.fraction, crack.length
                found[self._response.suspects[suspect]] = FoundCrack(*place, loss, (low, high), float(cracked.mean()))
        return found
