"""The default estimator: an LS-SVM trained on noisy, sparse damage, whose answer the model then refines."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.linalg

from spanwatch.errors import RecordError
from spanwatch.frames import named_table, numbers_by_name
from spanwatch.loadtest.checks.reference import updated_by_reference
from spanwatch.loadtest.checks.unit_and_sign_errors import find_reading_error, find_scale
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.forward.scenario_columns import scenarios_in
from spanwatch.loadtest.forward.scenarios import ScenarioTable
from spanwatch.loadtest.forward.table_response import TableResponse
from spanwatch.loadtest.readings import Readings, each_test, to_vectors
from spanwatch.loadtest.results import Estimate, MemberLoss
from spanwatch.loadtest.verdict import conclude
from spanwatch.numerics.lssvm.solver import LSSVM
from spanwatch.record import Floats
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Uncertainty
from spanwatch.structure.statics import by_case_and_gauge
from spanwatch.tabular import Columns, Tabular, is_frame
from spanwatch.updating.identifiability import Identifiability
from spanwatch.updating.linearise import Linearised, measure_determinacy
from spanwatch.updating.model_updating import UpdatedModel
from spanwatch.updating.posterior import PosteriorSolver, explained
from spanwatch.updating.prior import Prior

SCENARIOS = 2000
_RUPTURES, _RUPTURES_TRIED = (0.8, 0.95, 0.99, 0.9995), 2
_LARGEST_LOAD_ERROR = 1.15
_LEAST_GUESS = 0.04  # A smaller answer of the LS-SVM is its own error.


@dataclass(frozen=True, eq=False, repr=False)
class Estimator(Tabular):
    """Estimate each member's stiffness loss from a static load test, by Bayesian model updating.

    An LS-SVM gives a first guess, and a Markov chain then samples the posterior. Make one with `train`,
    `from_scenarios` or `load_estimator`. `to_frame()` gives the identifiability of each `member`: whether it
    is `observable`, whether a 25% loss is too `faint` to show, and what it is `indistinguishable_from`.

    Attributes
    ----------
    structure : Structure or None
        The model, or None if it was trained on a table.
    prior : Prior
        What is believed of damage before the test.
    seed : int
        The seed of the Markov chain.

    Examples
    --------
    >>> from spanwatch.examples.static import footbridge, simulate_test
    >>> bridge = footbridge().model_copy(update={"suspects": ("deck1", "deck2", "brace2")})
    >>> found = Estimator.train(bridge).estimate(simulate_test(bridge, {"deck1": 0.3}))
    >>> found.verdict, round(found.members["deck1"].loss, 1)
    ('damaged', 0.3)
    """

    response: Response
    prior: Prior
    determinacy: Floats
    projection: Floats  # readings × features: the patterns that damage moves most, against their noise
    lssvm: LSSVM
    seed: int
    reference: UpdatedModel | None = None

    @classmethod
    def train(cls, structure: Structure, *, prior: Prior | None = None, seed: int = 0) -> Self:
        """Train on simulated damage of a finite-element model.

        Parameters
        ----------
        structure : Structure
            The model, with its load cases, gauges and uncertainty.
        prior : Prior, optional
            By default few members are damaged, and seldom by over a half.
        seed : int, optional
            The seed of the training and of later estimates.

        Returns
        -------
        Estimator
            For tests with the model's load cases and gauges.
        """
        return cls._train(ModelResponse(structure), prior or Prior(), seed)

    @classmethod
    def from_scenarios(
        cls,
        table: ScenarioTable | Any,
        uncertainty: Mapping[str, float] | None = None,
        *,
        gauge_noise: Mapping[str, float] | None = None,
        prior: Prior | None = None,
        seed: int = 0,
    ) -> Self:
        """Train on another solver's results alone.

        Parameters
        ----------
        table : ScenarioTable or data frame
            As for `read_scenarios`.
        uncertainty : mapping, optional
            Standard deviations, with the keys of a model's `[uncertainty]`: `relative`, `absolute`, `stiffness`
            and `load`.
        gauge_noise : mapping or pandas series, optional
            By gauge, an `absolute` noise of its own, in the unit of its readings.
        prior : Prior, optional
            As for `train`.
        seed : int, optional
            As for `train`.

        Returns
        -------
        Estimator
            For tests with the table's load cases and gauges.
        """
        if not (isinstance(table, ScenarioTable) or is_frame(table)):
            raise RecordError("`table=` is no table. Give a data frame, or spanwatch.read_scenarios(path).")
        table = table if isinstance(table, ScenarioTable) else scenarios_in(named_table(table, (), "scenario"))
        stated = Uncertainty.from_dict(numbers_by_name(uncertainty, "uncertainty"))
        response = TableResponse(table.thinned(), stated, numbers_by_name(gauge_noise, "gauge_noise"))
        return cls._train(response, prior or Prior(), seed)

    @classmethod
    def _train(cls, response: Response, prior: Prior, seed: int) -> Self:
        from spanwatch.numerics.lssvm.tuning import fit_lssvm  # The simplex is slow to import, and only needed here.

        rng, prior = np.random.default_rng(seed), prior.in_order_of(response.suspects)
        undamaged, tangent = Linearised.undamaged(response), response.undamaged
        patterns, strengths, _ = np.linalg.svd(undamaged.effects, full_matrices=False)
        kept = patterns[:, : max(1, int(np.sum(strengths > 1)))]
        projection = scipy.linalg.solve_triangular(undamaged.lower.T, kept)

        losses = prior.draw(SCENARIOS, len(response.suspects), rng)
        readings = response.scenarios(losses)
        model_errors = response.uncertainty.stiffness * rng.standard_normal((SCENARIOS, response.incidence.shape[1]))
        readings = response.with_noise(readings + model_errors @ tangent.sensitivity.T, rng)
        lssvm = fit_lssvm((readings - tangent.readings) @ projection, losses, seed=seed)
        return cls(response, prior, measure_determinacy(response, undamaged), projection, lssvm, seed)

    @property
    def structure(self) -> Structure | None:
        """None if it was trained on a table."""
        return self.response.structure

    def summary(self) -> dict[str, Any]:
        """Describe the estimator, as `loadtest train --json` does.

        Returns
        -------
        dict
            The suspects, their identifiability, and any warnings.
        """
        identifiability = self._identifiability(self._undamaged.fitted)
        about = {"method": "refined", "suspects": self.response.suspects, "scenarios": SCENARIOS}
        return {**about, **vars(identifiability), "warnings": self.response.caveats()}

    def calibrated(self, reference: Iterable[Readings] | Any) -> Self:
        """Update the model on reference tests, so that loss is measured from the state in which they were made.

        Parameters
        ----------
        reference : iterable of readings, mapping or data frame
            One or more tests of the undamaged structure, each as for `estimate`. A frame tells its tests apart
            by a `test` column.

        Returns
        -------
        Estimator
            A new estimator. This one is unchanged.
        """
        tests = np.array([to_vectors(self.response, readings) for readings in each_test(self.response, reference)])
        if not len(tests):
            raise RecordError("the reference has no test. Give the readings of at least one.")
        measured, noise = tests.swapaxes(0, 1)
        return replace(self, reference=updated_by_reference(self.response.noisier(np.fmax.reduce(noise)), measured))

    def first_guess(self, measured: Floats) -> Floats:
        """The LS-SVM's losses. A reading not taken counts as unchanged here, and is left out afterwards."""
        features = np.nan_to_num(measured - self._undamaged.fitted) @ self.projection
        guess: Floats = np.clip(self.lssvm.predict(features[None])[0], 0, 0.9)
        return guess

    def estimate(self, readings: Readings, test: str = "test", *, seed: int | None = None) -> Estimate:
        """Estimate each member's loss from one test.

        Parameters
        ----------
        readings : mapping, data frame, or array_like of shape (cases, gauges)
            In the model's units and signs. A mapping is by case and gauge. A frame has a column for each gauge,
            and names its rows in a `case` column or in its index. Rows without names are in the model's order of
            cases, as an array's are. NaN or None is a reading that was not taken.
        test : str, optional
            The name to give the result.
        seed : int, optional
            The seed of the Markov chain. By default it is the estimator's.

        Returns
        -------
        Estimate
            The verdict, and each member's loss with its interval and probability.
        """
        measured, noise = to_vectors(self.response, readings)
        estimator = self if seed in (None, self.seed) else replace(self, seed=seed or 0)
        if (noise > self.response.absolute).any():
            estimator = replace(estimator, response=self.response.noisier(noise))
        return estimator._estimate(measured, test)

    def _estimate(self, measured: Floats, test: str) -> Estimate:
        taken = measured

        def cost(corrected: Floats) -> float | None:
            found = self._fit(corrected)
            return self._solver.cost(found) if explained(found) else None

        fit = self._fit(measured)
        fit = fit if explained(fit) and fit.losses.max() < 0.5 else self._with_rupture(fit, measured)
        as_read = self._solver.cost(fit) if explained(fit) else np.inf
        mistake = find_reading_error(self.response, measured, as_read, cost)
        # Once a reference has fixed the model, a large and even softening is damage until shown otherwise.
        largest_scale = _LARGEST_LOAD_ERROR if self.reference and explained(fit) else np.inf
        scale = None if mistake else find_scale(self._undamaged, measured, as_read, cost, largest_scale)
        # A common factor is only a rival to widespread damage. If that fits too, it is what the losses show.
        undone = mistake or (None if explained(fit) else scale)
        if undone:
            measured = measured / undone.factors
            fit = self._fit(measured)
        posterior, identifiability = self._solver.posterior(fit), self._identifiability(measured)
        rows = posterior.losses.tolist(), map(tuple, posterior.intervals.tolist()), posterior.probabilities.tolist()
        members = dict(zip(self.response.suspects, map(MemberLoss, *rows), strict=True))
        verdict, reason = conclude(
            self.response,
            measured,
            fit,
            mistake or scale,
            bool(undone),
            members,
            posterior.any_damage,
            identifiability,
            bool(self.reference),
        )
        return Estimate(
            test=test,
            verdict=verdict,
            members=members,
            indistinguishable=identifiability.indistinguishable,
            unobservable=identifiability.unobservable,
            reason=" ".join([reason, *self.response.caveats(fit.losses)]),
            readings_used=len(fit.residual),
            measured=by_case_and_gauge(self.response.cases, self.response.gauges, taken),
            fitted=by_case_and_gauge(self.response.cases, self.response.gauges, fit.fitted),
        )

    def _fit(self, measured: Floats) -> Linearised:
        guess = self.first_guess(measured)
        fit = self._solver.search(guess * (guess > _LEAST_GUESS), measured)
        if explained(fit) or not (guess > _LEAST_GUESS).any():
            return fit
        return min(fit, self._solver.search(np.zeros_like(guess), measured), key=self._solver.cost)

    def _with_rupture(self, fit: Linearised, measured: Floats) -> Linearised:
        """A broken member changes the load paths too much for a search that starts from slight damage."""
        losses, readings = self._ruptures
        tolerance = np.hypot(measured, readings) + self.response.noise(self.response.undamaged, self._undamaged.fitted)
        nearest = np.argsort(np.nansum(((measured - readings) / tolerance) ** 2, axis=1))[:_RUPTURES_TRIED]
        return min(fit, *(self._solver.search(losses[index], measured) for index in nearest), key=self._solver.cost)

    @cached_property
    def _ruptures(self) -> tuple[Floats, Floats]:
        losses = np.kron(np.array(_RUPTURES)[:, None], np.eye(len(self.determinacy)))
        return losses, self.response.scenarios(losses)

    def _identifiability(self, measured: Floats) -> Identifiability:
        undamaged = self._undamaged
        if np.isnan(measured).any():
            undamaged = self._solver.linearise(undamaged.losses, np.where(np.isnan(measured), np.nan, undamaged.fitted))
        return Identifiability.of(undamaged.effects, self.determinacy, self.response.suspects)

    @cached_property
    def _solver(self) -> PosteriorSolver:
        updated = self.reference or UpdatedModel.stated(self.response)
        return PosteriorSolver(self.response, updated, self.determinacy, self.prior, self.seed)

    @cached_property
    def _undamaged(self) -> Linearised:
        none, updated = np.zeros(len(self.determinacy)), self._solver.updated
        return self._solver.linearise(none, self.response.at(none, updated.log_stiffness).readings + updated.offset)

    def _headline(self) -> str:
        return "{} suspect(s), {} load case(s), {} gauge(s)".format(len(self.response.suspects), *self.response.shape)

    def _columns(self) -> Columns:
        names, known = self.response.suspects, self._identifiability(self._undamaged.fitted)
        alike = {
            name: [other for other in group if other != name] for group in known.indistinguishable for name in group
        }
        return {
            "member": names,
            "observable": [name not in known.unobservable for name in names],
            "faint": [name in known.faint for name in names],
            "indistinguishable_from": [", ".join(alike.get(name, ())) for name in names],
        }
