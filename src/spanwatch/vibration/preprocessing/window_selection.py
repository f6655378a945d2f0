"""Choose the segment, the window and the AR order from the data."""

from collections.abc import Sequence

import numpy as np
import scipy.fft

from spanwatch.errors import RecordError
from spanwatch.numerics.order import select_order
from spanwatch.numerics.windows import evenly
from spanwatch.record import Floats, Record
from spanwatch.vibration.settings import LONGEST_SEGMENT, SHORTEST_WINDOW

_HIGHEST_CHOSEN_ORDER = 50
_SEGMENT_IN_BAND = 512  # Samples per segment once the empty band is cut: far more than the longest lag.
_LEVELLED_OFF = 1.1
_EXCERPTS = 32


def longest_segment(samples: float) -> int:
    """An eighth of a record, so that shorter ones can be judged too, but up to a third of a short one."""
    return _fast_length(max(samples / 8, min(samples / 3, _SEGMENT_IN_BAND * 0.75)))


def choose_segment(bands: Sequence[float], longest: int) -> int:
    return min(longest, _fast_length(max(_SEGMENT_IN_BAND / bands[0], _SEGMENT_IN_BAND / 2 / bands[-1])))


def choose_window(segment: int, block: float, order: int | None) -> int:
    """As long as a segment, provided that a block of so many samples gives several to cluster."""
    return max(min(segment, _fast_length(block / 4)), 4 * (order or 0))


def fpe_curve(records: Sequence[Record], window: int) -> list[float]:
    highest = min(_HIGHEST_CHOSEN_ORDER, window // 6)
    curve: list[float] = select_order(excerpts(records, window), highest, window, overlap=0).curve.tolist()
    return curve


def choose_order(fpe: Sequence[float]) -> int:
    """Where the FPE levels off, as in the paper. Each further coefficient would only blur the clusters."""
    return int(np.argmax(np.array(fpe) <= _LEVELLED_OFF * min(fpe))) + 1


def _fast_length(samples: float) -> int:
    half = int(np.clip(samples, SHORTEST_WINDOW, LONGEST_SEGMENT)) // 2
    return 2 * scipy.fft.prev_fast_len(half, real=True)


def excerpts(records: Sequence[Record], window: int) -> Floats:
    """Whole windows from all over the records, end to end."""
    starts = [(record, start) for record in records for start in range(0, len(record.samples) - window + 1, window)]
    if not starts:
        raise RecordError(f"no record fills one window of {window} samples. Give longer records.")
    chosen = (starts[index] for index in evenly(len(starts), _EXCERPTS))
    return np.concatenate([record.samples[start : start + window] for record, start in chosen])
