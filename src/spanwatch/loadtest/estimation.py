"""From one test's readings to all that is said of it."""

from dataclasses import replace

import numpy as np

from spanwatch.errors import listing
from spanwatch.loadtest.blind_spots import could_hide, hidden_cracks, hidden_losses, not_suspects, weakness
from spanwatch.loadtest.checks.unit_and_sign_errors import find_reading_error
from spanwatch.loadtest.deliverables.gather import calibrated_model, deliverables
from spanwatch.loadtest.deliverables.gauges import by_gauge
from spanwatch.loadtest.explanations import Explanations
from spanwatch.loadtest.findings import as_built
from spanwatch.loadtest.fitting import Fitter
from spanwatch.loadtest.results import Deliverables, Estimate
from spanwatch.loadtest.verdict import conclude, misfit_reason
from spanwatch.updating.forward_model import Observed
from spanwatch.updating.identifiability import Identifiability
from spanwatch.updating.posterior import Posterior


def estimate_test(fitter: Fitter, observed: Observed, test: str, seed: int) -> Estimate:
    response = fitter.response
    fit = fitter.fit(observed, seed)
    fit = fitter.with_rupture(fit, observed, seed) if fit.explained else fit
    mistake, fit = find_reading_error(response, observed, fit, lambda each: fitter.fit(each, seed)) or ("", fit)
    fit = fit if fit.explained else fitter.with_rupture(fit, observed, seed)
    posterior = Posterior.of(fit, seed) if fit.explained else None
    hypothesis = posterior.hypothesis if posterior else fit.likeliest
    identifiability, others = Identifiability.of(hypothesis), not_suspects(response)
    unexplained = Estimate(
        test,
        "inconclusive",
        {},
        identifiability.indistinguishable,
        identifiability.unobservable,
        "",
        int(np.isfinite(observed.readings).sum()),
        response.by_name(observed.readings),
        response.by_name(fit.linear.tangent.readings),
        response.by_name(response.drawn),
        not_assessed=identifiability.unobservable + others,
        deliverables=Deliverables(by_gauge(response, observed.readings)),
    )
    if posterior is None:
        return replace(unexplained, reason=" ".join([misfit_reason(response, fit), *response.caveats()]))

    members, parameters = posterior.members, as_built(response, posterior)
    findings = [parameter.finding for parameter in parameters if parameter.finding]
    hiding = hidden_cracks(response, hypothesis)
    weak = weakness(response, Identifiability.of(fit.hypotheses[0]), identifiability)
    verdict, reason = conclude(response, posterior, parameters, weak)
    if mistake:
        verdict = "inconclusive"
        reason = (
            f"A mistake in the readings is likelier than damage. Check {mistake}. The losses shown assume that "
            "correction."
        )
    sentences = [reason, *response.caveats(hypothesis.linear.problem.causes.even_losses(fit.linear.losses))]
    if verdict == "healthy":
        sentences.append(could_hide(hidden_losses(members, hypothesis), hiding, identifiability, others))
    if findings and verdict != "inconclusive":
        sentences.append(f"As built, {listing(findings, 3)}.")
    return replace(
        unexplained,
        verdict=verdict,
        members=members,
        reason=" ".join(sentences),
        cracks=Explanations(response, posterior).cracks(),
        hidden_cracks=hiding,
        as_built=tuple(parameters),
        findings=tuple(findings),
        deliverables=unexplained.deliverables
        if mistake
        else deliverables(response, observed, posterior, parameters, verdict),
        calibrated_model=None if mistake else calibrated_model(response, posterior),
    )
