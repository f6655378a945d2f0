"""Covariance-driven stochastic subspace identification (SSI), with first-order errors of its poles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view

from spanwatch.modal.correlations import block_toeplitz
from spanwatch.numerics.spectra import Spectra
from spanwatch.record import Floats, Mask


@dataclass(frozen=True, eq=False)
class Poles:
    """Oscillating poles, one of each conjugate pair. Each array runs over the poles first."""

    orders: Floats
    values: Spectra  # the logarithm of the eigenvalue: −decay + i × angle, for one sample
    shapes: Spectra  # by output
    strengths: Floats  # under canonical weighting, the correlation of the mode's past with its future
    shares: Floats  # by block of time: its part in the mode's power
    value_errors: Spectra  # by block: what it adds to the error
    shape_errors: Spectra  # by block and output

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))


@dataclass(frozen=True, eq=False)
class Subspace:
    """The SVD of the weighted block Hankel matrix of the correlations, from lag 1."""

    strengths: Floats  # the singular values, which under canonical weighting are correlations
    left: Floats  # the left singular vectors, times those
    past: Floats  # The Hankel matrix times this is the observability matrix.
    future: Floats  # the weighting on the left

    @classmethod
    def of(cls, sums: Floats, covariances: Floats | None = None) -> Self:
        """From lags × channels × channels. With `covariances`, the weighting is canonical (CVA)."""
        hankel = _hankel(sums[1:], len(sums) // 2, len(sums) // 2)
        identity: Floats = np.eye(len(hankel))
        future = past = identity
        if covariances is not None:
            future, past = (_whitener(block_toeplitz(each)) for each in (covariances, covariances.mT))
        weighted = future @ hankel @ past.T
        squares, right = np.linalg.eigh(weighted.T @ weighted)
        right = np.ascontiguousarray(right[:, ::-1])
        return cls(np.sqrt(np.maximum(squares[::-1], 0)), weighted @ right, past.T @ right, future)


@dataclass(frozen=True, eq=False)
class Realisation:
    """The state-space models of all orders up to the highest, from one QR.

    The observability matrix without its last block row, times A, is the same without its first. The models of
    lower order are leading parts of that equation. Each array has a term for each block of time.
    """

    outputs: Floats  # blocks × outputs × order. Their sum is C.
    earlier: Floats  # blocks × order × order. Their sum is triangular, and times A gives that of `later`.
    later: Floats

    @classmethod
    def of(cls, subspace: Subspace, blocks: Floats, others: Floats, highest: int) -> Self:
        """`blocks` and `others` are as in `Correlations`."""
        rows, width = blocks.shape[1] // 2, blocks.shape[2]
        past = subspace.past[:, :highest].astype(blocks.dtype)
        observed = _hankel(blocks[:, 1:], rows, rows) @ past
        basis = np.linalg.qr(subspace.left[:-width, :highest])[0]
        left = (basis.T @ subspace.future[:-width, :-width]).astype(blocks.dtype)
        outputs = np.concatenate([observed[:, :width], _hankel(others, 1, rows) @ past], axis=1)
        return cls(*(part.astype(float) for part in (outputs, left @ observed[:, :-width], left @ observed[:, width:])))

    def poles(self, order: int, wanted: Callable[[Spectra], Mask] = lambda values: values.imag > 0) -> Poles:
        """`wanted` picks among the logarithms of the eigenvalues."""
        outputs, earlier, later = (
            self.outputs[..., :order],
            self.earlier[:, :order, :order],
            self.later[:, :order, :order],
        )
        triangle, output = earlier.sum(axis=0), outputs.sum(axis=0)
        values, right = np.linalg.eig(np.linalg.solve(triangle, later.sum(axis=0)))
        logarithms = np.log(values + 1e-300 + 0j)
        kept = np.flatnonzero((values.imag > 0) & wanted(logarithms))
        left, chosen = np.linalg.inv(triangle @ right), right[:, kept].astype(complex, order="C")
        before, own = _times(earlier, chosen), np.arange(len(kept))
        # Each block's misfit to a pole moves that pole, and mixes the other modes into its shape.
        moves = left @ (_times(later, chosen) - before * values[kept])
        gaps = values[kept] - values[:, None]
        gaps[kept, own] = np.inf
        return Poles(
            orders=np.full(len(kept), order),
            values=logarithms[kept],
            shapes=(output @ chosen).T,
            strengths=1 / np.linalg.norm(left[kept], axis=1) / np.linalg.norm(chosen, axis=0),
            shares=np.einsum("pn,bnp->pb", left[kept], before).real,
            value_errors=(moves[:, kept, own] / values[kept]).T,
            shape_errors=(_times(outputs, chosen) + (output @ right) @ (moves / gaps)).transpose(2, 0, 1),
        )


def _hankel(sums: Floats, rows: int, columns: int) -> Floats:
    """From ... × lags × outputs × references, with any leading axes kept."""
    *leading, lags, outputs, references = sums.shape
    by_output = sums.swapaxes(-3, -2).reshape(*leading, outputs, lags * references)
    windows = sliding_window_view(by_output, columns * references, axis=-1)[..., : rows * references : references, :]
    return windows.swapaxes(-3, -2).reshape(*leading, rows * outputs, columns * references)


def _times(real: Floats, vectors: Spectra) -> Spectra:
    """Without making the real factor complex."""
    product: Spectra = (real @ vectors.view(float)).view(complex)
    return product


def _whitener(covariance: Floats) -> Floats:
    inverse: Floats = scipy.linalg.lapack.dtrtri(np.linalg.cholesky(np.asarray(covariance, np.float64)), lower=1)[0]
    return inverse
