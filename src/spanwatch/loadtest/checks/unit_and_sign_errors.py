"""Mistakes in taking readings, such as a flipped sign or a wrong unit, that would explain a misfit."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from spanwatch.errors import listing
from spanwatch.loadtest.forward.reading_errors import largest_of_gauge
from spanwatch.loadtest.forward.response import Response
from spanwatch.record import Floats, Mask
from spanwatch.updating.forward_model import Observed
from spanwatch.updating.search import Fit

_DEGREES = 180 / np.pi
_FACTORS = {
    1.0: "",
    1e3: "1000 times too large, as with millimetres for metres or milliradians for radians",
    1e-3: "1000 times too small, as with metres for millimetres or a load in kN for N",
    1e6: "a million times too large, as with microstrain or micrometres",
    1e-6: "a million times too small, as with a modulus in MPa for Pa",
    _DEGREES: "57 times too large, as with degrees for radians",
    100.0: "100 times too large, as with centimetres for metres",
}
_NEAR = 3.0  # Damage may move a reading this many times off, on top of the mistake.
_CONVINCING = 14.0  # in −2 log: odds of a thousand to one
_MOST_TRIED = 5
_OUTLYING = 7.0, 30.0  # χ²: among few readings, an outlier widens the errors and so looks smaller

# Its words, the readings with it made, and what makes their −2 log posterior comparable with that of the others.
type Correction = tuple[str, Observed, float]


def find_reading_error(
    response: Response, observed: Observed, as_read: Fit, fit: Callable[[Observed], Fit]
) -> tuple[str, Fit] | None:
    """The mistake whose undoing explains the readings far better, and the fit with it undone."""
    rescaled = () if _ordinary(response, as_read) else islice(_rescaled(response, observed), _MOST_TRIED)
    best, lowest = None, as_read.cost - _CONVINCING if as_read.explained else np.inf
    for sentence, corrected, handicap in chain(rescaled, _without_outlier(response, observed, as_read)):
        found = fit(corrected)
        if found.explained and found.cost + handicap < lowest:
            best, lowest = (sentence, found), found.cost + handicap - _CONVINCING / 2
            if _ordinary(response, found):
                break
    return best


def _ordinary(response: Response, fit: Fit) -> bool:
    """A sound structure, not far from its drawings, explains the readings."""
    return fit.explained and not fit.linear.losses.any() and response.length(fit.linear.state) < np.log(_NEAR)


def _rescaled(response: Response, observed: Observed) -> Iterator[Correction]:
    for sentence, factors in _candidates(response, observed.readings):
        corrected = replace(observed, readings=observed.readings / factors, noise=observed.noise / np.abs(factors))
        yield sentence, corrected, 2 * np.log(np.abs(factors[np.isfinite(observed.readings)])).sum()


def _without_outlier(response: Response, observed: Observed, fit: Fit) -> Iterator[Correction]:
    """Any one reading may be a slip of the pen, and so have any size that its kind has."""
    surprises, readings = fit.surprises(), observed.readings.copy()
    worst, count = int(surprises.argmax()), np.isfinite(readings).sum()
    if count > 1 and surprises[worst] > np.clip(fit.misfit / 3, *_OUTLYING):
        readings[worst], sizes = np.nan, count * response.largest_of_kind[worst]
        sentence = f"{reading_name(response, worst)} (which disagrees with the other readings)"
        yield sentence, replace(observed, readings=readings), np.log(sizes**2 / (2 * np.pi) + 1e-300)


def _candidates(response: Response, measured: Floats) -> Iterator[tuple[str, Floats]]:
    """Sets of readings that are, as a whole, off from the undamaged model by a telltale factor. Broadest first."""
    undamaged = response.undamaged
    # Readings that are small beside their own uncertainty say nothing of a factor.
    by_stiffness = np.linalg.norm(undamaged.sensitivity[:, : response.elements], axis=1)
    noise = np.hypot(response.noise(undamaged, Observed(undamaged.readings)), 0.1 * by_stiffness)
    largest = largest_of_gauge(undamaged.readings, response.shape)
    telling = np.isfinite(measured) & (np.abs(undamaged.readings) > np.maximum(2 * noise, 0.05 * largest))
    ratios = measured / np.where(telling, undamaged.readings, 1)

    def factor(chosen: Mask) -> float:
        found = ratios[chosen & telling]
        if not len(found) or not (middle := float(np.median(found))):
            return 1.0
        sizes = [size for size in _FACTORS if size != _DEGREES or (response.kinds[chosen] == "rotation").all()]
        nearest = np.sign(middle) * min(sizes, key=lambda size: abs(np.log(abs(middle) / size)))
        return float(nearest) if np.mean((found / nearest > 1 / _NEAR) & (found / nearest < _NEAR)) > 0.7 else 1.0

    cases, gauges = np.indices(response.shape).reshape(2, -1)
    partitions: list[dict[str, Mask]] = [
        {"all readings": np.ones(len(measured), dtype=bool)},
        {f"the {kind} readings": response.kinds == kind for kind in ("displacement", "rotation", "strain")},
        {f"the readings of gauge {name}": gauges == index for index, name in enumerate(response.gauges)},
        {f"the readings of case {name}": cases == index for index, name in enumerate(response.cases)},
        {
            reading_name(response, index): np.arange(len(measured)) == index
            for index in np.flatnonzero(telling & ((ratios < 0) | (np.abs(ratios - 1) > 10) | (ratios < 0.01)))[:3]
        },
    ]
    tried: set[bytes] = set()
    for partition in partitions:
        off = {name: found for name, chosen in partition.items() if (found := factor(chosen)) != 1}
        for names in [list(off), *([name] for name in off if len(off) <= 3)] if off else ():
            factors = np.ones(len(measured))
            for name in names:
                factors[partition[name]] = off[name]
            if factors.tobytes() not in tried:
                tried.add(factors.tobytes())
                yield listing((f"{name} ({_describe(off[name])})" for name in names), most=4), factors


def reading_name(response: Response, index: int) -> str:
    case, gauge = divmod(index, response.shape[1])
    return f"gauge {response.gauges[gauge]} in case {response.cases[case]}"


def _describe(factor: float) -> str:
    return " and ".join(filter(None, ["with the sign flipped" * (factor < 0), _FACTORS[abs(factor)]]))
