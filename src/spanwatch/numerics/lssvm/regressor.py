"""The LS-SVM as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from spanwatch.numerics.lssvm.tuning import fit_lssvm
from spanwatch.record import Floats


class LSSVMRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Least-squares support vector regression, with the kernel exp(−d² / (2σ²)) on z-scored inputs.

    `penalty` is the paper's γ and `sigma_squared` its σ². Whichever is None is tuned for each output by 10-fold
    cross-validation, seeded by `random_state`. After `fit`, `penalty_` and `sigma_squared_` hold the values in
    use: a number each for 1-D targets, or an array with one per output. `model_` holds the fitted arrays.

    >>> x = np.linspace(0, 3, 30)[:, None]
    >>> LSSVMRegressor().fit(x, x[:, 0] ** 2).predict([[1.5]]).round(4).tolist()
    [2.25]
    """

    def __init__(
        self,
        penalty: float | None = None,
        sigma_squared: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.penalty = penalty
        self.sigma_squared = sigma_squared
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit samples × features `X` to `y`, which is samples or samples × outputs."""
        inputs, targets = validate_data(self, X, y, multi_output=True, y_numeric=True, dtype=np.float64)
        state: Any = self.random_state
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1)
        self.model_ = fit_lssvm(
            inputs,
            targets[:, None] if targets.ndim == 1 else targets,
            penalty=self.penalty,
            sigma_squared=self.sigma_squared,
            seed=int(seed),
        )
        self._outputs: int | slice = 0 if targets.ndim == 1 else slice(None)
        self.penalty_ = self.model_.penalty[self._outputs]
        self.sigma_squared_ = self.model_.sigma_squared[self._outputs]
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """A row for each row of `X`, shaped as the targets were."""
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, reset=False, dtype=np.float64))[:, self._outputs]
