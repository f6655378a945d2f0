"""Choose each output's penalty and kernel width by 10-fold cross-validation, and fit the LS-SVM.

Annealing and the simplex search a subsample for one pair that suits all outputs. The whole set is then
diagonalised at a few widths near that one, and each output keeps the width and penalty that suit it best.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from spanwatch.errors import SettingError
from spanwatch.numerics.lssvm.annealing import anneal
from spanwatch.numerics.lssvm.solver import (
    LSSVM,
    Spectrum,
    as_table,
    fold_residuals,
    solve_fixed_size,
    squared_distances,
)
from spanwatch.record import Floats

MOST_EXACT = 5000  # Samples. Diagonalising holds six square matrices, which is 1.2 GB here.
FIXED_SIZE = 3000  # Support vectors, when there are more samples than that.
_SEARCH_SAMPLES = 500
_SEARCH_OUTPUTS = 48  # They share one pair, which more would hardly move.
_BOX = 10.0  # The paper anneals over exp(±10).
_SIMPLEX_EVALUATIONS = 60
_LARGEST_LOG = 100.0  # Far past any effect. It only keeps the simplex from overflowing.
_WIDTH_STEP = 4.0
# A subsample's score levels off as the kernel widens, and the whole set does best near where that begins.
# Scaling the score by this power of the width stops the search there.
_WIDTH_TILT = -0.06
_NARROWEST_TILTED = 0.1  # Or a vanishing width would blow a chance gain up into the best score.
_CHEAP_SAMPLES = 1000  # Up to here, seven widths cost less than one does at twice the size.
_PAIRED_SAMPLES = 3000
_DENSE_SAMPLES = 5 * _SEARCH_SAMPLES  # With fewer, a kernel narrower than the search's gains next to nothing.
_TIE = 0.1  # Scores this close, about 10% in squared error, do not earn a third width.
_EXACT = 1e-24  # A smaller share of the variance is round-off.


@dataclass(frozen=True, eq=False)
class _Trial:
    """Each output at its best penalty, for one width."""

    sigma_squared: float
    errors: Floats
    penalties: Floats
    weights: Floats
    bias: Floats


def fit_lssvm(
    inputs: ArrayLike,
    targets: ArrayLike,
    *,
    penalty: float | None = None,
    sigma_squared: float | None = None,
    seed: int = 0,
) -> LSSVM:
    """Fit samples × outputs `targets` to samples × features `inputs`, tuning whichever parameter is None.

    Above `MOST_EXACT` samples, a random `FIXED_SIZE` of them set the parameters and become the support vectors,
    and all of them set the weights.

    >>> x = np.linspace(0, 3, 30)[:, None]
    >>> fit_lssvm(x, x**2).predict([[1.5]]).round(4).tolist()
    [[2.25]]
    """
    values, wanted = as_table(inputs, "inputs"), as_table(targets, "targets")
    _check(len(values), len(wanted), penalty=penalty, sigma_squared=sigma_squared)
    mean, spread = values.mean(axis=0), np.sqrt(_variances(values))
    gain = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    points = (values - mean) * gain

    # Shuffled, because folds and subsamples are runs of rows.
    exact = len(points) <= MOST_EXACT
    chosen = np.random.default_rng(seed).permutation(len(points))[: None if exact else FIXED_SIZE]
    support = points[chosen]
    trials = _try_widths(support, wanted[chosen], penalty, sigma_squared, seed)

    winners = np.argmin([trial.errors for trial in trials], axis=0)
    weights = np.empty((len(support), len(winners)))
    bias, penalties, widths = np.empty((3, len(winners)))
    for index in np.unique(winners):
        trial, which = trials[index], winners == index
        penalties[which], widths[which] = trial.penalties[which], trial.sigma_squared
        weights[:, which], bias[which] = (
            (trial.weights[:, which], trial.bias[which])
            if exact
            else solve_fixed_size(points, wanted[:, which], support, penalties[which], trial.sigma_squared)
        )
    return LSSVM(mean, gain, support, weights, bias, penalties, widths)


def _check(samples: int, target_rows: int, **settings: object) -> None:
    if samples != target_rows:
        raise SettingError(f"inputs has {samples} rows and targets has {target_rows}. Give each a row per sample.")
    if samples < 2:
        raise SettingError(f"An LS-SVM cannot be fitted to {samples} sample{'s' * (samples != 1)}. Give 2 or more.")
    for name, value in settings.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise SettingError(f"{name} is {value!r}. Give a finite number above zero, or None to have it tuned.")


def _try_widths(
    points: Floats, targets: Floats, penalty: float | None, sigma_squared: float | None, seed: int
) -> list[_Trial]:
    distances = squared_distances(points, points)

    def attempt(width: float) -> _Trial:
        return _trial(distances, targets, penalty, width)

    if sigma_squared is None:
        with threadpool_limits(1, user_api="blas"):
            width = _search(distances, targets, penalty, seed)

    # BLAS's threads wait for each other at every step, which on a busy machine can take 30 times as long. So each
    # width gets one thread of its own, as long as two fit in memory.
    paired = len(points) <= _PAIRED_SAMPLES
    with threadpool_limits(1 if paired else None, user_api="blas"), ThreadPoolExecutor(2 if paired else 1) as pool:
        if sigma_squared is not None:
            return [attempt(float(sigma_squared))]
        powers = (0, 1, -1, 2, -2, 3, -3) if len(points) <= _CHEAP_SAMPLES else (0, 1)
        trials = list(pool.map(attempt, [width * _WIDTH_STEP**power for power in powers]))
        if len(trials) == 2:
            change = _score(trials[1].errors) - _score(trials[0].errors)
            if change < -_TIE:
                trials.append(attempt(width * _WIDTH_STEP**2))
            elif change > _TIE and len(points) > _DENSE_SAMPLES:
                trials.append(attempt(width / _WIDTH_STEP))
    return trials


def _search(distances: Floats, targets: Floats, penalty: float | None, seed: int) -> float:
    """The width that annealing and then the simplex find, over log σ² and, unless it is given, log γ."""
    tilt = _WIDTH_TILT if len(targets) > _SEARCH_SAMPLES else 0.0
    unit = float(distances.mean()) / 2 or 1.0  # About the number of features, so that one box suits any number.
    distances, targets = distances[:_SEARCH_SAMPLES, :_SEARCH_SAMPLES].copy(), targets[:_SEARCH_SAMPLES]
    targets = targets[:, :: -(-targets.shape[1] // _SEARCH_OUTPUTS)].copy()

    def cost(logs: Floats) -> float:
        if np.abs(logs).max() > _LARGEST_LOG:
            return 0.0
        width = math.exp(logs[0])
        residuals = fold_residuals(distances, targets, penalty or math.exp(logs[1]), unit * width)
        if residuals is None:
            return 0.0
        return _score(_errors(residuals, targets)) * math.pow(max(width, _NARROWEST_TILTED), tilt)

    box = np.full(2 if penalty is None else 1, _BOX)
    start, _ = anneal(cost, -box, box, seed=seed)
    simplex = start + np.vstack([np.zeros_like(box), np.diag([1.0, 3.0][: len(box)])])
    found = minimize(
        cost,
        start,
        method="Nelder-Mead",
        options={"initial_simplex": simplex, "maxfev": _SIMPLEX_EVALUATIONS, "xatol": 0.3, "fatol": 0.01},
    )
    return unit * math.exp(found.x[0])


def _trial(distances: Floats, targets: Floats, penalty: float | None, sigma_squared: float) -> _Trial:
    spectrum = Spectrum.of(distances, sigma_squared)
    ladder = _ladder(spectrum) if penalty is None else np.array([float(penalty)])
    errors = np.array([_errors(residuals, targets) for residuals in spectrum.fold_residuals(targets, ladder)])
    penalties = _lowest(ladder, np.log(errors))
    return _Trial(sigma_squared, errors.min(axis=0), penalties, *spectrum.solve(targets, penalties))


def _ladder(spectrum: Spectrum) -> Floats:
    """Penalties about a decade apart, from one that answers the mean to one that damps nothing."""
    weakest = 0.01 / (float(spectrum.values[-1]) or 1.0)
    strongest = 1 / max(float(spectrum.values[0]) / 100, spectrum.rounding)
    return np.geomspace(weakest, strongest, round(math.log10(strongest / weakest)) + 1)


def _lowest(ladder: Floats, scores: Floats) -> Floats:
    """Each output's best penalty: the foot of a parabola through its best rung and the two beside it."""
    best = scores.argmin(axis=0)
    penalties = ladder[best]
    for output in np.flatnonzero((best > 0) & (best < len(ladder) - 1)):
        before, after = scores[best[output] + np.array([-1, 1]), output] - scores[best[output], output]
        penalties[output] *= (ladder[1] / ladder[0]) ** ((before - after) / (2 * (before + after)))
    lowest: Floats = penalties
    return lowest


def _variances(table: Floats) -> Floats:
    """Exactly zero for a column that is constant but for round-off."""
    return np.where(np.ptp(table, axis=0) > 1e-14 * np.abs(table[0]), table.var(axis=0), 0.0)


def _errors(residuals: Floats, targets: Floats) -> Floats:
    """Each output's mean squared error, as a share of its variance."""
    variances = _variances(targets)
    shares = np.divide(np.mean(residuals**2, axis=0), variances, out=np.ones_like(variances), where=variances > 0)
    return np.asarray(np.maximum(shares, _EXACT))


def _score(errors: Floats) -> float:
    """The mean log error, in which every output counts alike, however well it can be predicted.

    No output counts as worse than its mean, which a low penalty of its own would give it.
    """
    return float(np.log(np.minimum(errors, 1)).mean())
