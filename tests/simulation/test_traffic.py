import numpy as np
import pytest
import scipy.signal

from spanwatch import Simulator, SpanwatchError
from spanwatch.examples.building import building
from spanwatch.examples.road_bridge import road_bridge
from spanwatch.simulation.lanes import SPACING, road_profile
from spanwatch.simulation.vehicles import flow_at, random_axles
from spanwatch.structure.parts import Material


def test_vehicles_have_the_stated_numbers_masses_and_frequencies():
    axles = random_axles(36_000, 10, 2, np.random.default_rng(0))
    assert len(axles.arrival) / 2 == pytest.approx(6000, rel=0.04)
    assert (np.diff(axles.arrival) >= 0).all()
    assert ((axles.velocity < 0) == axles.lane).all()
    vehicle = np.unique(axles.velocity, return_inverse=True)[1]
    tonnes = np.bincount(vehicle, axles.sprung_mass + axles.unsprung_mass) / 1000
    assert (tonnes >= 8).mean() == pytest.approx(0.15, abs=0.015)
    assert 37 < tonnes.max() <= 38
    stiffness = np.array([[axles.spring, -axles.spring], [-axles.spring, axles.spring + axles.tyre]])
    dynamic = stiffness / np.array([[axles.sprung_mass], [axles.unsprung_mass]])
    hertz = np.sort(np.sqrt(np.linalg.eigvals(dynamic.T).real)) / (2 * np.pi)
    np.testing.assert_allclose([hertz.min(axis=0), hertz.max(axis=0)], [[1, 9], [3.5, 14]], atol=0.05)


def test_the_road_has_the_spectrum_of_its_class():
    cycles, density = scipy.signal.welch(road_profile(2**17, "B", np.random.default_rng(0)), 1 / SPACING, nperseg=4096)
    band = (cycles > 0.05) & (cycles < 2.5)
    assert np.mean(density[band] * (cycles[band] / 0.1) ** 2) == pytest.approx(64e-6, rel=0.03)


def test_the_seeds_choose_the_vehicles_and_the_road(beam):
    def samples(case=None, **options):
        return Simulator(beam, case=case).record(30, load="traffic", snr=None, **options).samples

    usual = samples()
    np.testing.assert_array_equal(usual, samples(flow=12))
    np.testing.assert_allclose(usual, samples(case="deck"), atol=1e-8)
    np.testing.assert_array_equal(samples(load_seed=1, seed=2), samples(load_seed=1, seed=3))
    np.testing.assert_array_equal(samples(hour=6), samples(flow=flow_at(6)))
    assert not np.allclose(usual, samples(seed=1))
    assert not np.allclose(usual, samples(road_seed=1))
    assert samples(roughness="C").std() > 2 * usual.std()
    assert np.abs(samples(flow=0)).max() < 1e-50


def test_the_road_bridge_rings_in_its_true_modes():
    simulator = Simulator(road_bridge())
    record, truth = simulator.record(300, load="traffic", noise=0.002), simulator.truth(below=14)
    assert record.names == truth.names == tuple(f"{girder}{place}" for girder in "NS" for place in range(1, 8))
    assert len(truth.frequencies) == 8
    assert truth.frequencies[0] == pytest.approx(3.02, abs=0.005)
    hertz, spectra = scipy.signal.welch(np.linalg.pinv(truth.shapes.T) @ record.samples.T, 100, nperseg=1024)
    np.testing.assert_allclose(hertz[spectra.argmax(axis=1)], truth.frequencies, rtol=0.04)


def test_other_road_bridges_can_be_made():
    bridge = road_bridge((25,), width=5, stiffness=2e10, mass=8000, sensors=4)
    assert (len(bridge.gauges), len(bridge.suspect_names)) == (8, 8)
    # The closed form for a simple span, with the cross-beams' mass spread along it.
    first = np.pi / 2 / 25**2 * np.sqrt(2e10 / (8000 + 314 * 2.5 / 6.25))
    assert Simulator(bridge).truth().frequencies[0] == pytest.approx(first, rel=1e-3)
    for bad in ({"spans": ()}, {"spans": (30, 1)}, {"sensors": (2, 3)}, {"sensors": 1.5}, {"sensors": 10}):
        with pytest.raises(SpanwatchError, match="Give"):
            road_bridge(**bad)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"flow": -1}, "`flow=`"),
        ({"hour": 25}, "`hour=`"),
        ({"flow": 3, "hour": 3}, "only one"),
        ({"load": "white", "hour": 3}, "describe traffic"),
        ({"load": "trafic"}, "Did you mean 'traffic'"),
        ({"roughness": "Z"}, "A, B, C, D"),
        ({"road_seed": -1}, "`road_seed=`"),
        ({"seconds": 1e7}, "length in seconds"),
    ],
)
def test_bad_traffic_is_refused(beam, options, message):
    with pytest.raises(SpanwatchError, match=message):
        Simulator(beam).record(**{"load": "traffic", **options})


def test_a_model_that_cannot_carry_traffic_is_refused(beam):
    in_millimetres = {name: (1000 * x, y) for name, (x, y) in beam.nodes.items()}
    for simulator, message in [
        (Simulator(building()), "needs a lane"),
        (Simulator(beam, case="gapped"), "make no lane"),
        (Simulator(beam, case="there and back"), "twice"),
        (Simulator(beam.model_copy(update={"nodes": in_millimetres, "crossings": {}}), case="deck"), "N, m and kg"),
        (Simulator(beam.model_copy(update={"materials": {"steel": Material(E=2e8, density=5)}})), "N, m and kg"),
    ]:
        with pytest.raises(SpanwatchError, match=message):
            simulator.record(load="traffic")
