"""Model updating on readings that are no load test: the natural frequencies of a shear building."""

import numpy as np
import pytest
from spanwatch.updating.model_updating import UpdatedModel

from spanwatch.updating.forward_model import ForwardModel, Tangent
from spanwatch.updating.identifiability import Identifiability
from spanwatch.updating.linearise import Linearised, measure_determinacy
from spanwatch.updating.posterior import PosteriorSolver
from spanwatch.updating.prior import Prior

STOREYS, NOISE = 5, 1e-3
DRIFTS = np.eye(STOREYS) - np.eye(STOREYS, k=-1)


class LogFrequencies(ForwardModel):
    suspects, incidence, stiffness_error = tuple("abcde"), np.eye(STOREYS), 0.002

    def at(self, losses, log_stiffness=0.0):
        stiffness = (1 - losses) * np.exp(log_stiffness)
        squares, shapes = np.linalg.eigh(DRIFTS.T * stiffness @ DRIFTS)
        return Tangent(np.log(squares) / 2, (DRIFTS @ shapes).T ** 2 * stiffness / squares[:, None] / 2)

    def covariance(self, tangent, measured, taken):
        return NOISE**2 * np.eye(len(taken))


@pytest.mark.parametrize("error", [0, 0.1], ids=["as modelled", "stiffer, with a reference"])
def test_a_loss_is_found_from_frequencies(error):
    model, rng, truth = LogFrequencies(), np.random.default_rng(0), np.array([0, 0, 0.25, 0, 0])
    reference, measured = (
        model.at(losses, error).readings + rng.normal(0, NOISE, STOREYS) for losses in (0 * truth, truth)
    )
    updated = UpdatedModel.from_reference(model, reference[None]) if error else UpdatedModel.stated(model)
    determinacy = measure_determinacy(model, undamaged := Linearised.undamaged(model))
    solver = PosteriorSolver(model, updated, determinacy, Prior(), seed=0)
    posterior = solver.posterior(solver.search(0 * truth, measured))
    assert posterior.losses == pytest.approx(truth, abs=0.03)
    assert Identifiability.of(undamaged.effects, determinacy, model.suspects).unobservable == ()
