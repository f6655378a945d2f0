"""Least-squares autoregressive models of standardised windows (Eqs. 1 to 5)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.numerics.compiled import kernel
from spanwatch.numerics.covariance import check_order, fill_lagged_sums, lag_products
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats, Mask, as_samples
from spanwatch.tabular import Columns, Tabular, by_row, numbered

# The normal equations lose about as many digits as this ratio has. Past it, QR takes over.
_WORST_CONDITION = 1e7
_LANES = 32  # Windows solved side by side: one window's rows are too short to vectorise.
_DEPENDENT = 1e-26  # A lag with less of its energy left than this is a combination of the others.


@dataclass(frozen=True, eq=False, repr=False)
class ARFit(Tabular):
    """One model per channel and window. Both arrays are NaN for a window that is not `usable`."""

    coefficients: Floats  # channels × windows × order, lag 1 first
    residual_variance: Floats  # channels × windows

    @property
    def usable(self) -> Mask:
        """channels × windows: false where the window is constant, or holds NaN or infinity."""
        return ~np.isnan(self.residual_variance)

    def _headline(self) -> str:
        return "{} channel(s), {} window(s), order {}".format(*self.coefficients.shape)

    def _columns(self) -> Columns:
        variance = {"residual_variance": self.residual_variance.ravel()}
        return by_row(self.coefficients, "channel", "window") | numbered("lag", self.coefficients) | variance


def fit_ar(samples: ArrayLike, order: int = 10, window: int = 500, overlap: float = 0.5) -> ARFit:
    """Fit an autoregressive (AR) model to each standardised window of each channel, by least squares.

    y(t) = Σ φ[k] y(t − k) + e(t), for k = 1, ..., order (Eqs. 2 to 5).

    Parameters
    ----------
    samples : array_like, shape (samples, channels)
        In any unit.
    order : int, optional
        The number of lags.
    window : int, optional
        The length of a window in samples.
    overlap : float, optional
        The share by which windows overlap.

    Returns
    -------
    ARFit
        Its `coefficients` have the shape (channels, windows, order), with lag 1 first. Its `residual_variance`
        has the shape (channels, windows). Both are NaN for a window that is constant or holds a gap.

    Examples
    --------
    >>> tone = np.sin(np.pi / 3 * np.arange(60))
    >>> fit_ar(tone, order=2, window=60).coefficients.round(9).tolist()
    [[[1.0, -1.0]]]
    """
    values, windows = as_samples(samples), Windows(window, overlap)
    check_order(order, window)
    shape = values.shape[1], windows.require(len(values))
    fit = ARFit(np.empty((*shape, order)), np.empty(shape))
    windows.over_blocks(
        values,
        lambda series, which: _fit_block(
            series, window, windows.step, which.start, fit.coefficients, fit.residual_variance
        ),
    )
    return fit


@kernel
def _fit_block(series: Floats, window: int, step: int, first: int, coefficients: Floats, variances: Floats) -> None:
    order, count = coefficients.shape[2], (series.shape[1] - window) // step + 1
    products = [lag_products(series[channel], order, window, step) for channel in range(len(series))]
    sums, solved = np.ones((order + 1, order + 1, _LANES)), np.empty((order + 1, _LANES))
    squares, energy = np.empty(_LANES), np.empty(_LANES)
    for start in range(0, len(series) * count, _LANES):
        lanes = range(min(_LANES, len(series) * count - start))
        for lane in lanes:
            channel, index = divmod(start + lane, count)
            piece = series[channel, index * step :][:window]
            squares[lane], energy[lane] = fill_lagged_sums(piece, products[channel][index], sums[:, :, lane])
        _eliminate(sums)
        _substitute(sums, solved)
        for lane in lanes:
            channel, index = divmod(start + lane, count)
            out, norm = coefficients[channel, first + index], 1.0
            for lag in range(order):
                out[lag] = solved[lag + 1, lane]
                norm += out[lag] * out[lag]
            unexplained = float(sums[0, 0, lane] / energy[lane])
            # The residual over the filter's squared norm is close to the smallest eigenvalue.
            if not sums[0, 0, lane] * _WORST_CONDITION > squares[lane] * norm:
                unexplained = _fit_by_qr(series[channel, index * step :][:window], out)
            variances[channel, first + index] = unexplained * window / (window - order)


@kernel
def _eliminate(sums: Floats) -> None:
    """Eliminate the lags from the last to the first, in the upper triangle. [0, 0] ends as the residual."""
    size, _, lanes = sums.shape
    scale, total = np.empty((size, lanes)), np.empty(lanes)
    scaled = np.empty((size, lanes))  # Apart from `sums`, so that the compiler may vectorise.
    for column in range(size - 1, -1, -1):
        for later in range(column + 1, size):
            for lane in range(lanes):
                scaled[later, lane] = sums[column, later, lane] * scale[later, lane]
        for row in range(column + 1):
            total.fill(0.0)
            for later in range(column + 1, size):
                for lane in range(lanes):
                    total[lane] += sums[row, later, lane] * scaled[later, lane]
            for lane in range(lanes):
                sums[row, column, lane] -= total[lane]
        for lane in range(lanes):
            scale[column, lane] = 1 / sums[column, column, lane] if sums[column, column, lane] > 0 else np.nan


@kernel
def _substitute(sums: Floats, solved: Floats) -> None:
    """solved[k] = φ[k], from eliminated sums."""
    for lag in range(1, len(sums)):
        for lane in range(sums.shape[2]):
            solved[lag, lane] = sums[0, lag, lane]
        for earlier in range(1, lag):
            for lane in range(sums.shape[2]):
                solved[lag, lane] -= sums[earlier, lag, lane] * solved[earlier, lane]
        for lane in range(sums.shape[2]):
            solved[lag, lane] /= sums[lag, lag, lane]


@kernel
def _fit_by_qr(piece: Floats, coefficients: Floats) -> float:
    """Modified Gram-Schmidt on the lags and the target together. Return the residual's share of Σ y²."""
    order, rows = len(coefficients), len(piece) - len(coefficients)
    total = energy = 0.0
    for t in range(len(piece)):
        total += piece[t] - piece[0]
    mean = piece[0] + total / len(piece)
    for t in range(len(piece)):
        energy += (piece[t] - mean) ** 2
    if not 0 < energy < np.inf:
        coefficients.fill(np.nan)
        return np.nan
    lags, sums = np.empty((order + 1, rows)), np.empty((order + 1, order + 1, 1))
    for lag in range(order + 1):
        lagged = piece[order - lag :]
        for t in range(rows):
            lags[lag, t] = lagged[t] - mean
    for pivot in range(order, 0, -1):
        remaining = _dot(lags[pivot], lags[pivot])
        sums[pivot, pivot, 0] = remaining if remaining > _DEPENDENT * energy else np.inf
        for lag in range(pivot):
            sums[lag, pivot, 0] = _dot(lags[pivot], lags[lag])
            multiplier = sums[lag, pivot, 0] / sums[pivot, pivot, 0]
            for t in range(rows):
                lags[lag, t] -= multiplier * lags[pivot, t]
    solved = np.empty((order + 1, 1))
    _substitute(sums, solved)
    for lag in range(order):
        coefficients[lag] = solved[lag + 1, 0]
    return _dot(lags[0], lags[0]) / energy


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for t in range(len(first)):
        total += first[t] * second[t]
    return total
