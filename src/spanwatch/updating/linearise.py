"""The forward model near one state of damage, as a linear model with unit noise.

Readings are almost linear in a member's amplitude, a = d / (1 − h d), where d is its loss. h is 1 for a
member that must carry its force whatever its stiffness, so that a is the added compliance, and
falls to 0 for one that sheds its force to others.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg

from spanwatch.record import Floats
from spanwatch.updating.forward_model import ForwardModel
from spanwatch.updating.model_updating import UpdatedModel

_TRIAL_LOSS = 0.4


def to_amplitude(losses: Floats | float, determinacy: Floats) -> Floats:
    return losses / (1 - determinacy * losses)


def to_loss(amplitudes: Floats, determinacy: Floats) -> Floats:
    return amplitudes / (1 + determinacy * amplitudes)


@dataclass(frozen=True, eq=False)
class Linearised:
    losses: Floats
    fitted: Floats  # every reading at these losses
    lower: Floats  # the Cholesky factor of the covariance of the readings taken
    residual: Floats  # whitened
    effects: Floats  # whitened, readings taken × suspects: the derivative by each amplitude

    @classmethod
    def at(
        cls, model: ForwardModel, updated: UpdatedModel, determinacy: Floats, losses: Floats, measured: Floats
    ) -> Self:
        taken = np.flatnonzero(np.isfinite(measured))
        tangent = model.at(losses, updated.log_stiffness)
        fitted = tangent.readings + updated.offset
        covariance = updated.covariance(tangent, taken) + model.covariance(tangent, measured, taken)
        lower = scipy.linalg.cholesky(covariance, lower=True, overwrite_a=True)
        effects = tangent.sensitivity[taken] @ model.incidence.T * -((1 - determinacy * losses) ** 2) / (1 - losses)
        whitened = scipy.linalg.solve_triangular(
            lower, np.column_stack([(measured - fitted)[taken], effects]), lower=True
        )
        return cls(losses, fitted, lower, whitened[:, 0], whitened[:, 1:])

    @classmethod
    def undamaged(cls, model: ForwardModel) -> Self:
        """With no loss, the model's stated error, and every reading taken."""
        none = np.zeros(len(model.suspects))
        return cls.at(model, UpdatedModel.stated(model), none, none, model.undamaged.readings)

    @property
    def misfit(self) -> float:
        return float(self.residual @ self.residual)

    @property
    def degrees_of_freedom(self) -> int:
        return max(1, len(self.residual) - int(np.count_nonzero(self.losses)))


def measure_determinacy(model: ForwardModel, undamaged: Linearised) -> Floats:
    """h for each suspect, from how far a trial loss moves the readings along their tangent."""
    moved = model.scenarios(_TRIAL_LOSS * np.eye(len(undamaged.losses))) - undamaged.fitted
    along = np.sum(scipy.linalg.solve_triangular(undamaged.lower, moved.T, lower=True) * undamaged.effects, axis=0)
    power = np.sum(undamaged.effects**2, axis=0)
    seen = (along > 0) & (power > 1e-6)
    return np.where(seen, np.clip(1 / _TRIAL_LOSS - power / np.where(seen, along, 1), 0, 1), 0.5)
