import numpy as np
import pytest

import spanwatch
from spanwatch.examples.building import building_record
from spanwatch.examples.cable_stayed import cable_stayed_bridge

# Of a uniform shear building of six floors.
HERTZ = np.sqrt(5e8 / 2e5) / np.pi * np.sin((2 * np.arange(1, 7) - 1) * np.pi / 26)


def test_the_baseline_holds_the_buildings_modes_through_saving(baseline, tmp_path):
    spanwatch.save_baseline(baseline, tmp_path / "baseline")
    modes = spanwatch.load_baseline(tmp_path / "baseline").modes
    assert modes.usual_frequencies == pytest.approx(HERTZ, rel=0.01)
    shapes = np.sin(np.outer(2 * np.arange(1, 7) - 1, np.arange(1, 7)) * np.pi / 13)
    assert np.diag(spanwatch.mac(modes.usual_shapes, shapes)).min() > 0.98


def test_each_mode_keeps_its_place_after_an_even_loss_of_half(baseline):
    found = spanwatch.assess(baseline, building_record(dict.fromkeys(range(1, 7), 0.5), seconds=300))
    assert found.frequencies == pytest.approx(HERTZ * np.sqrt(0.5), rel=0.015)
    assert [mode["track"] for mode in found.to_dict()["modes"]] == [1, 2, 3, 4, 5, 6]


def test_leaving_the_modes_out_changes_no_verdict(baseline):
    record = building_record({3: 0.2})
    full, quick = (spanwatch.assess(baseline, record, modes=modes) for modes in (True, False))
    assert baseline.summary()["modal_share"] > 0
    assert quick == full


def test_modes_that_the_verdict_does_not_need_can_be_left_out():
    bridge = spanwatch.Simulator(cable_stayed_bridge(), case="midspan")
    baseline = spanwatch.learn_baseline(bridge.record(50, seed=seed) for seed in range(12))
    full, quick = (spanwatch.assess(baseline, bridge.record(50, seed=12), modes=modes) for modes in (True, False))
    assert (quick.verdict, quick.score, baseline.summary()["modal_share"]) == (full.verdict, full.score, 0)
    assert (quick.modes, quick.frequencies, bool(full.modes)) == (None, (), True)


def test_the_sensors_table_gives_the_neighbours_and_is_kept(undamaged_records, tmp_path):
    heights = {"floor1": 1, "floor3": 2, "floor2": 3, "floor4": 4, "floor5": 5, "floor6": 6}
    rows = [f"{name},0,0,{z},x" for name, z in heights.items()]
    (table := tmp_path / "sensors.csv").write_text("\n".join(["name,x,y,z,direction", *rows]))
    learned = spanwatch.learn_baseline(undamaged_records[:4], sensors=spanwatch.read_sensors(table))
    spanwatch.save_baseline(learned, tmp_path / "baseline")
    loaded = spanwatch.load_baseline(tmp_path / "baseline")
    assert loaded.geometry.to_dict() == spanwatch.read_sensors(table).select(loaded.names).to_dict()
    assert sorted(map(sorted, loaded.layout.pairs)) == [[0, 2], [1, 2], [1, 3], [3, 4], [4, 5]]
