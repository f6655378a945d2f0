"""Model updating on readings that are no load test: the natural frequencies of a shear building."""

import numpy as np
import pytest

from spanwatch.updating.causes import Cause, Causes, columns
from spanwatch.updating.forward_model import STATED, Errors, Family, ForwardModel, Observed, Spread, Tangent
from spanwatch.updating.identifiability import Identifiability
from spanwatch.updating.linearise import Problem
from spanwatch.updating.posterior import Posterior
from spanwatch.updating.prior import Prior
from spanwatch.updating.search import search

STOREYS, NOISE = 5, 1e-3
DRIFTS = np.eye(STOREYS) - np.eye(STOREYS, k=-1)


class LogFrequencies(ForwardModel):
    suspects, shape, quantities = tuple("abcde"), (STOREYS, 1), STOREYS

    def at(self, state):
        stiffness = np.exp(state)
        squares, shapes = np.linalg.eigh(DRIFTS.T * stiffness @ DRIFTS)
        return Tangent(np.log(squares) / 2, (DRIFTS @ shapes).T ** 2 * stiffness / squares[:, None] / 2)

    def causes(self, has_reference):
        return [Cause("even", name, np.array([storey]), 1, 1.0, storey) for storey, name in enumerate(self.suspects)]

    def spreads(self, has_reference, widespread):
        return [Spread(Family("modulus", 3, lasting=True, alone=True), columns([np.arange(STOREYS)], [0.1], STOREYS))]

    def errors(self, tangent, observed):
        return [Errors(STATED, np.full(STOREYS, NOISE))]


@pytest.mark.parametrize(("error", "has_reference"), [(0, False), (0.1, False), (0.1, True)])
def test_a_loss_is_found_from_frequencies(error, has_reference):
    model, rng, truth = LogFrequencies(), np.random.default_rng(0), np.array([0, 0, 0.25, 0, 0])
    reference, today = (
        Observed(model.at(np.log1p(-losses) + error).readings + rng.normal(0, NOISE, STOREYS))
        for losses in (0 * truth, truth)
    )
    causes = Causes(model.causes(has_reference), STOREYS, np.full(STOREYS, 0.7), Prior())
    posterior = Posterior.of(
        search(Problem(model, causes, today, reference if has_reference else None), 0 * truth, 0 * truth)
    )
    assert posterior.losses.mean(axis=0) == pytest.approx(truth, abs=0.03)
    assert posterior.states.mean() == pytest.approx(error, abs=0.01)
    assert Identifiability.of(posterior.hypothesis).unobservable == ()
