"""What each release stored opens whole, and gives the same verdicts. All of it is simulated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import spanwatch
from spanwatch.examples.building import building_record


@pytest.fixture(params=sorted(path.parent.name for path in Path(__file__).parent.glob("*/expected.json")))
def stored(request, tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / request.param, tmp_path / "stored"))


@pytest.fixture
def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def as_json(value):
    return json.loads(json.dumps(value))


def test_a_baseline_gives_the_same_verdicts_and_can_be_saved_again(stored, expected):
    spanwatch.save_baseline(spanwatch.load_baseline(stored / "site.baseline"), stored / "again.baseline")
    for baseline in map(spanwatch.load_baseline, [stored / "site.baseline", stored / "again.baseline"]):
        summary = as_json(baseline.summary())
        for key in ("records", "seconds", "channels", "pairs", "rate", "order", "window", "method", "notes"):
            assert summary[key] == expected["summary"][key]
        assert summary["frequencies"] == pytest.approx(expected["summary"]["frequencies"])
        for name, then in expected["assessments"].items():
            now = spanwatch.assess(baseline, spanwatch.read(stored / f"{name}.npy", rate=100))
            assert now.verdict == then["verdict"]
            assert [list(place.between) for place in now.locations] == [each["between"] for each in then["locations"]]
            assert (now.score, now.threshold) == pytest.approx((then["score"], then["threshold"]), rel=1e-3)


@pytest.mark.parametrize("kind", ["model", "scenarios", "paper"])
def test_an_estimator_gives_the_same_estimates(stored, expected, kind):
    estimator = spanwatch.load_estimator(stored / f"{kind}.estimator")
    for name, then in expected["estimates"][kind].items():
        now = estimator.estimate(expected["readings"][name])
        assert now.verdict == then["verdict"]
        losses = {member: found.loss for member, found in now.members.items()}
        assert losses == pytest.approx({member: found["loss"] for member, found in then["members"].items()}, abs=0.01)


def test_a_history_keeps_its_records_and_its_alarm_and_goes_on(stored, expected, monkeypatch):
    monkeypatch.setenv("SPANWATCH_ALERTS", "")
    (stored / "in").mkdir()
    (stored / "site.toml").write_text(
        'name = "North"\nbaseline = "site.baseline"\ninbox = "in"\npattern = "*.npy"\nsettle_seconds = 0\n'
    )
    site, untouched = spanwatch.read_site(stored / "site.toml"), (stored / "history.sqlite").read_bytes()
    assert list(spanwatch.history(site)) == expected["history"]
    assert site.store.read_bytes() == untouched
    for seed in range(4):
        np.save(stored / "in" / f"{seed}.npy", building_record({3: 0.4}, floors=4, seconds=20, seed=seed).samples)
    with spanwatch.monitoring(site) as monitor:
        assert monitor.once() == expected["concerns"]
    lines = list(spanwatch.history(site))
    assert (lines[:-4], [line["alarm"] for line in lines[-4:]]) == (expected["history"], [True] * 4)
    assert site.page.read_text(encoding="utf-8").count("<td>damage alarm</td>") == 1
