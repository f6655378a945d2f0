"""Where recordings were joined or samples lost with no mark, all channels jump at once."""

import numpy as np

from spanwatch.record import Floats, Integers, Mask

_CHANNELS, _LAGS = 12, 3  # A jump is on every channel, so a few will show it.
_FITTED, _FEWEST = 1024, 500  # samples
_AROUND = 24  # samples
_JUMP = 12.0  # times the power of the errors on either side
_ZERO_JUMP, _FEWEST_STEPS = 6.0, 8  # times the usual move
_BLOW = 4.0  # times the power before it


def jumps(samples: Floats, channels: Integers) -> Integers:
    """The rows that a vector AR model of these channels fails to predict, although no blow follows."""
    chosen = channels[max(0, len(channels) - _CHANNELS) // 2 :][:_CHANNELS]
    if len(samples) < _FEWEST or not len(chosen):
        return np.empty(0, dtype=np.intp)
    with np.errstate(all="ignore"):
        steps = np.diff(samples.take(chosen, axis=1), axis=0)
        scales = np.nan_to_num(np.abs(steps[:: 1 + len(steps) // 256]), posinf=0).mean(axis=0)
        steps = (steps / scales).astype(np.float32)
        steps[~(np.abs(steps) < 1e6)] = 0
    rows = np.arange(0, len(steps) - _LAGS, 1 + len(steps) // _FITTED)
    lagged = steps[rows[:, None] + np.arange(_LAGS + 1)].reshape(len(rows), -1).astype(float)
    lagged /= np.linalg.norm(lagged, axis=1, keepdims=True) + 1e-30  # No wild sample or lorry may decide the model.
    products = lagged.T @ lagged + 1e-6 * np.eye(lagged.shape[1])
    taps = np.linalg.inv(np.linalg.cholesky(products))[-len(chosen) :].astype(np.float32)  # They leave white errors.
    errors = sum(steps[lag : len(steps) - _LAGS + lag] @ part.T for lag, part in enumerate(np.hsplit(taps, _LAGS + 1)))
    surprise, power = (np.einsum("tc,tc->t", each, each).astype(float) for each in (errors, steps[_LAGS:]))
    rows = (
        np.flatnonzero(surprise[_AROUND : -_AROUND - 2 * _LAGS] > _JUMP * np.quantile(surprise[::16], 0.25)) + _AROUND
    )
    (errors_before, errors_after), (before, after) = (_beside(each, rows) for each in (surprise, power))
    lone = surprise[rows] > _JUMP * np.maximum(errors_before, errors_after)
    return np.asarray(rows[lone & (after < _BLOW * before)] + _LAGS + 1)


def zero_jumps(means: Floats, ranges: Floats) -> Mask:
    """Of channels × consecutive steps of a record: the steps in which the zeros of most channels move at once."""
    found = np.zeros(means.shape[1], dtype=bool)
    if len(means) and len(found) >= _FEWEST_STEPS:
        with np.errstate(all="ignore"):  # A louder step has a less certain mean.
            moves = np.nan_to_num(np.abs(means[:, 2:] - means[:, :-2]) / (ranges[:, 2:] + ranges[:, :-2]), posinf=0)
            sizes = np.median(np.nan_to_num(moves / np.median(moves, axis=1, keepdims=True), posinf=0), axis=0)
        around = np.pad(sizes, 1)
        found[1:-1] = (sizes > _ZERO_JUMP) & (sizes >= np.maximum(around[2:], around[:-2]))
    return found


def _beside(values: Floats, rows: Integers) -> tuple[Floats, Floats]:
    """The means before each row, and after the model has left it behind."""
    sums, later = np.r_[0, values.cumsum()], rows + 2 * _LAGS
    return (sums[rows] - sums[rows - _AROUND]) / _AROUND, (sums[later + _AROUND] - sums[later]) / _AROUND
