"""Pair measured modes with a model's, and say why a model does not match."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.optimize

from spanwatch.errors import ModelError, listing
from spanwatch.modal.shapes import mac
from spanwatch.record import Floats, Integers
from spanwatch.vibration.detection.modal_scatter import unit

_LEAST_MAC = 0.6
_UNFELT = 1e-4  # of the best-felt mode's mean square at the sensors
_FARTHEST = 1.45  # times the measured frequencies, either way: about twice the stiffness
_LEAST_PAIRED = 0.3  # of the measured modes. A plane model lacks those that twist.
_CLEARLY = 1.25  # times the score
_AGREES = 0.6  # the least correlation of one sensor's measured and computed entries
_GAIN = 2.0
_SLIGHT, _STANDS_OUT = 0.2, 4.0  # a sensor's misfit, beside a usual entry and beside the median sensor's
_ENOUGH_TO_BLAME = 4  # modes, and sensors
WHAT_TO_CHECK = "Check its units, its supports and springs, the gauges' nodes and directions, and the channels' units."
_REVERSED = "seems to point the other way. Correct its gauge's `positive` or `angle`"
_MISPLACED = "does not move as the model has it. Check its gauge's node and `measures`, and the supports near it"


@dataclass(frozen=True, eq=False)
class ModeSet:
    frequencies: Floats
    shapes: Floats  # modes × sensors


@dataclass(frozen=True, eq=False)
class Pairing:
    measured: Integers
    computed: Integers
    score: float  # about the number of good pairs
    ratio: float  # of the model's frequencies to the measured ones

    @classmethod
    def at(cls, measured: ModeSet, computed: ModeSet, ratios: Sequence[float], width: float = 0.12) -> Self:
        """At the best of the `ratios`. Frequencies may differ from that by a share of about `width`."""
        felt = np.mean(computed.shapes**2, axis=1)
        likeness = ((mac(measured.shapes, computed.shapes) - _LEAST_MAC) / (1 - _LEAST_MAC)).clip(0)
        likeness *= felt / (felt + _UNFELT * felt.max() + 1e-300)
        offsets, found = np.log(computed.frequencies / measured.frequencies[:, None]), []
        for ratio in ratios:
            scores = likeness * np.exp(-(((offsets - np.log(ratio)) / width) ** 2) / 2)
            rows, columns = scipy.optimize.linear_sum_assignment(scores, maximize=True)
            kept = scores[rows, columns] > 0.05
            found.append(cls(rows[kept], columns[kept], float(scores[rows, columns].sum()), ratio))
        return max(found, key=lambda each: each.score - abs(np.log(each.ratio)) / 4)


def first_pairing(measured: ModeSet, computed: ModeSet, names: Sequence[str]) -> Pairing:
    """With the model as drawn. Raises the likely cause if it does not match."""
    largest = np.abs(computed.shapes).max(axis=0)
    if (still := largest <= 1e-6 * largest.max()).any():
        raise ModelError(
            f"{listing(np.array(names)[still])} cannot move in the model. Check each gauge's node and `measures`, "
            "and the supports."
        )
    near = np.exp(np.linspace(-1, 1, 15) * np.log(_FARTHEST)).tolist()
    found = Pairing.at(measured, computed, near)
    far = (computed.frequencies[:12, None] / measured.frequencies[:3]).ravel().tolist()
    if (anyhow := Pairing.at(measured, computed, [*near, *far])).score > _CLEARLY * found.score:
        _check_count(anyhow, measured)
        raise ModelError(f"its frequencies are {anyhow.ratio:.3g} times the measured ones. {_why(anyhow.ratio)}")
    return found


def check_match(found: Pairing, measured: ModeSet, computed: ModeSet, names: Sequence[str]) -> None:
    """No calibration should hide a sensor that is not as the model has it."""
    for factor, fault in ((-1, _REVERSED), (np.nan, _MISPLACED))[: 1 + (len(names) > _ENOUGH_TO_BLAME)]:
        changed = (
            ModeSet(measured.frequencies, measured.shapes * each) for each in np.where(np.eye(len(names)), factor, 1)
        )
        scores = [Pairing.at(each, computed, [found.ratio]).score for each in changed]
        if max(scores) > _CLEARLY * found.score + 0.5:
            _refuse([names[scores.index(max(scores))]], fault)
    _check_count(found, measured)
    if min(len(found.measured), len(names)) < _ENOUGH_TO_BLAME:
        return
    seen, expected = (unit(each) for each in (measured.shapes[found.measured], computed.shapes[found.computed]))
    seen *= np.sign(np.sum(seen * expected, axis=1, keepdims=True))
    sizes, sensors = np.linalg.norm([seen, expected], axis=1), np.array(names)
    agreement, gains = np.sum(seen * expected, axis=0) / sizes.prod(axis=0), sizes[0] / sizes[1]
    squares = np.sort((seen - agreement * gains * expected) ** 2, axis=0)[:-1]  # One mode may be a blend of two.
    left = np.sqrt(len(names) * squares.mean(axis=0))
    telling = sizes.max(axis=0) > 0.3 * np.median(sizes)
    for odd, fault in (
        (agreement < -_AGREES, _REVERSED),
        ((agreement < _AGREES) | (left > max(_SLIGHT, _STANDS_OUT * np.median(left))), _MISPLACED),
        (
            np.abs(np.log(gains / np.median(gains))) > np.log(_GAIN),
            "reads far more or less than the model has it. Check its unit, and its gauge's node",
        ),
    ):
        if (odd & telling).any():
            _refuse(sensors[odd & telling].tolist(), fault)


def _refuse(sensors: list[str], fault: str) -> None:
    raise ModelError(
        f"it does not match the measured modes: {'each of ' * (len(sensors) > 1)}{listing(sensors)} {fault}."
    )


def _check_count(found: Pairing, measured: ModeSet) -> None:
    count = len(measured.frequencies)
    if len(found.measured) < max(2, min(3, count / 2), _LEAST_PAIRED * count):
        raise ModelError(
            f"only {len(found.measured)} of the {len(measured.frequencies)} measured modes are like the model's. "
            + WHAT_TO_CHECK
        )


def _why(ratio: float) -> str:
    if 1 < ratio < 2.8:
        return "It probably lacks mass, such as the slab's or the surfacing's. Add that to `density` or [masses]."
    if 0.4 < ratio < 1:
        return "It probably lacks stiffness, as of composite action or fixed supports, or has too much mass."
    return (
        "Check its units. With N and m, `density` is in kg/m³. With kN and m, or N and mm, masses are in tonnes. "
        "A weight is not a mass." + " Or it lacks most of its mass." * (ratio > 1)
    )
