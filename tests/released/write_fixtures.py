"""Store simulated results as the installed Spanwatch does, with what it makes of them.

At each release, run it once: python tests/released/write_fixtures.py tests/released/COMMIT
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import spanwatch
from spanwatch.examples.building import building_record
from spanwatch.examples.static import footbridge, simulate_test

SUSPECTS = ("deck1", "deck2", "brace2")
DAMAGE = {"sound": {}, "cracked": {"deck1": 0.3}}


def record(seed, losses=None):
    return spanwatch.Record(building_record(losses, floors=4, seconds=20, seed=seed).samples.astype(np.float32), 100)


def write_baseline(folder):
    spanwatch.save_baseline(spanwatch.learn_baseline(map(record, range(12))), folder / "site.baseline")
    baseline, found = spanwatch.load_baseline(folder / "site.baseline"), {}
    for name, made in {"sound": record(20), "damaged": record(21, {3: 0.4})}.items():
        np.save(folder / f"{name}.npy", made.samples)
        found[name] = spanwatch.assess(baseline, made).to_dict()
    return {"summary": baseline.summary(), "assessments": found}


def write_estimators(folder):
    structure = footbridge().model_copy(update={"suspects": SUSPECTS})
    rows = []
    for losses in spanwatch.propose_scenarios(SUSPECTS, 30):
        readings = spanwatch.predict_readings(structure, dict(zip(SUSPECTS, losses, strict=True)))
        row = {f"loss:{name}": loss for name, loss in zip(SUSPECTS, losses, strict=True)}
        rows.append(row | {f"{case}:{gauge}": value for case in readings for gauge, value in readings[case].items()})
    estimators = {
        "model": spanwatch.Estimator.train(structure),
        "scenarios": spanwatch.Estimator.from_scenarios(spanwatch.read_scenarios(pl.DataFrame(rows))),
        "paper": spanwatch.PaperEstimator.train(structure),
    }
    tests, found = {name: simulate_test(structure, damage) for name, damage in DAMAGE.items()}, {}
    for kind, estimator in estimators.items():
        spanwatch.save_estimator(estimator, folder / f"{kind}.estimator")
        found[kind] = {name: estimator.estimate(readings, name).to_dict() for name, readings in tests.items()}
    return {"readings": tests, "estimates": found}


def write_history(folder):
    """Three sound records, a broken one and four damaged ones. No address is set, so the alarm is never sent."""
    os.environ.pop("SPANWATCH_ALERTS", None)
    with tempfile.TemporaryDirectory() as temporary:
        (inbox := Path(temporary) / "in").mkdir()
        (inbox.parent / "site.baseline").write_bytes((folder / "site.baseline").read_bytes())
        for hour in range(8):
            np.save(inbox / f"2026-03-01T{hour:02}00.npy", record(30 + hour, {3: 0.4} if hour > 3 else None).samples)
        (inbox / "2026-03-01T0300.npy").write_bytes(b"\x93NUMPY")
        (path := inbox.parent / "site.toml").write_text(
            'name = "North"\nbaseline = "site.baseline"\ninbox = "in"\npattern = "*.npy"\nsettle_seconds = 0\n'
        )
        with spanwatch.monitoring(site := spanwatch.read_site(path)) as monitor:
            concerns = monitor.once()
        (folder / "history.sqlite").write_bytes(site.store.read_bytes())
        return {"concerns": concerns, "history": list(spanwatch.history(site))}


if __name__ == "__main__":
    (target := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    expected = write_baseline(target) | write_estimators(target) | write_history(target)
    (target / "expected.json").write_text(json.dumps(expected) + "\n")
