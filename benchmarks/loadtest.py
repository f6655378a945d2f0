"""The load-test commands on a small and a large model, and training scenarios beside PyNite."""

from functools import partial
from pathlib import Path

import numpy as np
from bridges import cable_stayed, pynite_readings, write_s2k
from timing import best_costs, best_seconds, command, python, row

import spanwatch
from spanwatch.examples.static import footbridge, simulate_test
from spanwatch.io.text.writer import write_csv
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.structure.parts import Material

IMPORTS = python("-c", "import numpy, scipy.linalg, scipy.sparse.linalg, numba, polars, pydantic, typer")
SCENARIOS = 2000
STEEL = Material(E=210e9, density=7850)


def scenarios(structure):
    losses = spanwatch.propose_scenarios(structure.suspect_names, SCENARIOS)[::-1]
    exact = pynite_readings(structure, losses[1])
    np.testing.assert_allclose(ModelResponse(structure).scenarios(losses)[1], exact, atol=1e-8 * abs(exact).max())
    ours, theirs = best_seconds(
        lambda: ModelResponse(structure).scenarios(losses), partial(pynite_readings, structure, losses[1]), rounds=3
    )
    size = f"{len(structure.members)} members, {len(ModelResponse(structure).assembly.dofs)} dofs"
    row(f"Python: {SCENARIOS} scenarios of {size}", ours, None, f"{SCENARIOS} of PyNite's solves", SCENARIOS * theirs)


def write_table(structure):
    response, losses = ModelResponse(structure), spanwatch.propose_scenarios(structure.suspect_names)
    names = [f"loss:{name}" for name in response.suspects] + [
        f"{c}:{g}" for c in response.cases for g in response.gauges
    ]
    np.savetxt(
        "table.csv", np.hstack([losses, response.scenarios(losses)]), "%.7g", ",", header=",".join(names), comments=""
    )


def write_log(structure, rate):
    """A minute for each case, and one unloaded before and after."""
    levels = np.array([list(case.values()) for case in spanwatch.predict_readings(structure).values()])
    held = np.zeros((2 * len(levels) + 1, levels.shape[1]))
    held[1::2] = levels
    samples = held.repeat(60 * rate, axis=0)
    samples += np.random.default_rng(0).normal(size=samples.shape) * np.abs(levels).max(axis=0) / 200
    write_csv(spanwatch.Record(samples, rate, list(structure.gauges)), "log.csv")


def commands(structure, rate, rounds):
    spanwatch.write_model(structure, "model.toml")
    readings = simulate_test(structure, {structure.suspect_names[1]: 0.4})
    spanwatch.write_readings({"test": readings}, "readings.csv")
    write_table(structure)
    write_log(structure, rate)
    jobs = {
        "predict": ["model.toml"],
        "plan": ["model.toml", "--gauges", len(structure.gauges)],
        "train": ["model.toml", "-o", "estimator"],
        "estimate": ["estimator", "readings.csv"],
        "estimate --report": ["page.html", "estimator", "readings.csv"],
        "scenarios": ["model.toml", "-o", "list.csv", "--overwrite"],
        "train --scenarios": ["table.csv", "-o", "from_table"],
        "readings": ["log.csv", "-o", "found.csv", "--overwrite"],
    }
    if structure.spatial:
        write_s2k(structure, Path("model.s2k"))
        jobs["import"] = ["model.s2k", "-o", "imported.toml", "--overwrite"]
    processes = (command("loadtest", *job.split(), *arguments) for job, arguments in jobs.items())
    *costs, imports = best_costs(*processes, IMPORTS, rounds=rounds)
    for job, cost in zip(jobs, costs, strict=True):
        row(f"loadtest {job}, {len(structure.members)} members", *cost, "importing the libraries", imports.seconds)
    estimator = spanwatch.load_estimator("estimator")
    row(f"Python: estimate, {len(structure.members)} members", *best_seconds(partial(estimator.estimate, readings)))


def main():
    scenarios(large := cable_stayed())
    commands(footbridge(), rate=10, rounds=3)
    commands(large, rate=100, rounds=1)
    spanwatch.write_model(footbridge().model_copy(update={"materials": {"steel": STEEL}}), "dynamic.toml")
    row(
        "simulate, ten records of 60 s",
        *best_costs(command("simulate", "dynamic.toml", "-o", "out", "--records", 10), rounds=1)[0],
    )
