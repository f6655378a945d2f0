"""What readings of one kind say of the suspects, in a form that can join a posterior from another kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from spanwatch.errors import SettingError, listing
from spanwatch.record import Floats
from spanwatch.updating.causes import Causes, to_amplitude


@dataclass(frozen=True, eq=False)
class Likelihood:
    """target = effects × the amplitudes of even losses + standard normal errors, which no other readings share."""

    suspects: tuple[str, ...]
    target: Floats
    effects: Floats
    determinacy: Floats

    def in_order_of(self, suspects: Sequence[str]) -> Self:
        if odd := sorted(set(suspects).symmetric_difference(self.suspects)):
            raise SettingError(
                f"only one of the baseline and the estimator has the suspect(s) {listing(odd, 5)}. Give both the same."
            )
        order = list(map({name: index for index, name in enumerate(self.suspects)}.__getitem__, suspects))
        return replace(
            self, suspects=tuple(suspects), effects=self.effects[:, order], determinacy=self.determinacy[order]
        )

    def near(self, causes: Causes, losses: Floats) -> tuple[Floats, Floats]:
        """The residual at these causes' losses, and the effects of their amplitudes there."""
        even = causes.even_losses(losses)
        by_compliance = self.effects * ((1 - even) / (1 - self.determinacy * even)) ** 2
        effects = by_compliance @ causes.by_suspect.T * ((1 - causes.determinacy * losses) / (1 - losses)) ** 2
        return self.target - self.effects @ to_amplitude(even, self.determinacy), effects
