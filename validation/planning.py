"""Planned layouts against random ones and an exhaustive search, and predicted detection against simulated tests.

Run: python validation/planning.py [FIRST_SEED]
"""

import sys
from itertools import combinations

import numpy as np
from frames import girder, storey_frame, truss
from scipy.special import softmax

import spanwatch
from spanwatch.examples.static import simulate_test
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.planning.candidates import with_candidates
from spanwatch.planning.effects import candidate_effects
from spanwatch.planning.objectives import Objective
from spanwatch.planning.plan import only
from spanwatch.planning.resolution import assumed_resolutions, with_resolutions

SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 8000
RANDOM_LAYOUTS, TESTS = 11, 100


def candidates(structure, more_cases):
    """With the noise that the plan takes them to have."""
    offered = with_candidates(structure, more_gauges=True, more_cases=more_cases)
    return with_resolutions(offered, assumed_resolutions(offered))


def rmse(structure):
    """Over every member, in the same simulated tests for every layout: 1 to 3 members at 10 to 40% loss."""
    estimator, names, rng = spanwatch.Estimator.train(structure), structure.suspect_names, np.random.default_rng(SEED)
    errors = []
    for seed in range(TESTS):
        damage = {str(name): rng.uniform(0.1, 0.4) for name in rng.choice(names, rng.integers(1, 4), replace=False)}
        members = estimator.estimate(simulate_test(structure, damage, seed=seed)).members
        errors += [(members[name].loss if members else 0) - damage.get(name, 0) for name in names]
    return np.sqrt(np.mean(np.square(errors)))


def against_random(title, structure, gauges, cases):
    plan, rng = spanwatch.plan_test(structure, gauges, cases), np.random.default_rng(SEED)
    offered = candidates(structure, cases is not None)
    every = list(offered.load_cases)
    drawn = [
        rmse(only(offered, rng.permutation(every)[:cases], rng.permutation([*offered.gauges])[:gauges].tolist()))
        for _ in range(RANDOM_LAYOUTS)
    ]
    planned = rmse(plan.planned.structure)
    print(
        f"{title}, {len(structure.members)} members, {gauges} of {len(offered.gauges)} gauges,",
        f"{cases or len(every)} of {len(every)} cases: RMSE {planned:.4f}, {planned / np.median(drawn):.2f} of the",
        f"median of random layouts and {planned / min(drawn):.2f} of their best",
        flush=True,
    )
    return plan.planned


def against_exhaustive(title, structure, gauges=3):
    """Every layout is scored on simulated tests of the linear model, and the winner then as the others are."""
    offered = candidates(structure, False)
    response = ModelResponse(offered)
    effects, wanted = candidate_effects(response, Objective.spread), len(response.suspects)
    information, score = np.einsum("cgi,cgj->gij", effects, effects), linear_rmse(wanted)

    def error(chosen):
        covariance = np.linalg.inv(np.eye(effects.shape[2]) + information[list(chosen)].sum(axis=0))
        return score((np.linalg.inv(covariance[:wanted, :wanted]) - np.eye(wanted)) / Objective.spread**2)

    every = {chosen: error(chosen) for chosen in combinations(range(len(response.gauges)), gauges)}
    best = only(offered, response.cases, [response.gauges[index] for index in min(every, key=every.get)])
    planned = spanwatch.plan_test(structure, gauges).planned.structure
    print(
        f"{title}, {gauges} gauges, all {len(every)} layouts: in the linear model the plan has",
        f"{error(map(response.gauges.index, planned.gauges)) / min(every.values()):.2f} times the least RMSE and the",
        f"median {np.median([*every.values()]) / min(every.values()):.2f}. With the estimator, the plan has",
        f"{rmse(planned) / rmse(best):.2f} times the winner's",
        flush=True,
    )


def linear_rmse(members, tests=200, mean=0.25, spread=0.1):
    """For one or two damaged members, of the exact posterior mean, given the readings' information on the losses."""
    rng = np.random.default_rng(SEED)
    true = (rng.random((tests, members)).argsort(axis=1) < rng.integers(1, 3, (tests, 1))).T
    true, noise = true * rng.normal(mean, spread, true.shape), rng.normal(size=true.shape)
    sizes = [np.array(list(combinations(range(members), size))) for size in (1, 2)]

    def score(information):
        information = np.linalg.solve(np.eye(members) + 0.01**2 * information, information)  # the model's own error
        evidence = information @ true + np.linalg.cholesky(information + 1e-6 * np.eye(members)) @ noise
        logs, means = [], []
        for sets in sizes:
            precision = information[sets[:, :, None], sets[:, None]] + np.eye(sets.shape[1]) / spread**2
            pull = evidence[sets] + mean / spread**2
            means.append(np.linalg.inv(precision) @ pull)
            occam = np.linalg.slogdet(precision * spread**2)[1] + sets.shape[1] * (mean / spread) ** 2
            logs.append(((means[-1] * pull).sum(axis=1) - occam[:, None]) / 2 - np.log(len(sets)))
        weights = np.split(softmax(np.vstack(logs), axis=0), [members])
        found = sum(
            np.eye(members)[sets.ravel()].T @ (weight[:, None] * each).reshape(-1, tests)
            for sets, weight, each in zip(sizes, weights, means, strict=True)
        )
        return np.sqrt(np.mean((found - true) ** 2))

    return score


def detection(title, layout, trials=40):
    """The loss at which nine simulated tests in ten are called damaged, by bisection, over the predicted one."""
    estimator, ratios = spanwatch.Estimator.train(layout.structure), []
    seen = [(name, loss) for name, loss in layout.detectable.items() if loss]
    for number, (name, predicted) in list(enumerate(seen))[:: max(1, len(seen) // 8)]:
        low, high = predicted / 2, min(2 * predicted, 0.99)
        for _ in range(6):
            loss, seeds = np.sqrt(low * high), range(number * trials, (number + 1) * trials)
            tests = (simulate_test(layout.structure, {name: loss}, seed=SEED + seed) for seed in seeds)
            found = np.mean([estimator.estimate(test).verdict == "damaged" for test in tests])
            low, high = (low, loss) if found >= 0.9 else (loss, high)
        ratios.append(predicted / np.sqrt(low * high))
    losses = [loss for _, loss in seen]
    print(
        f"{title}: detectable losses of {min(losses):.1%} to {max(losses):.1%}; for {len(ratios)} members, predicted",
        f"over simulated is {min(ratios):.2f} to {max(ratios):.2f}",
        flush=True,
    )


def against_worst(title, structure, gauges, cases):
    for aim in ("variance", "worst"):
        losses = [
            loss or 1
            for loss in spanwatch.plan_test(structure, gauges, cases, minimise=aim).planned.detectable.values()
        ]
        print(
            f"{title}, as built, least {aim}: median detectable loss {np.median(losses):.1%}, worst {max(losses):.1%}"
        )


if __name__ == "__main__":
    for title, structure, gauges, cases in (
        ("Frame", storey_frame(SEED), 6, None),
        ("Girder", girder(SEED), 6, 6),
        ("Truss", truss(SEED), 8, 4),
    ):
        against_worst(title, structure, gauges, cases)
        # The simulated tests have only the stated errors, so the plans are told that.
        exact = structure.model_copy(
            update={"uncertainty": structure.uncertainty.model_copy(update={"as_built": False})}
        )
        detection(title, against_random(title, exact, gauges, cases))
        against_exhaustive(title, exact)
