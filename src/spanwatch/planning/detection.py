"""What a layout of gauges and loads would detect."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from spanwatch.loadtest.fitting import Fitter, Reference, measure_determinacy
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.verdict import SURE
from spanwatch.structure.model import Structure
from spanwatch.tabular import Columns, Tabular
from spanwatch.updating.causes import to_amplitude
from spanwatch.updating.forward_model import Observed
from spanwatch.updating.hypotheses import Hypothesis
from spanwatch.updating.identifiability import Identifiability
from spanwatch.updating.prior import Prior
from spanwatch.updating.sampler import log_slab

POWER = 0.9  # A loss is detectable if this share of tests would be called damaged.
_LOSSES = np.geomspace(1e-4, 0.95, 400)


@dataclass(frozen=True, repr=False)
class Coverage(Tabular):
    structure: Structure
    detectable: dict[str, float | None]  # the smallest loss in each suspect alone; None if not even 95% is
    with_reference: dict[str, float | None]  # the same, after a test of the undamaged structure
    visibility: Identifiability

    @classmethod
    def of(cls, structure: Structure) -> Self:
        response = ModelResponse(structure)
        alone = Fitter(response, Prior(), measure_determinacy(response))
        after = replace(alone, reference=Reference(Observed(response.drawn), np.zeros(response.quantities)))
        foreseen = alone.foreseen()
        return cls(
            structure, _smallest_losses(foreseen), _smallest_losses(after.foreseen()), Identifiability.of(foreseen)
        )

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
        losses = self.detectable[name], self.with_reference[name]
        return "{} ({})".format(*("not seen" if loss is None else f"{loss:.1%}" for loss in losses))

    def to_dict(self) -> dict[str, Any]:
        return {
            "gauges": {name: gauge.model_dump(exclude_defaults=True) for name, gauge in self.structure.gauges.items()},
            "cases": list(self.structure.load_cases),
            "detectable": self.detectable,
            "with_reference": self.with_reference,
            **vars(self.visibility),
        }

    def _headline(self) -> str:
        return self.summary

    def _columns(self) -> Columns:
        losses = {"detectable": self.detectable, "with_reference": self.with_reference}
        return {"member": list(self.detectable)} | {name: list(each.values()) for name, each in losses.items()}


def _smallest_losses(foreseen: Hypothesis) -> dict[str, float | None]:
    """Laplace's approximation to the odds of damage, for readings as faint as one test in ten gives."""
    names, causes = foreseen.linear.problem.model.suspects, foreseen.linear.problem.causes
    even, by_count = slice(len(names)), Prior().log_by_count(len(names))
    strengths = np.linalg.norm(foreseen.effects[:, even], axis=0) + 1e-30
    seen = (to_amplitude(_LOSSES[:, None], causes.determinacy[even]) - ndtri(POWER) / strengths).clip(1e-12)
    log_odds = (strengths * seen) ** 2 / 2 + np.log(np.sqrt(2 * np.pi) / strengths) + by_count[1] - by_count[0]
    sure = (strengths * seen > 1) & (log_odds + log_slab(seen, causes.slabs[:, even]) > np.log(SURE / (1 - SURE)))
    return {
        name: float(_LOSSES[each.argmax()]) if each.any() else None for name, each in zip(names, sure.T, strict=True)
    }
