"""Refuse a reference that would mislead every later test."""

import numpy as np
from scipy.special import chdtri

from spanwatch.errors import RecordError
from spanwatch.loadtest.checks.unit_and_sign_errors import find_reading_error, reading_name
from spanwatch.loadtest.forward.response import Response
from spanwatch.record import Floats
from spanwatch.updating.model_updating import UpdatedModel
from spanwatch.updating.posterior import MISFIT_CHANCE

_FARTHEST = 5.0  # times the model's stiffness, either way
_DISAGREEMENT = 8.0  # standard deviations between one test's reading and the middle one


def updated_by_reference(response: Response, tests: Floats) -> UpdatedModel:
    """`tests` is tests × readings."""
    middle = np.full(tests.shape[1], np.nan)
    taken = np.isfinite(tests).any(axis=0)
    middle[taken] = np.nanmedian(tests[:, taken], axis=0)
    uncertainty, undamaged = response.uncertainty, response.undamaged
    shared = np.hypot(
        uncertainty.load * middle, uncertainty.stiffness * np.linalg.norm(undamaged.sensitivity, axis=1) / 2
    )
    strays = np.nan_to_num(np.abs(tests - middle) / np.hypot(response.noise(undamaged, middle), shared))
    if strays.max() > _DISAGREEMENT * (1 - 1 / max(2, len(tests))):
        test, reading = np.unravel_index(strays.argmax(), strays.shape)
        raise RecordError(
            f"the reference's tests disagree, most at {reading_name(response, int(reading))} of test number "
            f"{test + 1}. Give only tests of the undamaged structure, or state more noise."
        )
    updated = UpdatedModel.from_reference(response, tests)

    def cost(readings: Floats) -> float:
        return UpdatedModel.from_reference(response, readings[None]).cost

    if mistake := find_reading_error(response, middle, updated.cost, cost):
        raise RecordError(
            f"the reference does not fit the model until a mistake in it is undone. Check {mistake.sentence}."
        )
    far = abs(np.median(updated.log_stiffness)) > np.log(_FARTHEST)
    if far or updated.misfit > chdtri(len(updated.with_readings), MISFIT_CHANCE):
        raise RecordError(
            "the reference is too far from the model to calibrate it. Compare it with the predicted readings, "
            "and check the supports, loads, signs and units."
        )
    return updated
