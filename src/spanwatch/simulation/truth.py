"""The true modes behind a simulated record, against which to judge an identification."""

from dataclasses import dataclass

import numpy as np

from spanwatch.record import Floats
from spanwatch.tabular import Columns, Tabular


@dataclass(frozen=True, eq=False, repr=False)
class TrueModes(Tabular):
    """The modes of a simulated structure with no vehicle on it, lowest first.

    `to_frame()` has the columns `mode`, `frequency` and `damping`, and `shape:NAME` for each sensor.

    Attributes
    ----------
    frequencies : ndarray, shape (modes,)
        The undamped natural frequencies in Hz.
    damping : ndarray, shape (modes,)
        The damping ratios.
    shapes : ndarray, shape (modes, sensors)
        The mode shapes at the sensors, for unit modal mass and with the largest entry positive. A mode that the
        sensors do not feel has a row near zero.
    names : tuple of str
        The sensors, in the order of the record's channels.
    """

    frequencies: Floats
    damping: Floats
    shapes: Floats
    names: tuple[str, ...]

    def _headline(self) -> str:
        listed = ", ".join(f"{frequency:.3g}" for frequency in self.frequencies)
        return f"{len(self.frequencies)} mode(s)" + (f" at {listed} Hz" if listed else "")

    def _columns(self) -> Columns:
        shapes = {f"shape:{name}": column for name, column in zip(self.names, self.shapes.T, strict=True)}
        numbers = np.arange(1, len(self.frequencies) + 1)
        return {"mode": numbers, "frequency": self.frequencies, "damping": self.damping, **shapes}
