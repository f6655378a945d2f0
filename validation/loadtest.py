"""The default estimator on simulated tests of random frames, and on a measured girder.

Run: python validation/loadtest.py [FIRST_SEED] [TESTS]. The measured part needs the folder that SPANWATCH_DATA names.
"""

import os
import sys
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from frames import storey_frame

import spanwatch
from spanwatch.examples.static import simulate_test
from spanwatch.updating.forward_model import Observed
from spanwatch.updating.hypotheses import Hypothesis
from spanwatch.updating.linearise import Linearised
from spanwatch.updating.results import MemberLoss

FIRST_SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 9000
FRAMES, TESTS = 4, int(sys.argv[2]) if len(sys.argv) > 2 else 100
NO_FIGURE = MemberLoss(0.0, (0.0, 0.0), 0.0)


def trials(cases, noise, separate, reference):
    """Rows of true loss, loss, interval, probability and least error, as tests × members; and the verdicts."""
    rows, verdicts = [], Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + FRAMES):
        structure, rng = storey_frame(seed, cases=cases, noise=noise, separate=separate), np.random.default_rng(seed)
        trained, names = spanwatch.Estimator.train(structure), structure.suspect_names
        for _ in range(TESTS):
            estimator, error = trained, None
            if reference:
                error = dict(zip(names, rng.normal(rng.normal(0, 0.1), 0.1, len(names)), strict=True))
                estimator = trained.calibrated(
                    [simulate_test(structure, {}, model_error=error, seed=rng.integers(2**60))]
                )
            damage = {str(name): rng.uniform(0.1, 0.4) for name in rng.choice(names, rng.integers(4), replace=False)}
            found = estimator.estimate(simulate_test(structure, damage, model_error=error, seed=rng.integers(2**60)))
            least = least_errors(estimator, damage)
            rows.append(
                [
                    [damage.get(n, 0), m.loss, *m.interval, m.probability, least.get(n, 0)]
                    for n, m in (found.members or dict.fromkeys(names, NO_FIGURE)).items()
                ]
            )
            verdicts["damaged" if damage else "undamaged", found.verdict] += 1
    return np.moveaxis(rows, -1, 0), verdicts


def least_errors(estimator, damage):
    """The Cramér-Rao bound on each damaged member's loss."""
    response, fitter = estimator.response, estimator._fitter
    losses = np.array([damage.get(name, 0) for name in response.suspects])
    every, linear = np.zeros(len(fitter._causes)), fitter.foreseen().linear
    every[: len(losses)] = losses
    exact = Observed(response.at(linear.problem.state_with(linear.state, every)).readings)
    linear = Linearised.at(replace(linear.problem, today=exact), linear.state, every)
    scales = {family: 1.0 if family.lasting and estimator.reference else family.least for family in linear.families}
    by_amplitude = Hypothesis(linear, scales).effects[:, every > 0]
    effects = by_amplitude / (1 - estimator.determinacy * losses)[losses > 0] ** 2
    errors = np.sqrt(np.diag(np.linalg.inv(effects.T @ effects)))
    return dict(zip(np.array(response.suspects)[losses > 0], errors, strict=True))


def study(cases, noise, separate=True, reference=False):
    (true, loss, low, high, probability, least), verdicts = trials(cases, noise, separate, reference)
    damaged, covered = true > 0, (low <= true) & (true <= high)
    model = "model off by 14%, with a reference" if reference else "1% model error"
    print(f"\n{cases} {'separate' if separate else 'mixed'} load case(s), {noise:.0%} noise, {model}")
    print(f"  exactly the right set: {((probability > 0.5) == damaged).all(axis=1).mean():.1%} of {len(true)} tests")
    print(f"  RMSE on damaged members: {np.sqrt(np.mean((loss - true)[damaged] ** 2)):.4f}", end=" ")
    print(f"(unbiased limit, told the set: {np.sqrt(np.mean(least[damaged] ** 2)):.4f})")
    print(f"  intervals cover: {covered[damaged].mean():.1%} of damaged members, {covered.mean():.1%} of all")
    bins = np.digitize(probability, [0.05, 0.2, 0.5, 0.8, 0.95])
    honesty = (
        f"{probability[bins == b].mean():.2f}: {damaged[bins == b].mean():.2f} ({np.sum(bins == b)})"
        for b in np.unique(bins)
    )
    print("  probability: share damaged (members):", ", ".join(honesty))
    print(
        "  verdicts:", ", ".join(f"{truth} called {said} {count}" for (truth, said), count in sorted(verdicts.items()))
    )


def openlab(folder):
    """Data by Max Herbers, Bertram Richter, Maria Walker and Steffen Marx, doi:10.25532/OPARA-852, CC BY-SA 4.0."""
    steps = pl.read_csv(folder / "openlab_load_test" / "derived_steps.csv")
    places = [0, 7.79, 15, 19.68, 24.3, 30]
    for label, column, scatter in (("slopes from 10 to 70 kN", "slope_mm_per_kN", 0.004), ("peaks", "u_mm", 0.002)):
        down = steps.select(f"{column}_x{x:.2f}" for x in places[1:]).to_numpy()
        down = down / steps["Fmax_kN"].to_numpy()[:, None] if label == "peaks" else down
        # The supports' gauges should read nothing, so they show the noise that the others have too.
        estimator = spanwatch.Estimator.train(girder(places, scatter))
        first, *later = -down[:, [0, 2, 3]]
        estimator = estimator.calibrated([first])
        print(
            f"\nopenLAB, {label}: loss (probability) against cycle 1\n  cycle",
            *(f"{n:>14}" for n in estimator.response.suspects),
        )
        for cycle, readings in enumerate(later, start=2):
            found = estimator.estimate(readings)
            losses = (f"{m.loss:7.2f} ({m.probability:.2f})" for m in found.members.values())
            print(f"  {cycle:5}", *losses, found.verdict)


def girder(places, scatter):
    """In mm and kN. No section is published: EI is a round guess, which the reference corrects."""
    names = [f"{x:g}" for x in places]
    return spanwatch.Structure.from_dict(
        {
            "materials": {"concrete": {"E": 35}},
            "sections": {"girder": {"A": 4e5, "I": 2e10}},
            "nodes": {name: [1000 * x, 0] for name, x in zip(names, places, strict=True)},
            "members": {
                f"{a}-{b} m": {"nodes": [a, b], "material": "concrete", "section": "girder"} for a, b in pairwise(names)
            },
            "supports": {"0": ["ux", "uy"], "15": ["uy"], "30": ["uy"]},
            "cases": {"jacks": [{"node": "24.3", "fy": -1}]},
            "gauges": {name: {"node": name, "measures": "uy"} for name in ("7.79", "19.68", "24.3")},
            "uncertainty": {"relative": 0.01, "absolute": scatter},
        }
    )


if __name__ == "__main__":
    study(cases=5, noise=0.02)
    study(cases=5, noise=0.02, separate=False)
    study(cases=1, noise=0.05, separate=False)
    study(cases=5, noise=0.02, reference=True)
    if data := os.environ.get("SPANWATCH_DATA"):
        openlab(Path(data))
