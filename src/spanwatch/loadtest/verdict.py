"""The verdict on a load test, and the sentence that explains it."""

from collections.abc import Mapping

import numpy as np
import scipy.linalg

from spanwatch.errors import listing
from spanwatch.loadtest.findings import MemberLoss, Verdict
from spanwatch.loadtest.linear import Linearised
from spanwatch.loadtest.refinement import explained
from spanwatch.loadtest.response import Response
from spanwatch.loadtest.slips import Slip, reading_name
from spanwatch.loadtest.visibility import Visibility
from spanwatch.record import Floats

_SURE = 0.9


def conclude(
    response: Response,
    measured: Floats,
    fit: Linearised,
    slip: Slip | None,
    members: Mapping[str, MemberLoss],
    any_damage: float,
    visibility: Visibility,
) -> tuple[Verdict, str]:
    if slip:
        return "inconclusive", (
            f"No likely damage explains the readings until a slip is undone. Check {slip.sentence}. "
            "The losses shown assume that correction."
        )
    if not explained(fit):
        return "inconclusive", _misfit(response, measured, fit)
    if len(visibility.unobservable) == len(members) and any_damage < _SURE:
        return "inconclusive", "These readings would not show even a 50% loss in any member. Add gauges or load cases."
    likeliest = sorted(members, key=lambda name: -members[name].probability)
    if any_damage >= _SURE:
        return "damaged", _damage(likeliest, members, visibility)
    if any_damage > 0.5:
        return "inconclusive", (
            f"The readings hint at damage (probability {any_damage:.2f}), most likely in {likeliest[0]}, but noise "
            "could cause as much. Repeat the test, or add gauges or load cases."
        )
    if visibility.unobservable:
        return "healthy", f"The readings fit the sound structure, but cannot see {listing(visibility.unobservable, 5)}."
    widest = max(members, key=lambda name: members[name].interval[1])
    hidden = f"The most that could be hiding is a loss of {members[widest].interval[1]:.0%} in {widest}."
    return "healthy", f"The readings fit the sound structure. {hidden}"


def _damage(likeliest: list[str], members: Mapping[str, MemberLoss], visibility: Visibility) -> str:
    found = [name for name in likeliest if members[name].probability > 0.5]
    if not found:
        return f"Stiffness was lost, but the readings cannot say where. The likeliest are {listing(likeliest[:3])}."
    doubts = [group for group in visibility.indistinguishable if set(group) & set(found)]
    doubt = f", though the gauges cannot tell {listing(doubts[0], most=5)} apart" if doubts else ""
    if_damaged = (f"{name} ({members[name].loss / members[name].probability:.0%})" for name in found)
    return f"Stiffness was lost in {listing(if_damaged, most=6)}{doubt}."


def _misfit(response: Response, measured: Floats, fit: Linearised) -> str:
    taken = np.flatnonzero(np.isfinite(measured))
    inverse = scipy.linalg.solve_triangular(fit.lower, np.eye(len(taken)), lower=True)
    relief = (fit.residual @ inverse) ** 2 / np.sum(inverse**2, axis=0)  # of χ², if that reading were left out
    sound = response.sound.readings[taken]
    ratio = np.median(measured[taken][sound != 0] / sound[sound != 0]) if sound.any() else 1.0
    if relief.max() > fit.misfit / 2:
        advice = f"Check {reading_name(response, taken[relief.argmax()])}, which causes most of it."
    elif ratio < 0.97 or ratio > 2:
        advice = (
            f"They are typically {ratio:.3g} times the model's: check its loads and stiffness, "
            "or give readings of the sound structure with --reference."
        )
    else:
        advice = (
            f"The worst is {reading_name(response, taken[relief.argmax()])}. Check the gauges and [uncertainty], "
            "or give readings of the sound structure with --reference."
        )
    times = np.sqrt(fit.misfit / fit.freedom)
    return f"No damage explains the readings: the best fit misses by {times:.1f} times their uncertainty. {advice}"
