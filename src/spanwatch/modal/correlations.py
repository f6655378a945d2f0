"""The correlation functions of one band, in constant memory.

Σ w(t) y(t + k) y(t)ᵀ decays with the structure's own poles for any weights w that do not depend on the response
to come. So each instant is weighted by how little excitation follows it. No one lorry or blow then decides, and
the free decay after it, when its mass has left the deck, counts most. Unlike levelling the samples themselves,
that leaves the damping as it is.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy  # Its modules load on first use.

from spanwatch.record import Floats, Mask

BLOCKS = 24  # Their scatter gives the standard deviations.
_PREDICTOR_SIZE = 48  # coefficients for each channel
_FLOOR = 0.02  # of the mean excitation. Quieter instants count no more than that.
RIDGE = 1e-3  # of the power. Without it, whitening would magnify the ringing of the band's cut.


@dataclass(frozen=True, eq=False)
class Correlations:
    """Each ends in the axes lags × outputs × references."""

    blocks: Floats  # of the references: weighted sums by block of time, from lag 0 to 2 × block rows − 1
    others: Floats  # of the other outputs, likewise, from lag 1 to block rows. They only complete the shapes.
    weights: Floats  # their sum in each block
    levelled: Floats  # of √w y with itself, from lag 0 to block rows − 1
    samples: float

    @classmethod
    def of(cls, series: Floats, known: Mask, references: int, rows: int, blocks: int) -> Self:
        """The first columns of the series are the references."""
        own, others = np.ascontiguousarray(series[:, :references]), series[:, references:]
        weights = _weights(own, known, 2 * rows).astype(np.float32)[:, None]
        weighted, levelled = own * weights, own * np.sqrt(weights)
        length = 2 * rows * -(-len(own) // (2 * rows * blocks))  # of a block
        return cls(
            lagged_sums(own, weighted, 2 * rows, blocks, length),
            lagged_sums(others[1:], weighted, rows, blocks, length),
            np.bincount(np.arange(len(own)) // length, weights[:, 0], blocks).astype(float),
            lagged_sums(levelled, levelled, rows)[0],
            float(np.count_nonzero(weights)),
        )

    def __add__(self, later: Self) -> Self:
        """Once there are too many blocks, the lightest two neighbours are made one. So they stay much alike."""
        pairs = (self.blocks, later.blocks), (self.others, later.others), (self.weights, later.weights)
        parts = [np.concatenate(pair, dtype=float) for pair in pairs]
        while len(parts[0]) > 2 * BLOCKS:
            starts = np.delete(np.arange(len(parts[2])), 1 + np.argmin(parts[2][:-1] + parts[2][1:]))
            parts = [np.add.reduceat(part, starts) for part in parts]
        blocks, others, weights = parts
        return type(self)(blocks, others, weights, self.levelled + later.levelled, self.samples + later.samples)

    def without_empty_blocks(self) -> Self:
        used = self.weights > 0
        return replace(self, blocks=self.blocks[used], others=self.others[used], weights=self.weights[used])


def lagged_sums(outputs: Floats, references: Floats, lags: int, blocks: int = 1, length: int = 0) -> Floats:
    """blocks × lags × outputs × references: Σ outputs(t + k) references(t)ᵀ over the t of each block.

    A block's `length` is a multiple of the lags. By default there is one block.
    """
    steps = length // lags or -(-len(references) // lags)
    size, width = blocks * steps * lags, outputs.shape[1]
    coming, present = (np.zeros((size + lags, part.shape[1]), dtype=part.dtype) for part in (outputs, references))
    coming[: len(outputs)], present[: len(references)] = outputs, references
    sums = np.zeros((blocks, lags * width, references.shape[1]), dtype=outputs.dtype)
    # At every lags-th instant, the outputs to come lie end to end in memory. So each phase is one matrix product.
    for phase in range(lags if width else 0):
        stacked = coming[phase : phase + size].reshape(blocks, steps, lags * width)
        sums += stacked.mT @ present[phase : phase + size : lags].reshape(blocks, steps, -1)
    return sums.reshape(blocks, lags, width, references.shape[1])


def block_toeplitz(sums: Floats) -> Floats:
    """The covariance of y(t), y(t + 1), ... from lags × channels × channels. Transposed lags give that of the past."""
    lags, width, _ = sums.shape
    two_sided = np.concatenate([sums[:0:-1].mT, sums], dtype=float)
    matrix: Floats = two_sided[np.arange(lags)[:, None] - np.arange(lags) + lags - 1]
    matrix = matrix.swapaxes(1, 2).reshape(lags * width, -1)
    matrix[np.diag_indices(len(matrix))] += RIDGE * np.trace(sums[0]) / width + np.finfo(np.float32).tiny
    return matrix


def _weights(series: Floats, known: Mask, horizon: int) -> Floats:
    """One over the excitation within the horizon. That is the error of a short linear prediction."""
    length, width = series.shape
    lags = 1 + min(max(2, _PREDICTOR_SIZE // width), horizon // 4)
    present = series * known[:, None]
    inverse = scipy.linalg.solve_triangular(
        lower := np.linalg.cholesky(block_toeplitz(lagged_sums(present, present, lags)[0]) / length),
        np.eye(lags * width),
        lower=True,
        check_finite=False,
    )
    taps = inverse[-width:].reshape(width, lags, width).astype(np.float32)  # They leave white errors of unit size.
    errors = sum(series[lag : length - lags + 1 + lag] @ taps[:, lag].T for lag in range(lags))
    power = np.pad(np.einsum("tc,tc->t", errors, errors) / width, (lags - 1, 0), "edge").astype(float)
    ahead = scipy.ndimage.uniform_filter1d(
        power, horizon + lags, origin=-(horizon // 2) + 1 + lags // 2, mode="nearest"
    )
    smooth = scipy.ndimage.uniform_filter1d(ahead, horizon // 2 | 1, mode="nearest")
    spoiled = scipy.ndimage.maximum_filter1d(~known, horizon + 1, origin=-(horizon // 2), mode="constant", cval=True)
    size = np.sum(lower[-width:, -width:] ** 2)  # Louder pieces of a long record count for no more than others.
    weights: Floats = ~spoiled / (np.maximum(smooth, 0) + _FLOOR) / size
    return weights
