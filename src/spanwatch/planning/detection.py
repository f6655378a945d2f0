"""What a layout of gauges and loads would detect."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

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
    visibility: Identifiability

    heading: ClassVar[str] = "The smallest loss that nine records in ten would detect"

    @property
    @abstractmethod
    def size(self) -> str: ...

    @property
    def cases(self) -> list[str]:
        return []

    @property
    def figures(self) -> dict[str, dict[str, float | None]]:
        return {"detectable": self.detectable}

    @property
    def summary(self) -> str:
        losses = [loss for loss in self.detectable.values() if loss is not None]
        seen = f"{self.size} detect damage in {len(losses)} of {len(self.detectable)} members"
        if not losses:
            return f"{seen}."
        return (
            f"{seen}, half of them from a loss of {np.median(losses):.1%} and all from {max(losses):.0%}. "
            f"They show {self.visibility.directions} independent patterns of damage."
        )

    def worded(self, name: str) -> str:
        first, *more = ("not seen" if each[name] is None else f"{each[name]:.1%}" for each in self.figures.values())
        return first + "".join(f" ({each})" for each in more)

    def to_dict(self) -> dict[str, Any]:
        gauges = {name: gauge.model_dump(exclude_defaults=True) for name, gauge in self.structure.gauges.items()}
        return {"gauges": gauges, "cases": self.cases, **self.figures, **vars(self.visibility)}

    def _headline(self) -> str:
        return self.summary

    def _columns(self) -> Columns:
        return {"member": list(self.detectable)} | {name: list(each.values()) for name, each in self.figures.items()}


@dataclass(frozen=True, repr=False)
class StaticCoverage(Coverage):
    with_reference: dict[str, float | None]  # the same, after a test of the undamaged structure

    heading = "The smallest loss that nine tests in ten would detect (and with a reference test)"

    @classmethod
    def of(cls, structure: Structure) -> Self:
        response = ModelResponse(structure)
        alone = Fitter(response, Prior(), measure_determinacy(response))
        after = replace(alone, reference=Reference(Observed(response.drawn), np.zeros(response.quantities)))
        foreseen = alone.foreseen()
        return cls(
            structure, smallest_losses(foreseen), Identifiability.of(foreseen), smallest_losses(after.foreseen())
        )

    @property
    def size(self) -> str:
        return f"{len(self.structure.gauges)} gauge(s) and {len(self.cases)} load case(s)"

    @property
    def cases(self) -> list[str]:
        return list(self.structure.load_cases)

    @property
    def figures(self) -> dict[str, dict[str, float | None]]:
        return {"detectable": self.detectable, "with_reference": self.with_reference}


def smallest_losses(foreseen: Hypothesis, sure: float = SURE) -> dict[str, float | None]:
    """Laplace's approximation to the odds of damage, for readings as faint as one test in ten gives."""
    names, causes = foreseen.linear.problem.model.suspects, foreseen.linear.problem.causes
    even, by_count = slice(len(names)), Prior().log_by_count(len(names))
    strengths = np.linalg.norm(foreseen.effects[:, even], axis=0) + 1e-30
    seen = (to_amplitude(_LOSSES[:, None], causes.determinacy[even]) - ndtri(POWER) / strengths).clip(1e-12)
    log_odds = (strengths * seen) ** 2 / 2 + np.log(np.sqrt(2 * np.pi) / strengths) + by_count[1] - by_count[0]
    found = (strengths * seen > 1) & (log_odds + log_slab(seen, causes.slabs[:, even]) > np.log(sure / (1 - sure)))
    return {
        name: float(_LOSSES[each.argmax()]) if each.any() else None for name, each in zip(names, found.T, strict=True)
    }
