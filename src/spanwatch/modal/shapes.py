"""Compare and scale mode shapes. They run along the last axis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spanwatch.record import Floats


def mac(first: NDArray[Any], second: NDArray[Any]) -> Floats:
    """Give the modal assurance criterion (MAC) between two sets of mode shapes.

    It is |aᴴ b|² / (aᴴ a bᴴ b): 1 for shapes that differ only by a factor, and 0 for orthogonal ones.

    Parameters
    ----------
    first, second : array_like, shape (modes, channels)
        Real or complex. A channel that is NaN in either shape of a pair is left out of that pair.

    Returns
    -------
    ndarray, shape (modes of first, modes of second)
        From 0 to 1.

    Examples
    --------
    >>> mac([[1, 1]], [[2, 2], [1, -1]]).round(9).tolist()
    [[1.0, 0.0]]
    """
    (a, in_a), (b, in_b) = (
        (np.where(known := ~np.isnan(each), each, 0), known) for each in map(np.asarray, (first, second))
    )
    norms = (np.abs(a) ** 2 @ in_b.T) * (in_a @ np.abs(b.T) ** 2)
    criterion: Floats = np.minimum(np.abs(a.conj() @ b.T) ** 2 / np.maximum(norms, 1e-300), 1)
    return criterion


def complexity(shapes: NDArray[Any]) -> Floats:
    """One less the modal phase collinearity: 0 if all channels move in phase or against it, and 1 for a circle."""
    collinearity: Floats = np.abs(np.sum(shapes**2, axis=-1) / np.sum(np.abs(shapes) ** 2, axis=-1)) ** 2
    return np.maximum(1 - collinearity, 0)


def real_shapes(shapes: NDArray[Any]) -> Floats:
    """Each turned to lie as near the real axis as it can. Its sign is arbitrary."""
    turned: Floats = (shapes * np.exp(-0.5j * np.angle(np.sum(shapes**2, axis=-1, keepdims=True)))).real
    return turned
