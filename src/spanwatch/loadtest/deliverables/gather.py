"""All the deliverables of one test."""

from collections.abc import Sequence

import numpy as np

from spanwatch.loadtest.deliverables.calibrated import structure_at
from spanwatch.loadtest.deliverables.forces import distribution_factors, member_forces
from spanwatch.loadtest.deliverables.gauges import by_gauge, zero_strain_heights
from spanwatch.loadtest.deliverables.rating import rating_factors
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.results import Deliverables, Parameter
from spanwatch.record import Floats
from spanwatch.structure.model import Structure
from spanwatch.updating.forward_model import Observed
from spanwatch.updating.posterior import Posterior


def deliverables(
    response: Response, observed: Observed, posterior: Posterior, parameters: Sequence[Parameter]
) -> Deliverables:
    if not isinstance(response, ModelResponse):
        return Deliverables(by_gauge(response, observed.readings))
    model, measured, rating = response.model, observed.readings.reshape(response.shape), response.structure.rating
    states = {"drawn": np.zeros(model.size), "calibrated": _expected_state(response, posterior)}
    solutions = {label: model.solve(state) for label, state in states.items()}
    axes = {
        each.subject: {"offset": each.value, "interval": each.interval}
        for each in parameters
        if each.kind == "neutral axis"
    }
    return Deliverables(
        by_gauge(response, observed.readings),
        distribution_factors(response, solutions, measured),
        axes | zero_strain_heights(response.structure, measured),
        member_forces(response, solutions, measured),
        rating_factors(response, rating, posterior.undamaged_states, posterior.damaged_states) if rating else None,
    )


def calibrated_model(response: Response, posterior: Posterior) -> Structure | None:
    if not isinstance(response, ModelResponse):
        return None
    return structure_at(response.model, _expected_state(response, posterior))


def _expected_state(response: ModelResponse, posterior: Posterior) -> Floats:
    """Damage that is likelier than not is in it, with a crack spread over its suspect."""
    model, causes = response.model, posterior.hypothesis.linear.problem.causes
    state = posterior.undamaged_states.mean(axis=0)[: model.size]
    local = causes.even_losses(posterior.causes * ~causes.widespread)
    losses = np.median(local, axis=0) @ response.incidence
    state[model.stiffness] += np.log1p(-losses) + np.log1p(-np.median(posterior.causes @ causes.widespread))
    return model.possible(state)
