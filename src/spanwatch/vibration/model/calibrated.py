"""The model as a baseline keeps it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from spanwatch.record import Floats, Integers
from spanwatch.structure.as_built.vibrating import Vibrating
from spanwatch.tabular import Columns, Tabular, fields_of
from spanwatch.updating.causes import Cause

if TYPE_CHECKING:
    from spanwatch.structure.model import Structure


@dataclass(frozen=True)
class ModePair:
    """A measured mode, and the model's before and after calibration. Frequencies are in Hz."""

    track: int
    measured: float
    drawn: float
    drawn_mac: float
    calibrated: float
    calibrated_mac: float

    @property
    def cells(self) -> list[str]:
        return list(map(format, vars(self).values(), ("d", ".4g", ".4g", ".3f", ".4g", ".3f"), strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class CalibratedModel(Tabular):
    """The drawings' model, fitted to a baseline's modes. `to_frame()` has a row for each of its `pairs`."""

    tables: dict[str, Any]  # of the model's file
    vibrating: Vibrating
    causes: tuple[Cause, ...]
    determinacy: Floats  # by suspect
    sensors: tuple[int, ...]  # the baseline's channels that it has gauges for
    modes: Integers  # the model's, for each pair
    pairs: tuple[ModePair, ...]

    @property
    def suspects(self) -> tuple[str, ...]:
        return tuple(cause.subject for cause in self.causes[: len(self.determinacy)])

    @cached_property
    def structure(self) -> Structure:
        """As drawn, with the accelerometers and no loads."""
        from spanwatch.structure.model import Structure  # Only reports need it, and it is slow to import.

        return Structure.from_dict(self.tables)

    def _headline(self) -> str:
        return f"{len(self.determinacy)} suspect(s), calibrated on {len(self.pairs)} modes"

    def _columns(self) -> Columns:
        return fields_of(self.pairs, *ModePair.__dataclass_fields__)
