"""What a baseline is learned with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from spanwatch.errors import SettingError, check_range
from spanwatch.numerics.covariance import check_order
from spanwatch.numerics.windows import Windows
from spanwatch.record import checked_rate

Method = Literal["neighbours", "fuzzy"]

SHORTEST_WINDOW = 32
LONGEST_WINDOW = 1 << 16
HIGHEST_ORDER = 200
MOST_OVERLAP = 0.95
LEAST_FALSE_ALARM_RATE = 1e-9
LONGEST_SEGMENT = 4096


@dataclass(frozen=True)
class Settings:
    rate: float
    method: Method
    false_alarm_rate: float
    window: int  # This and the next two are those of the paper's AR models.
    overlap: float
    order: int
    segment: int  # samples per Fourier transform
    bands: Sequence[float]  # The structure responds below these shares of half the rate.
    record_length: int  # of the healthy records, typically
    seed: int
    fpe: Sequence[float]  # for orders from 1 up

    def __post_init__(self) -> None:
        checked_rate(self.rate)
        if self.method not in get_args(Method):
            raise SettingError(f"the method is '{self.method}'. Choose {' or '.join(get_args(Method))}.")
        check_window(self.window)
        check_order(self.order, self.window)
        check_range("false-alarm rate", self.false_alarm_rate, LEAST_FALSE_ALARM_RATE, 0.5)
        check_range("overlap", self.overlap, 0, MOST_OVERLAP)
        check_range("order", self.order, 1, HIGHEST_ORDER)
        check_range("segment", self.segment, SHORTEST_WINDOW, LONGEST_SEGMENT)
        for band in self.bands or [-1]:
            check_range("band", band, 0, 1)
        check_range("seed", self.seed, 0, 2**63)

    @property
    def windows(self) -> Windows:
        return Windows(self.window, self.overlap)

    @property
    def band_lines(self) -> list[int]:
        """How many spectral lines lie in each band."""
        return [lines_in(band, self.segment) for band in self.bands]


def lines_in(band: float, segment: int) -> int:
    return 1 + max(round(band * (segment // 2)), SHORTEST_WINDOW // 2)


def check_window(window: int) -> None:
    check_range("window", Windows(window).length, SHORTEST_WINDOW, LONGEST_WINDOW)
