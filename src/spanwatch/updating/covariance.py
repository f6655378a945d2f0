"""The covariance of readings whose errors are either within a block, or few and shared by all."""

import numpy as np
import scipy.linalg

from spanwatch.record import Floats


class Covariance:
    """The `blocks` along its diagonal, plus shared sharedᵀ. The work grows only as the number of blocks does."""

    def __init__(self, blocks: Floats, shared: Floats) -> None:
        self._shape = blocks.shape[:2]
        if 2 * shared.shape[1] > len(shared):  # Then one dense block is quicker.
            whole, each = shared @ shared.T, np.arange(len(blocks))
            whole.reshape(*self._shape, *self._shape)[each, :, each] += blocks
            blocks, shared = whole[None], shared[:, :0]
        lowers = np.linalg.cholesky(blocks)
        self._inverses = np.array([scipy.linalg.lapack.dtrtri(lower, lower=1)[0] for lower in lowers])
        whitened = _by_block(self._inverses, shared)
        inner = np.linalg.cholesky(np.eye(shared.shape[1]) + whitened.T @ whitened)
        self._inner = scipy.linalg.solve_triangular(inner, np.eye(len(inner)), lower=True, check_finite=False)
        self._basis = whitened @ self._inner.T  # Woodbury's identity
        diagonal = np.append(np.diagonal(lowers, axis1=1, axis2=2), np.diag(inner))
        self.log_determinant = float(2 * np.log(diagonal).sum())

    def whiten(self, columns: Floats) -> Floats:
        """Their dot products become those under the inverse covariance. It adds a row for each shared error."""
        within = _by_block(self._inverses, columns)
        along = self._basis.T @ within
        return np.concatenate([within - self._basis @ along, self._inner.T @ along])

    def solve(self, columns: Floats) -> Floats:
        within = _by_block(self._inverses, columns)
        return _by_block(self._inverses.mT, within - self._basis @ (self._basis.T @ within))

    def inverse_blocks(self) -> Floats:
        """The blocks along the diagonal of its inverse."""
        count, size = self._shape
        own = self._inverses.mT.reshape(count, size, -1)
        shared = _by_block(self._inverses.mT, self._basis).reshape(count, size, self._basis.shape[1])
        blocks: Floats = own @ own.mT - shared @ shared.mT
        return blocks


def _by_block(blocks: Floats, columns: Floats) -> Floats:
    product: Floats = blocks @ columns.reshape(*blocks.shape[:2], columns[0].size)
    return product.reshape(columns.shape)
