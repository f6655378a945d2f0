"""Choose an AR order by Akaike's final prediction error (FPE) or information criterion (AIC)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import RecordError, SettingError
from spanwatch.numerics.covariance import lagged_covariances
from spanwatch.numerics.windows import standardised_windows
from spanwatch.record import Floats
from spanwatch.tabular import Columns, Tabular

_ROUNDING = 1e-12  # Variances below this share of a window's own are rounding error.


@dataclass(frozen=True, eq=False, repr=False)
class OrderSelection(Tabular):
    """The criterion for orders 1, 2, ..., averaged over channels and windows."""

    curve: Floats

    @property
    def order(self) -> int:
        return int(self.curve.argmin()) + 1

    def _headline(self) -> str:
        return f"order {self.order} of {len(self.curve)}"

    def _columns(self) -> Columns:
        return {"order": np.arange(1, len(self.curve) + 1), "criterion": self.curve}


def select_order(
    samples: ArrayLike,
    max_order: int = 50,
    window: int = 500,
    overlap: float = 0.5,
    criterion: Literal["fpe", "aic"] = "fpe",
) -> OrderSelection:
    """Choose an AR order by the final prediction error (FPE) or by Akaike's information criterion (AIC).

    FPE(p) = v (n + p) / (n − p), and AIC(p) = n ln v + 2p. Every order is fitted to the same
    n = window − max_order samples of each standardised window. The residual variance v is a geometric mean
    over the windows, so that no channel drowns the others.

    Parameters
    ----------
    samples : array_like, shape (samples, channels)
        In any unit.
    max_order : int, optional
        The highest order to try.
    window : int, optional
        The length of a window in samples.
    overlap : float, optional
        The share by which windows overlap.
    criterion : {"fpe", "aic"}, optional
        What to minimise.

    Returns
    -------
    OrderSelection
        The best `order`, and the criterion's `curve`, of shape (max_order,).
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
