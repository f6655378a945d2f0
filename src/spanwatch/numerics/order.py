"""Choose an AR order by Akaike's final prediction error (FPE) or information criterion (AIC)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import RecordError, SettingError
from spanwatch.numerics.covariance import lagged_covariances
from spanwatch.numerics.windows import standardised_windows
from spanwatch.record import Floats

_ROUNDING = 1e-12  # Variances below this share of a window's own are rounding error.


@dataclass(frozen=True, eq=False)
class OrderSelection:
    """The criterion for orders 1, 2, ..., averaged over channels and windows."""

    curve: Floats

    @property
    def order(self) -> int:
        return int(self.curve.argmin()) + 1


def select_order(
    samples: ArrayLike,
    max_order: int = 50,
    window: int = 500,
    overlap: float = 0.5,
    criterion: Literal["fpe", "aic"] = "fpe",
) -> OrderSelection:
    """FPE(p) = v (n + p) / (n − p), or AIC(p) = n ln v + 2p.

    Every order is fitted to the same n = window − max_order samples of each standardised window. v is
    the residual variance, as a geometric mean over windows so that no channel drowns the others.
    """
    if criterion not in ("fpe", "aic"):
        raise SettingError(f"the criterion is '{criterion}'. Choose 'fpe' or 'aic'.")
    pieces = standardised_windows(samples, window, overlap).reshape(-1, window)
    pieces = pieces[np.isfinite(pieces[:, 0])]
    if not len(pieces):
        raise RecordError("every window is constant or holds a gap. Give a record of a vibrating structure.")
    size = max_order + 1
    covariances = lagged_covariances(pieces.ravel(), max_order, window, overlap=0)[0]
    target_last = np.roll(covariances, -1, axis=(1, 2))
    # The factor's last row holds what each lag adds to the fit, and then what no lag explains.
    shares = np.linalg.cholesky(target_last + _ROUNDING * size * np.eye(size))[:, -1] ** 2
    log_variance = np.log(np.cumsum(shares[:, ::-1], axis=1)[:, -2::-1]).mean(axis=0)
    orders, rows = np.arange(1, size), window - max_order
    if criterion == "aic":
        return OrderSelection(rows * log_variance + 2 * orders)
    return OrderSelection(np.exp(log_variance) * (rows + orders) / (rows - orders))
