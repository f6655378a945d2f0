"""Refuse a reference that would mislead every later test."""

import numpy as np

from spanwatch.errors import RecordError
from spanwatch.loadtest.checks.unit_and_sign_errors import find_reading_error, reading_name
from spanwatch.loadtest.fitting import Fitter, Reference
from spanwatch.loadtest.forward.response import Response
from spanwatch.record import Floats
from spanwatch.updating.forward_model import Observed

_FARTHEST = 5.0  # times the model's stiffness, either way
_DISAGREEMENT = 8.0  # standard deviations between one test's reading and the middle one


def checked_reference(fitter: Fitter, tests: Floats, noise: Floats) -> Reference:
    """`tests` is tests × readings, and `noise` is what was measured with them."""
    response, counts = fitter.response, np.isfinite(tests).sum(axis=0)
    _check_agreement(response, tests, noise)
    mean = np.divide(np.nansum(tests, axis=0), counts, out=np.full(len(counts), np.nan), where=counts > 0)
    observed = Observed(mean, noise, counts.clip(1))
    fit = fitter.fit_reference(observed)
    if found := find_reading_error(response, observed, fit, fitter.fit_reference):
        raise RecordError(f"the reference does not fit the model until a mistake in it is undone. Check {found[0]}.")
    if abs(np.median(fit.linear.state[: response.elements])) > np.log(_FARTHEST) or not fit.explained:
        raise RecordError(
            "the reference is too far from the model to calibrate it. Compare it with the predicted readings, "
            "and check the supports, loads, signs and units."
        )
    return Reference(observed, fit.linear.state)


def _check_agreement(response: Response, tests: Floats, noise: Floats) -> None:
    middle, taken = np.full(tests.shape[1], np.nan), np.isfinite(tests).any(axis=0)
    middle[taken] = np.nanmedian(tests[:, taken], axis=0)
    observed = Observed(middle, noise)
    tangent = response.at(response.start(observed))
    passing = [each for each in [*tangent.errors, *response.errors(tangent, observed)] if not each.family.lasting]
    variances = sum(np.sum(each.effects.reshape(len(middle), -1) ** 2, axis=1) for each in passing)
    strays = np.nan_to_num(np.abs(tests - middle) / np.sqrt(variances))
    if strays.max() > _DISAGREEMENT * (1 - 1 / max(2, len(tests))):
        test, reading = np.unravel_index(strays.argmax(), strays.shape)
        raise RecordError(
            f"the reference's tests disagree, most at {reading_name(response, int(reading))} of test number "
            f"{test + 1}. Give only tests of the undamaged structure, or state more noise."
        )
