"""Lagged covariances of every window, from order + 1 dot products that overlapping windows share."""

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import SettingError
from spanwatch.numerics.compiled import kernel
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats, as_samples


def lagged_covariances(samples: ArrayLike, order: int, window: int, overlap: float = 0.5) -> Floats:
    """Give the lagged covariances of each window, which hold the normal equations of its AR models.

    C[i, j] is the mean of y(t − i) y(t − j) over t = order, ..., window − 1, with y centred in its window.
    The sum over windows holds the normal equations of the pooled model.

    Parameters
    ----------
    samples : array_like, shape (samples, channels)
        In any unit.
    order : int
        The longest lag.
    window : int
        The length of a window in samples.
    overlap : float, optional
        The share by which windows overlap.

    Returns
    -------
    ndarray, shape (channels, windows, order + 1, order + 1)
        In the square of the samples' unit.
    """
    values, windows = as_samples(samples), Windows(window, overlap)
    check_order(order, window)
    sums = np.empty((values.shape[1], windows.require(len(values)), order + 1, order + 1))

    def fill(series: Floats, which: slice) -> None:
        for channel, row in enumerate(series):
            _covariances(row, window, windows.step, sums[channel, which])

    windows.over_blocks(values, fill)
    sums /= window - order
    return sums


def check_order(order: int, window: int) -> None:
    if not isinstance(order, int | np.integer) or not 1 <= 2 * order < window:
        raise SettingError(
            f"the order is {order} and the window {window}. Give a whole order from 1 to under half the window."
        )


@kernel
def _covariances(series: Floats, window: int, step: int, out: Floats) -> None:
    size = out.shape[1]
    products = lag_products(series, size - 1, window, step)
    for index in range(len(out)):
        sums = out[index]
        fill_lagged_sums(series[index * step :][:window], products[index], sums)
        for row in range(size):
            for column in range(row):
                sums[row, column] = sums[column, row]


@kernel
def lag_products(series: Floats, order: int, window: int, step: int) -> Floats:
    """Per window, Σ x(t) x(t − k) for k = 0, ..., order and then Σ x(t), over t = order, ..., window − 1.

    Those t are some whole steps and the head of one more, so each product is formed once. Sums are
    only ever added: a hammer blow or a gap leaves the windows beside it exact.
    """
    count = (len(series) - window) // step + 1
    whole, head = divmod(window - order, step)
    products = np.zeros((count, order + 2))
    sums = np.empty(order + 2)
    for block in range(count + whole):
        start = order + block * step
        for stop, users in ((start + head, whole + 1), (start + step, whole)):
            first, last = max(0, block - users + 1), min(block + 1, count)
            if first < last:
                _dot_with_lags(series, start, stop, sums)
                for index in range(first, last):
                    for lag in range(order + 2):
                        products[index, lag] += sums[lag]
            start = stop
    return products


@kernel
def _dot_with_lags(series: Floats, start: int, stop: int, sums: Floats) -> None:
    now = series[start:stop]
    order = len(sums) - 2
    for lag in range(1, order + 1, 4):  # Four lags share each load of x(t). Past the order, they repeat.
        lag2, lag3, lag4 = min(lag + 1, order), min(lag + 2, order), min(lag + 3, order)
        past1, past2 = series[start - lag :], series[start - lag2 :]
        past3, past4 = series[start - lag3 :], series[start - lag4 :]
        sum1 = sum2 = sum3 = sum4 = 0.0
        for t in range(len(now)):
            sum1 += now[t] * past1[t]
            sum2 += now[t] * past2[t]
            sum3 += now[t] * past3[t]
            sum4 += now[t] * past4[t]
        sums[lag], sums[lag2], sums[lag3], sums[lag4] = sum1, sum2, sum3, sum4
    total = squares = 0.0
    for t in range(len(now)):
        total += now[t]
        squares += now[t] * now[t]
    sums[0], sums[-1] = squares, total


@kernel
def fill_lagged_sums(piece: Floats, products: Floats, sums: Floats) -> tuple[float, float]:
    """Fill the upper triangle with Σ y(t − i) y(t − j). Return the window's Σ x² and Σ y².

    One step down a diagonal moves the sum one sample back: a product enters at the window's
    start, and one leaves at its end.
    """
    order, window = len(sums) - 1, len(piece)
    total, squares = products[order + 1], products[0]
    for t in range(order):
        total += piece[t]
        squares += piece[t] * piece[t]
    mean = total / window
    lagged_total = products[order + 1]
    for lag in range(order + 1):
        if lag:
            lagged_total += piece[order - lag] - piece[window - lag]
        sums[0, lag] = products[lag] - mean * (products[order + 1] + lagged_total - (window - order) * mean)
    for row in range(1, order + 1):
        enters, leaves = piece[order - row] - mean, piece[window - row] - mean
        for column in range(row, order + 1):
            sums[row, column] = (
                sums[row - 1, column - 1]
                + enters * (piece[order - column] - mean)
                - leaves * (piece[window - column] - mean)
            )
    return squares, squares - total * mean
