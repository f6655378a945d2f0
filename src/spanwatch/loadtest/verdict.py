"""The verdict on a load test, and the sentence that explains it."""

from collections.abc import Mapping

import numpy as np
import scipy.linalg

from spanwatch.errors import listing
from spanwatch.loadtest.checks.unit_and_sign_errors import ReadingError, reading_name
from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.results import MemberLoss, Verdict
from spanwatch.record import Floats
from spanwatch.updating.identifiability import USUAL_LOSS, Identifiability
from spanwatch.updating.linearise import Linearised
from spanwatch.updating.posterior import explained

SURE = 0.9


def conclude(
    response: Response,
    measured: Floats,
    fit: Linearised,
    mistake: ReadingError | None,
    mistake_undone: bool,
    members: Mapping[str, MemberLoss],
    any_damage: float,
    identifiability: Identifiability,
    has_reference: bool,
) -> tuple[Verdict, str]:
    if mistake:
        shown = "assume that correction" if mistake_undone else "take the readings as they are"
        return (
            "inconclusive",
            f"A mistake in the readings is likelier than damage. Check {mistake.sentence}. The losses shown {shown}.",
        )
    if not explained(fit):
        return "inconclusive", _misfit(response, measured, fit, has_reference)
    if len(identifiability.unobservable) == len(members) and any_damage < SURE:
        return "inconclusive", "These readings would not show even a 50% loss in any member. Add gauges or load cases."
    likeliest = sorted(members, key=lambda name: -members[name].probability)
    if any_damage >= SURE:
        return "damaged", _damage(likeliest, members, identifiability)
    if any_damage > 0.5:
        return "inconclusive", (
            f"The readings hint at damage (probability {any_damage:.2f}), most likely in {likeliest[0]}, but noise "
            "could cause as much. Repeat the test, or add gauges or load cases."
        )
    if identifiability.is_weak(len(members)):
        return "inconclusive", (
            f"The readings show no damage, but would miss a {USUAL_LOSS:.0%} loss in {len(identifiability.faint)} of "
            f"{len(members)} members: {listing(identifiability.faint, 5)}. Add gauges or load cases (a test plan "
            "chooses them), or list as `suspects` only the members that matter."
        )
    if identifiability.unobservable:
        return (
            "healthy",
            f"The readings fit the undamaged structure, but cannot see {listing(identifiability.unobservable, 5)}.",
        )
    widest = max(members, key=lambda name: members[name].interval[1])
    hidden = f"The most that could hide in any one member is {members[widest].interval[1]:.0%}, in {widest}"
    together = "; losses in several could cancel out" if identifiability.directions < len(members) else ""
    return "healthy", f"The readings fit the undamaged structure. {hidden}{together}."


def _damage(likeliest: list[str], members: Mapping[str, MemberLoss], identifiability: Identifiability) -> str:
    """Members that cannot be told apart are named as alternatives, with the loss that the likeliest would have."""
    group_of = {name: group for group in identifiability.indistinguishable for name in group}
    places = []
    for group in dict.fromkeys(group_of.get(name, (name,)) for name in likeliest):
        named = [name for name in likeliest if name in group and members[name].probability > 0.1]
        if sum(members[name].probability for name in named) > 0.5:
            loss = members[named[0]].loss / members[named[0]].probability
            places.append(f"{' or '.join(named[:4])} ({min(loss, 0.99):.0%}{' or more' * (loss > 0.99)})")
    if not places:
        return f"Stiffness was lost, but the readings cannot say where. The likeliest are {listing(likeliest[:3])}."
    return f"Stiffness was lost in {listing(places, most=6)}."


def _misfit(response: Response, measured: Floats, fit: Linearised, has_reference: bool) -> str:
    taken = np.flatnonzero(np.isfinite(measured))
    inverse = scipy.linalg.solve_triangular(fit.lower, np.eye(len(taken)), lower=True)
    relief = (fit.residual @ inverse) ** 2 / np.sum(inverse**2, axis=0)  # of χ², if that reading were left out
    worst = reading_name(response, taken[relief.argmax()])
    if relief.max() > fit.misfit / 2:
        advice = f"Check {worst}, which causes most of it."
    else:
        reference = (
            "the reference" if has_reference else "the model, or give reference readings of the undamaged structure"
        )
        advice = f"The worst is {worst}. Check the gauges, their stated noise and {reference}."
    times = np.sqrt(fit.misfit / fit.degrees_of_freedom)
    return f"No damage explains the readings: the best fit misses by {times:.1f} times their uncertainty. {advice}"
