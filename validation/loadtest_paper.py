"""The load-test paper's tables on our reconstructions, and what noise does. Run: python validation/loadtest_paper.py"""

import itertools
from dataclasses import replace

import numpy as np

import spanwatch
from spanwatch.examples.static import BEAM, BRIDGE, FRAME, simulate_test
from spanwatch.examples.studies import static_study
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.paper import Score, add_noise, grid_levels
from spanwatch.structure.parts import Uncertainty

TESTS = 200


def tables():
    for row in static_study():
        print(f"{row.study}, {row.case}: ours {row.ours}; published {row.published}; {row.outcome}")


def best_possible(patterns, exact, readings, level):
    """The posterior mean over every pattern: under Eq. 16, those within ±β, weighted by its density."""
    fits = (np.abs(readings - exact) <= level * np.abs(exact) * (1 + 1e-9)).all(axis=1)
    return np.average(patterns[fits], axis=0, weights=np.prod(np.abs(readings / exact[fits]), axis=1))


def with_noise(example):
    levels, rng = grid_levels(example.structure), np.random.default_rng(1)
    patterns = np.array(list(itertools.product(*levels)))
    exact = ModelResponse(example.structure).scenarios(patterns)
    chosen = rng.choice(len(patterns), TESTS, replace=False)
    published = spanwatch.PaperEstimator.train(example.structure)
    prior = spanwatch.Prior(
        chance=[1 - 1 / len(each) for each in levels],
        mean=[np.mean(each[1:]) for each in levels],
        spread=[max(np.std(each[1:]), 0.005) for each in levels],
    )
    for level in (0.01, 0.05):
        readings = add_noise(exact[chosen], level, rng)
        stated = example.structure.model_copy(
            update={"uncertainty": Uncertainty(relative=level / 3**0.5, stiffness=0, load=0)}
        )
        told = spanwatch.Estimator.train(stated, prior=prior)
        answers = {
            "as published": published.lssvm.predict(readings),
            "default prior": losses(replace(told, prior=spanwatch.Prior()), readings),
            "same prior": losses(told, readings),
            "best possible": np.array([best_possible(patterns, exact, row, level) for row in readings]),
        }
        mse = {name: Score.of(patterns[chosen], answer).mse for name, answer in answers.items()}
        ratio = f", ratio {mse['same prior'] / mse['best possible']:.2f}" if mse["best possible"] > 1e-9 else ""
        print(
            f"{example.name:6} ±{level:.0%}:", ", ".join(f"{name} {value:.1e}" for name, value in mse.items()) + ratio
        )


def losses(estimator, readings):
    """An estimate that gives no figures counts as no loss."""
    found = (estimator.estimate(row).members for row in readings)
    return np.array([[each[name].loss if each else 0 for name in estimator.response.suspects] for each in found])


def patterns(example):
    """With the paper's model error, and the model file's 1% noise."""
    structure = example.structure
    trained = spanwatch.Estimator.train(structure)
    for seed, damage in enumerate(example.patterns):
        found = trained.estimate(simulate_test(structure, damage, model_error=example.model_error, seed=seed))
        print(f"{example.name:6} {damage}: {found.verdict}. {found.reason}")


if __name__ == "__main__":
    tables()
    print(f"\nMSE with the noise of Eq. 16, on {TESTS} patterns of the grid")
    for reconstruction in (BRIDGE, BEAM, FRAME):
        with_noise(reconstruction)
    print("\nThe paper's nine damage patterns, by the default estimator")
    for reconstruction in (BRIDGE, BEAM, FRAME):
        patterns(reconstruction)
