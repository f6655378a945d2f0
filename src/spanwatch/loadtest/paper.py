"""The paper's procedure: an LS-SVM trained on a random share of a grid of damage levels."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from spanwatch.errors import RecordError, SettingError, listing
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.readings import Readings, to_vectors
from spanwatch.loadtest.results import Estimate, Verdict
from spanwatch.numerics.lssvm.solver import LSSVM
from spanwatch.record import Floats
from spanwatch.structure.model import Structure
from spanwatch.tabular import Columns, Tabular
from spanwatch.updating.posterior import TAIL
from spanwatch.updating.results import MemberLoss

LEVELS = (0.0, 0.1, 0.2)
MOST_SAMPLES = 50_000
_DEFAULT_SAMPLES = 2500
_TEST_SAMPLES = 2000
_OFF_THE_GRID = 0.15


def add_noise(readings: ArrayLike, level: float, rng: np.random.Generator) -> Floats:
    """x (1 + β u), with u uniform between −1 and 1 (Eq. 16)."""
    exact = np.asarray(readings, dtype=float)
    noisy: Floats = exact * (1 + level * rng.uniform(-1, 1, exact.shape))
    return noisy


@dataclass(frozen=True)
class Score:
    samples: int
    mse: float  # Eq. 15
    r: float | None  # Eq. 14; None if either side is constant

    @classmethod
    def of(cls, true: Floats, estimated: Floats) -> Self:
        """Over every member of every sample."""
        varies = np.ptp(true) > 0 and np.ptp(estimated) > 0
        r = float(np.corrcoef(true.ravel(), estimated.ravel())[0, 1]) if varies else None
        return cls(len(true), float(np.mean((true - estimated) ** 2)), r)


def grid_levels(structure: Structure) -> list[Sequence[float]]:
    return [sorted(set(structure.grid.levels.get(name, LEVELS))) for name in structure.suspect_names]


def draw_patterns(levels: Sequence[Sequence[float]], count: int, rng: np.random.Generator) -> Floats:
    """So many different combinations of the levels, in random order."""
    sizes = list(map(len, levels))
    if math.prod(sizes) < 2**62:
        numbers, digits = rng.choice(math.prod(sizes), count, replace=False), []
        for size in sizes:
            numbers, digit = np.divmod(numbers, size)
            digits.append(digit)
    else:  # Among so many, no two draws will be the same.
        digits = [rng.integers(size, size=count) for size in sizes]
    return np.column_stack([np.array(choices)[digit] for choices, digit in zip(levels, digits, strict=True)])


@dataclass(frozen=True, eq=False, repr=False)
class PaperEstimator(Tabular):
    """The published method: an LS-SVM that is trained on a grid of damage levels.

    It fails on noisy readings, so use `Estimator` for real tests. Make one with `train` or `load_estimator`.
    `to_frame()` gives each `member` its `rmse`.

    Attributes
    ----------
    errors : ndarray, shape (suspects,)
        Each suspect's root mean square error on the test patterns, as a share of stiffness.
    training, testing : Score
        The mean square error `mse` (Eq. 15) and the correlation `r` (Eq. 14).
    """

    response: ModelResponse
    lssvm: LSSVM
    errors: Floats
    training: Score
    testing: Score

    @classmethod
    def train(cls, structure: Structure, *, share: float | None = None, noise: float = 0.0, seed: int = 0) -> Self:
        """Train on a random share of the model's grid of damage levels.

        Parameters
        ----------
        structure : Structure
            The model, with its load cases and gauges.
        share : float, optional
            The share of the grid to train on. By default it is the model's, or else up to 2,500 patterns.
        noise : float, optional
            β of Eq. 16: uniform noise, as a share of each training and test reading. The paper trains with none.
        seed : int, optional
            The seed of the patterns and the noise.

        Returns
        -------
        PaperEstimator
            With its scores on the training and the test patterns.
        """
        from spanwatch.numerics.lssvm.tuning import fit_lssvm  # The simplex is slow to import, and only needed here.

        response, levels, rng = ModelResponse(structure), grid_levels(structure), np.random.default_rng(seed)
        total, share = math.prod(map(len, levels)), structure.grid.share if share is None else share
        if not (0 <= noise < 1 and (share is None or 0 < share < 1)):
            raise SettingError(f"the share is {share} and the noise {noise}. Give fractions between 0 and 1.")
        count = min(_DEFAULT_SAMPLES, total * 4 // 5) if share is None else int(share * min(total, 10**18))
        if not 10 <= count <= MOST_SAMPLES:
            raise SettingError(
                f"that would train on {count} damage patterns. Change `share=` or [grid] to get 10 to {MOST_SAMPLES}."
            )
        losses = draw_patterns(levels, min(total, count + _TEST_SAMPLES), rng)
        readings = add_noise(response.scenarios(losses), noise, rng)
        lssvm = fit_lssvm(readings[:count], losses[:count], seed=seed)
        found = lssvm.predict(readings)
        errors = np.sqrt(np.mean((found - losses)[count:] ** 2, axis=0))
        return cls(
            response, lssvm, errors, Score.of(losses[:count], found[:count]), Score.of(losses[count:], found[count:])
        )

    @property
    def structure(self) -> Structure:
        return self.response.structure

    def summary(self) -> dict[str, Any]:
        """What `loadtest train --json` prints."""
        scores = {"training": asdict(self.training), "testing": asdict(self.testing)}
        return {"method": "paper", "suspects": self.response.suspects, **scores}

    def calibrated(self, reference: object) -> NoReturn:
        raise SettingError("the paper's method cannot use a reference. Train with the default method.")

    def estimate(self, readings: Readings, test: str = "test", *, seed: int | None = None) -> Estimate:
        """Estimate each member's loss from one test.

        Intervals and probabilities assume the errors of the test patterns, and so their noise.

        Parameters
        ----------
        readings : mapping, data frame, or array_like of shape (cases, gauges)
            As for `Estimator.estimate`, but every reading is needed.
        test : str, optional
            The name to give the result.
        seed : int, optional
            It has no effect, since nothing here is random.

        Returns
        -------
        Estimate
            The verdict, and each member's loss.
        """
        measured = to_vectors(self.response, readings)[0]
        if np.isnan(measured).any():
            raise RecordError("the paper's method needs every reading. Train with the default method.")
        answer, levels = self.lssvm.predict(measured[None])[0], grid_levels(self.structure)
        losses, errors = np.clip(answer, 0, 0.99), self.errors + 1e-12
        intervals = np.clip(losses[:, None] + ndtri(1 - TAIL) * errors[:, None] * [-1, 1], 0, 1)
        least = np.array([min(filter(None, choices), default=LEVELS[1]) for choices in levels])
        rows = losses.tolist(), map(tuple, intervals.tolist()), ndtr((losses - least / 2) / errors).tolist()
        members = dict(zip(self.response.suspects, map(MemberLoss, *rows, strict=True), strict=True))
        found = [f"{name} ({member.loss:.0%})" for name, member in members.items() if member.probability > 0.5]
        verdict: Verdict = "damaged" if found else "healthy"
        reason = f"The LS-SVM finds stiffness lost in {listing(found)}." if found else "The LS-SVM finds no loss."
        fitted = self.response.scenarios(losses[None])[0]
        far = np.linalg.norm(fitted - measured) > _OFF_THE_GRID * np.linalg.norm(fitted)
        if far or (answer < -_OFF_THE_GRID).any() or (answer > max(map(max, levels)) + _OFF_THE_GRID).any():
            verdict = "inconclusive"
            reason = (
                "The readings lie outside all that the LS-SVM was trained on, as the least noise can make them. "
                "Train with the default method."
            )
        return Estimate(
            test,
            verdict,
            members,
            (),
            (),
            reason,
            len(measured),
            self.response.by_name(measured),
            self.response.by_name(fitted),
            self.response.by_name(self.response.drawn),
        )

    def _headline(self) -> str:
        return f"{len(self.errors)} suspect(s), test MSE {self.testing.mse:.3g}"

    def _columns(self) -> Columns:
        return {"member": self.response.suspects, "rmse": self.errors}
