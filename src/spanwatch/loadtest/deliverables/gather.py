"""All the deliverables of one test."""

from collections.abc import Sequence

import numpy as np

from spanwatch.loadtest.deliverables.calibrated import expected_state, slab_action, structure_at
from spanwatch.loadtest.deliverables.distribution import distribution_factors
from spanwatch.loadtest.deliverables.forces import member_forces
from spanwatch.loadtest.deliverables.gauges import by_gauge
from spanwatch.loadtest.deliverables.neutral_axes import neutral_axes
from spanwatch.loadtest.deliverables.rating import rating_factors
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.results import Deliverables, Parameter, Verdict
from spanwatch.structure.loading import Loading
from spanwatch.structure.model import Structure
from spanwatch.updating.forward_model import Observed
from spanwatch.updating.posterior import Posterior


def deliverables(
    response: Response,
    observed: Observed,
    posterior: Posterior,
    parameters: Sequence[Parameter],
    verdict: Verdict,
) -> Deliverables:
    """Those that the response can give."""
    comparison = by_gauge(response, observed.readings)
    if not isinstance(response, ModelResponse):
        return Deliverables(comparison)
    model, structure, calibrated = response.model, response.structure, expected_state(response, posterior)
    loads = structure.loads_with(response.assembly.vehicles, float(slab_action(posterior).mean()))
    loading = Loading(response.assembly.dofs, list(loads.values()))
    solutions = {"drawn": model.solve(np.zeros(model.size)), "calibrated": model.solve(calibrated, loading)}
    measured = observed.readings.reshape(response.shape)
    tested = np.flatnonzero(np.isfinite(measured).any(axis=1))
    rating = None
    if structure.rating:
        rating = rating_factors(response, structure.rating, posterior, verdict, calibrated, tested)
    return Deliverables(
        comparison,
        distribution_factors(response.assembly, solutions, measured),
        neutral_axes(structure, measured, parameters),
        member_forces(response.assembly, solutions, tested),
        rating,
    )


def calibrated_model(response: Response, posterior: Posterior) -> Structure | None:
    """None for a table of scenarios, which has no model."""
    if not isinstance(response, ModelResponse):
        return None
    return structure_at(response.model, expected_state(response, posterior))
