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
    """Least-squares support vector regression (LS-SVM), as a scikit-learn estimator.

    The kernel is exp(−d² / (2σ²)) on z-scored inputs. A parameter that is None is tuned for each output by
    10-fold cross-validation.

    Parameters
    ----------
    penalty : float, optional
        The paper's γ.
    sigma_squared : float, optional
        The kernel's σ².
    random_state : int or RandomState, optional
        The seed of the tuning.

    Attributes
    ----------
    penalty_, sigma_squared_ : float or ndarray of shape (outputs,)
        The values in use after `fit`.
    model_ : LSSVM
        The fitted arrays.

    Examples
    --------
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
        """Tune and fit the model.

        Parameters
        ----------
        X : array_like or data frame, shape (samples, features)
            The inputs.
        y : array_like, shape (samples,) or (samples, outputs)
            The targets.

        Returns
        -------
        LSSVMRegressor
            Itself.
        """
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
        """Predict the targets.

        Parameters
        ----------
        X : array_like or data frame, shape (samples, features)
            A frame must have the columns that `fit` saw, in the same order.

        Returns
        -------
        ndarray, shape (samples,) or (samples, outputs)
            Shaped as the targets were.
        """
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, reset=False, dtype=np.float64))[:, self._outputs]
