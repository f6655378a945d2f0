"""The default estimator: Bayesian updating of the model as built, and of its damage, together."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Protocol, Self

import numpy as np

from spanwatch.errors import RecordError, SettingError, listing
from spanwatch.frames import named_table, numbers_by_name
from spanwatch.loadtest.checks.reference import checked_reference
from spanwatch.loadtest.estimation import estimate_test
from spanwatch.loadtest.fitting import Fitter, Reference, measure_determinacy
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.forward.scenario_columns import scenarios_in
from spanwatch.loadtest.forward.scenarios import ScenarioTable
from spanwatch.loadtest.forward.table_response import TableResponse
from spanwatch.loadtest.readings import Readings, each_test, to_vectors
from spanwatch.loadtest.results import Estimate, Verdict
from spanwatch.numerics.threads import BLAS
from spanwatch.record import Floats
from spanwatch.structure.model import Structure
from spanwatch.structure.orientation import check_up
from spanwatch.structure.parts import Uncertainty
from spanwatch.tabular import Columns, Tabular, is_frame
from spanwatch.updating.forward_model import Observed
from spanwatch.updating.identifiability import Identifiability
from spanwatch.updating.likelihood import Likelihood
from spanwatch.updating.prior import Prior
from spanwatch.updating.results import MemberLoss, disagreeing


class Pooled(Protocol):
    @property
    def likelihood(self) -> Likelihood | None: ...

    @property
    def members(self) -> dict[str, MemberLoss] | None: ...


@dataclass(frozen=True, eq=False, repr=False)
class Estimator(Tabular):
    """Estimate each member's stiffness loss from a static load test, by Bayesian model updating.

    How the structure as built differs from its model is estimated with the damage. Make one with `train`,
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
    seed: int
    reference: Reference | None = None
    vibration: Pooled | None = None

    @classmethod
    def train(cls, structure: Structure, *, prior: Prior | None = None, seed: int = 0) -> Self:
        """Prepare an estimator for a finite-element model.

        Parameters
        ----------
        structure : Structure
            The model, with its load cases, gauges and uncertainty.
        prior : Prior, optional
            By default few members are damaged, and seldom by over a half.
        seed : int, optional
            The seed of later estimates.

        Returns
        -------
        Estimator
            For tests with the model's load cases and gauges.
        """
        response = ModelResponse(structure)
        check_up(response.assembly)
        return cls._train(response, prior or Prior(), seed)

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
        prior = prior.in_order_of(response.suspects)
        prior.sizes(len(response.suspects)), prior.log_odds(len(response.suspects))  # A faulty one is refused now.
        return cls(response, prior, measure_determinacy(response), seed)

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
        about = {"method": "refined", "suspects": self.response.suspects, "scenarios": len(self.determinacy)}
        return {**about, **vars(self._identifiability), "warnings": self.response.caveats()}

    def calibrated(self, reference: Iterable[Readings] | Any) -> Self:
        """Update the model on reference tests, so that loss is measured from the state in which they were made.

        Parameters
        ----------
        reference : iterable of readings, mapping or data frame
            One or more tests of the undamaged structure, each as for `estimate`. A frame tells its tests apart
            by a `test` column. They may have used other load cases of the model than later tests do.

        Returns
        -------
        Estimator
            A new estimator. This one is unchanged.
        """
        tests = np.array([to_vectors(self.response, readings) for readings in each_test(self.response, reference)])
        if not len(tests):
            raise RecordError("the reference has no test. Give the readings of at least one.")
        measured, noise = tests.swapaxes(0, 1)
        with BLAS.on_one_thread():
            return replace(self, reference=checked_reference(self._fitter, measured, np.fmax.reduce(noise)))

    def joined(self, vibration: Pooled) -> Self:
        """Add the evidence of vibration records to every later estimate.

        Parameters
        ----------
        vibration : Assessment
            From `assess_together`, of the structure as it is at the test. Its model must have the same suspects.

        Returns
        -------
        Estimator
            A new estimator. This one is unchanged.
        """
        if vibration.likelihood is None:
            raise SettingError(
                "the records give nothing to join. They must be assessed together, and their model must explain them."
            )
        vibration.likelihood.in_order_of(self.response.suspects)
        return replace(self, vibration=vibration)

    def estimate(self, readings: Readings, test: str = "test", *, seed: int | None = None) -> Estimate:
        """Estimate each member's loss from one test.

        Parameters
        ----------
        readings : mapping, data frame, or array_like of shape (cases, gauges)
            In each gauge's unit and sign, unless a heading states another. A mapping is by case and gauge. A frame has
            a column for each gauge, and names its rows in a `case` column or in its index. Rows without names are in
            the model's order of cases, as an array's are. NaN or None is a reading that was not taken.
        test : str, optional
            The name to give the result.
        seed : int, optional
            The seed of the Markov chain. By default it is the estimator's.

        Returns
        -------
        Estimate
            The verdict, and each member's loss with its interval and probability.
        """
        observed = Observed(*to_vectors(self.response, readings))
        with BLAS.on_one_thread():  # Its many small products take twice as long on two.
            estimated = partial(estimate_test, observed=observed, test=test, seed=self.seed if seed is None else seed)
            alone = estimated(self._fitter)
            if not (self.vibration and self.vibration.likelihood):
                return alone
            if odd := disagreeing(alone.members, self.vibration.members or {}):
                doubt = f"The records were not joined: they disagree on {listing(odd, 5)}. Are both of one state?"
                verdict: Verdict = "damaged" if alone.verdict == "damaged" else "inconclusive"
                return replace(alone, verdict=verdict, reason=f"{doubt} The test alone: {alone.reason}")
            return estimated(replace(self._fitter, also=self.vibration.likelihood.in_order_of(self.response.suspects)))

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self.response, self.prior, self.determinacy, self.reference)

    @cached_property
    def _identifiability(self) -> Identifiability:
        return Identifiability.of(self._fitter.foreseen())

    def _headline(self) -> str:
        return "{} suspect(s), {} load case(s), {} gauge(s)".format(len(self.response.suspects), *self.response.shape)

    def _columns(self) -> Columns:
        names, known = self.response.suspects, self._identifiability
        alike = {
            name: [other for other in group if other != name] for group in known.indistinguishable for name in group
        }
        return {
            "member": names,
            "observable": [name not in known.unobservable for name in names],
            "faint": [name in known.faint for name in names],
            "indistinguishable_from": [", ".join(alike.get(name, ())) for name in names],
        }
