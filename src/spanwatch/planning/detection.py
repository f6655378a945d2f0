"""What a layout of gauges and loads would detect."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.verdict import SURE
from spanwatch.record import Floats
from spanwatch.structure.model import Structure
from spanwatch.tabular import Columns, Tabular
from spanwatch.updating.identifiability import Identifiability
from spanwatch.updating.linearise import Linearised, measure_determinacy, to_amplitude
from spanwatch.updating.prior import Prior
from spanwatch.updating.sampler import log_slab, slab_table

POWER = 0.9  # A loss is detectable if this share of tests would be called damaged.
_LOSSES = np.geomspace(1e-4, 0.95, 400)


@dataclass(frozen=True, repr=False)
class Coverage(Tabular):
    structure: Structure
    detectable: dict[str, float | None]  # the smallest loss in each suspect alone; None if not even 95% is
    visibility: Identifiability

    @classmethod
    def of(cls, structure: Structure) -> Self:
        response = ModelResponse(structure)
        undamaged = Linearised.undamaged(response)
        determinacy = measure_determinacy(response, undamaged)
        losses = _smallest_losses(np.linalg.norm(undamaged.effects, axis=0), determinacy)
        identifiability = Identifiability.of(undamaged.effects, determinacy, response.suspects)
        return cls(structure, dict(zip(response.suspects, losses, strict=True)), identifiability)

    @property
    def summary(self) -> str:
        losses = [loss for loss in self.detectable.values() if loss is not None]
        size = f"{len(self.structure.gauges)} gauge(s) and {len(self.structure.load_cases)} load case(s)"
        seen = f"{size} detect damage in {len(losses)} of {len(self.detectable)} members"
        if not losses:
            return f"{seen}."
        return (
            f"{seen}, half of them from a loss of {np.median(losses):.1%} and all from {max(losses):.0%}. "
            f"They show {self.visibility.directions} independent patterns of damage."
        )

    def worded(self, name: str) -> str:
        loss = self.detectable[name]
        return "not seen" if loss is None else f"{loss:.1%}"

    def to_dict(self) -> dict[str, Any]:
        return {
            "gauges": {name: gauge.model_dump(exclude_defaults=True) for name, gauge in self.structure.gauges.items()},
            "cases": list(self.structure.load_cases),
            "detectable": self.detectable,
            **vars(self.visibility),
        }

    def _headline(self) -> str:
        return self.summary

    def _columns(self) -> Columns:
        return {"member": list(self.detectable), "detectable": list(self.detectable.values())}


def _smallest_losses(strengths: Floats, determinacy: Floats) -> list[float | None]:
    """Laplace's approximation to the odds of damage, for readings as faint as one test in ten gives."""
    prior = Prior()
    by_count, losses = prior.log_by_count(len(strengths)), []
    for strength, share, slab in zip(strengths + 1e-30, determinacy, slab_table(prior, determinacy), strict=True):
        seen = to_amplitude(_LOSSES, share) - ndtri(POWER) / strength
        log_odds = (strength * seen) ** 2 / 2 + np.log(np.sqrt(2 * np.pi) / strength) + by_count[1] - by_count[0]
        sure = log_odds + [log_slab(amplitude, slab) for amplitude in seen] > np.log(SURE / (1 - SURE))
        losses.append(float(_LOSSES[sure.argmax()]) if sure.any() else None)
    return losses
