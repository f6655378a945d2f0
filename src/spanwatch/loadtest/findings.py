"""How the structure as built, and the test as it was run, differ from the model."""

from collections.abc import Iterator

import numpy as np

from spanwatch.loadtest.forward import variations as usual
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.forward.reading_errors import usual_drift
from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.forward.truck_errors import PLACE, WEIGHT
from spanwatch.loadtest.forward.variations import Variation
from spanwatch.loadtest.results import Parameter
from spanwatch.record import Floats
from spanwatch.updating.posterior import TAIL, Posterior

STIFFNESSES = ("modulus", "line", "section", "material")
_APART = 0.05  # A part whose stiffness is closer than this to the whole's is no news.
_SURE = 0.98  # of its sign
# By kind: what a parameter is as drawn, the least change that is worth a finding, and its words.
_STIFFER = "is {change:.0%} stiffer than drawn", "is {change:.0%} less stiff than drawn"
_KINDS = {
    "modulus": (1, 0.02, "{subject} ", *_STIFFER),
    "line": (1, 0.03, "the line {subject} ", *_STIFFER),
    "section": (1, 0.03, "the section {subject} ", *_STIFFER),
    "material": (1, 0.03, "the material {subject} ", *_STIFFER),
    "transverse": (1, 0.05, "across the girders, {subject} ", *_STIFFER),
    "torsion": (1, 0.1, "in torsion, the structure ", *_STIFFER),
    "neutral axis": (0, 0, "the neutral axis of {subject} lies {length} ", "higher than drawn", "lower than drawn"),
    "restraint": (0, 0.03, "{subject} ", "is restrained by {change:.0%} of full fixity", ""),
    "yielding": (0, 0, "{subject} ", "yields by {length} under the largest reaction", ""),
    "gauge factor": (1, 0.03, "gauge {subject} reads {change:.0%} ", "high", "low"),
    "drift": (0, 0, "gauge {subject} drifted by {length} ", "upward", "downward"),
    "truck weight": (1, 0.02, "truck {subject} was {change:.0%} ", "heavier than stated", "lighter than stated"),
    "truck ahead": (0, 0, "{subject} stood {length} ", "ahead of its mark", "behind its mark"),
    "truck beside": (0, 0, "{subject} stood {length} ", "beside its mark", "beside its mark"),
}


def as_built(response: Response, posterior: Posterior) -> list[Parameter]:
    """Every parameter that was fitted besides damage. A `finding` words those that are surely not as drawn."""
    if not response.as_built and posterior.hypothesis.linear.problem.reference is None:
        return []
    return [*_of_structure(response, posterior), *_of_test(response, posterior)]


def _of_structure(response: Response, posterior: Posterior) -> Iterator[Parameter]:
    causes, states = posterior.hypothesis.linear.problem.causes, posterior.undamaged_states
    suspected = abs(causes.pattern) @ ((posterior.causes > 0).mean(axis=0) * ~causes.is_damage) > 0.5
    weights = np.ones(response.quantities)
    weights[: response.elements] = response.energies + 1e-9 * response.energies.max()

    def mean(variation: Variation) -> Floats:
        return np.asarray(np.average(states[:, variation.quantities], axis=1, weights=weights[variation.quantities]))

    means = {variation: mean(variation) for variation in response.variations}
    wholes: dict[int, Variation] = {}  # by quantity, the first variation that moves it
    for variation, drawn in means.items():
        whole = wholes.get(variation.quantities[0])
        wholes |= {} if whole else dict.fromkeys(variation.quantities.tolist(), variation)
        # A part is worth naming only where it differs from its whole.
        stands_out = _is_sure(drawn) and (whole is None or _is_sure(drawn - means[whole]))
        if whole and variation.kind in STIFFNESSES:
            stands_out &= bool(abs(np.mean(drawn - means[whole])) > _APART)
        stands_out |= bool(suspected[variation.quantities].all())
        if variation.kind == "yielding":  # As a share of the largest displacement, a little is always there.
            stands_out &= bool(drawn.mean() > 0.01)
        unit = "rad" if variation.subject.endswith(("(rx)", "(ry)", "(rz)")) else _length_unit(response)
        yield _parameter(variation.kind, variation.subject, _value(response, variation, drawn), stands_out, unit)


def _value(response: Response, variation: Variation, drawn: Floats) -> Floats:
    if variation.kind == "yielding" and isinstance(response, ModelResponse):
        bearings, chosen = response.model.bearings, variation.quantities - response.model.yielding.start
        return np.asarray(bearings.settlements(drawn.clip(0)[:, None])[:, chosen].mean(axis=1))
    if variation.kind == "restraint":
        return np.asarray(-np.expm1(-drawn.clip(0)))
    return drawn if variation.kind == "neutral axis" else np.exp(drawn)


def _of_test(response: Response, posterior: Posterior) -> Iterator[Parameter]:
    """Each test has its own columns, and today's are the last."""
    count = len(response.gauges)
    drifts = posterior.errors[usual.DRIFT][:, -2 * count : -count] * usual_drift(response)[:count]
    for (name, scale), drift, largest in zip(response.scales.items(), drifts.T, response.largest_of_kind, strict=False):
        yield _parameter("drift", name, drift / scale, _is_sure(drift) and abs(drift.mean()) > 0.02 * largest)
    if not (isinstance(response, ModelResponse) and (trucks := response.trucks).vehicles):
        return
    for name, error in zip(trucks.trucks, posterior.errors[usual.TRUCK_WEIGHTS].T[-len(trucks.trucks) :], strict=True):
        yield _parameter("truck weight", name, 1 + WEIGHT * error, _is_sure(error))
    taken = posterior.hypothesis.linear.taken[:, -1].sum(axis=1)
    for vehicle, case, offsets in trucks.offsets(posterior.within_blocks(usual.PLACES)):
        for kind, offset in zip(("truck ahead", "truck beside"), offsets, strict=True):
            if taken[case] and ((response.structure.deck and response.structure.spatial) or kind == "truck ahead"):
                far = _is_sure(offset) and abs(offset.mean()) > 3 * PLACE * vehicle.yardstick
                yield _parameter(
                    kind, f"{vehicle.truck} in case {response.cases[case]}", offset, far, _length_unit(response)
                )


def _length_unit(response: Response) -> str | None:
    return response.structure.length_unit if response.structure else None


def _is_sure(drawn: Floats) -> bool:
    return bool(max(np.mean(drawn > 0), np.mean(drawn < 0)) > _SURE)


def _parameter(kind: str, subject: str, drawn: Floats, stands_out: bool, unit: str | None = None) -> Parameter:
    as_drawn, least, opening, more, less = _KINDS[kind]
    low, value, high = np.quantile(drawn, [TAIL, 0.5, 1 - TAIL]).tolist()
    change = abs(value - as_drawn)
    length = f"{np.format_float_positional(change, 2, unique=False, fractional=False, trim='-')} {unit or ''}".strip()
    words = (opening + (more if value > as_drawn else less)).format(subject=subject, change=change, length=length)
    return Parameter(kind, subject, value, (low, high), words if stands_out and change > least else None)
