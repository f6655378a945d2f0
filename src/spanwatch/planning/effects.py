"""What each unknown would do to each candidate reading."""

import numpy as np

from spanwatch.errors import ModelError
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.forward.reading_errors import usual_drift, within_cases
from spanwatch.loadtest.forward.response import GAUGE_FACTOR
from spanwatch.record import Floats
from spanwatch.updating.forward_model import Family, Observed

MOST_EFFECTS = 10**8  # candidate cases × candidate gauges × unknowns, at 8 bytes each
_KEPT = 2  # patterns of the errors within one case, such as those of a truck that is off its mark


def candidate_effects(response: ModelResponse, spread: float) -> Floats:
    """cases × gauges × unknowns, as `choose` takes them: losses of this spread, and then the errors.

    A gauge's own factor and drift count as noise here, since there may be thousands of candidates.
    """
    cases, gauges = response.shape
    if cases * gauges * (cases + response.elements) > MOST_EFFECTS:
        raise ModelError(
            f"{gauges} gauges and {cases} load cases are too many candidates for a model of this size. List fewer "
            "`nodes` or `measures` under [candidates], or take longer steps in a crossing."
        )

    def scale(family: Family) -> float:
        return 1.0 if response.as_built else family.least

    drawn = response.solve(np.zeros(response.structural))
    variances = response.as_built * ((GAUGE_FACTOR * drawn.readings) ** 2 + usual_drift(response) ** 2)
    unknowns = [drawn.sensitivity[:, : response.elements] @ (spread * response.incidence.T)]
    for each in response.spreads(has_reference=False, widespread=0):
        unknowns.append(drawn.sensitivity @ (scale(each.family) * each.pattern[: response.structural]))
    for errors in [*drawn.errors, *within_cases(response, drawn, Observed(drawn.readings))]:
        effects = scale(errors.family) * errors.effects
        if effects.ndim == 1:
            variances = variances + effects**2
        elif errors.by_block:  # Only the strongest few patterns of each case are kept.
            patterns, sizes, _ = np.linalg.svd(
                (effects / response.largest_of_kind[:, None]).reshape(cases, gauges, -1), False
            )
            strongest = (patterns * sizes[:, None])[..., :_KEPT] * response.largest_of_kind[:gauges, None]
            unknowns.append((strongest[:, :, None] * np.eye(cases)[:, None, :, None]).reshape(cases * gauges, -1))
        else:
            unknowns.append(effects)
    whitened = np.hstack([unknowns[0], *(each[:, each.any(axis=0)] for each in unknowns[1:])])
    whitened /= np.sqrt(variances)[:, None]
    return whitened.reshape(cases, gauges, -1)
