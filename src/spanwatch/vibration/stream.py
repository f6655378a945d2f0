"""Assess samples as they arrive."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import RecordError, check_range
from spanwatch.frames import columns_by_name
from spanwatch.record import Floats, Record, as_names, as_samples
from spanwatch.tabular import labels_of
from spanwatch.vibration.assessment import assess
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.conditions import Conditions
from spanwatch.vibration.results import Assessment


class Stream:
    """Assess samples as they arrive.

    Chunks of any size are cut into records of equal length, and each is assessed as a file of it would be.

    Parameters
    ----------
    baseline : Baseline
        What the records are compared with.
    seconds : float
        The length of each record.
    rate : float, optional
        The chunks' sampling rate in Hz. By default it is the baseline's.
    names : sequence of str, optional
        The chunks' channels. By default they are the baseline's.
    """

    def __init__(
        self, baseline: Baseline, seconds: float, *, rate: float | None = None, names: Sequence[str] | None = None
    ) -> None:
        self._baseline, self._rate, self._names = (
            baseline,
            rate or baseline.rate,
            tuple(as_names(baseline.names if names is None else names)),
        )
        check_range("length of a record in seconds", seconds, 1 / self._rate, 1e9 / self._rate / len(self._names))
        self._buffer: Floats = np.empty((round(seconds * self._rate), len(self._names)))
        self._filled = self._records = 0

    def push(self, chunk: ArrayLike, conditions: Conditions | None = None) -> list[Assessment]:
        """Add samples.

        Parameters
        ----------
        chunk : array_like or data frame, shape (samples, channels)
            A frame's columns are found by name. Push NaN for samples that were lost.
        conditions : mapping, optional
            The measured conditions of any record that this chunk completes, as for `assess`.

        Returns
        -------
        list of Assessment
            One for each record that this chunk completes.
        """
        if labels_of(chunk):
            chunk = columns_by_name(chunk, self._names)
        if not np.size(chunk):
            return []
        samples = as_samples(chunk)
        samples = samples.T if np.ndim(chunk) == 1 and len(self._names) > 1 else samples  # one sample of each channel
        if samples.shape[1] != len(self._names):
            raise RecordError(
                f"the chunk has {samples.shape[1]} channels, and the stream {len(self._names)}. Push them all."
            )
        found = []
        while len(samples):
            taken, samples = np.split(samples, [len(self._buffer) - self._filled])
            self._buffer[self._filled :][: len(taken)] = taken
            self._filled += len(taken)
            if self._filled == len(self._buffer):
                found += self.flush(conditions)
        return found

    def flush(self, conditions: Conditions | None = None) -> list[Assessment]:
        """Assess what is left over, and begin a new record.

        Parameters
        ----------
        conditions : mapping, optional
            As for `assess`.

        Returns
        -------
        list of Assessment
            One, or none if nothing was left.
        """
        if not self._filled:
            return []
        samples, self._filled, self._records = self._buffer[: self._filled], 0, self._records + 1
        record = Record(samples, self._rate, self._names, source=f"record {self._records}")
        return [assess(self._baseline, record, conditions=conditions)]
