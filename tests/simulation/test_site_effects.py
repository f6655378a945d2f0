"""Fixed noise, clock offsets and uneven temperature, and the truth that goes with them."""

import numpy as np
import pytest
import scipy.signal

from spanwatch import Simulator, SpanwatchError
from spanwatch.examples.building import building
from spanwatch.io.tables.writer import write_rows
from spanwatch.simulation.sensor_table import sensor_rows
from spanwatch.structure.parts import Gauge


@pytest.mark.parametrize("load", ["white", "traffic"])
def test_fixed_noise_does_not_follow_the_signal(beam, load):
    simulator = Simulator(beam)
    for amplitude in (0.01, 100):
        clean = simulator.record(load=load, amplitude=amplitude, snr=None).samples
        noisy = simulator.record(load=load, amplitude=amplitude, noise=0.003).samples
        np.testing.assert_allclose((noisy - clean).std(axis=0), 0.003, rtol=0.03)


@pytest.mark.parametrize("load", ["white", "traffic"])
def test_a_clock_offset_delays_one_channel(beam, load):
    def samples(offset):
        return Simulator(beam).record(load=load, snr=None, clock_offsets={"middle": offset}).samples

    usual, late, early = samples(0), samples(10), samples(-10)
    np.testing.assert_allclose(late[:, 0], usual[:, 0], atol=1e-12)
    np.testing.assert_allclose(late[1000:, 1], usual[:-1000, 1], atol=1e-8)
    np.testing.assert_allclose(early[:-1000, 1], usual[1000:, 1], atol=1e-8)
    hertz, cross = scipy.signal.csd(usual[:, 1], samples(0.0033)[:, 1], 100, nperseg=1024)
    peak = np.abs(cross).argmax()
    assert -np.angle(cross[peak]) / (2 * np.pi * hertz[peak]) == pytest.approx(0.0033, rel=0.02)


def test_the_truth_is_that_of_a_simple_span(beam):
    truth = Simulator(beam).truth(below=20, damping=0.01, temperature=35)
    np.testing.assert_allclose(truth.frequencies, np.pi / 2 * (np.array([1, 2]) / 30) ** 2 * np.sqrt(0.97 * 4e6), 1e-4)
    np.testing.assert_allclose(truth.shapes * np.sqrt(5000 * 30 / 2), [[np.sqrt(0.5), 1], [1, 0]], atol=1e-4)
    assert truth.to_frame()["damping"].to_list() == [0.01, 0.01]
    assert Simulator(beam).truth(below=1).shapes.shape == (0, 2)


def test_a_warmer_member_is_a_softer_one():
    warm, state = Simulator(building(), {"storey4": 0.2}), {"temperature": 25, "warmer": {"storey2": 8}}
    soft = Simulator(building(), {"storey4": 0.2, "storey2": 0.012 / 0.985})
    np.testing.assert_allclose(warm.truth(**state).frequencies, soft.truth(temperature=25).frequencies)
    np.testing.assert_allclose(warm.truth(**state).shapes, soft.truth(temperature=25).shapes, atol=1e-12)
    np.testing.assert_allclose(warm.record(5, **state).samples, soft.record(5, temperature=25).samples, atol=1e-10)


def test_a_turned_gauge_has_three_numbers_for_its_direction(beam, tmp_path):
    turned = beam.model_copy(update={"gauges": {"tilted": Gauge(node="n2", measures="uy", angle=30)}})
    write_rows(sensor_rows(turned), tmp_path / "sensors.txt")
    assert (tmp_path / "sensors.txt").read_text().splitlines()[1] == "tilted,3.0,0.0,0.0,-0.5 0.866025 0"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": -1}, "`noise=`"),
        ({"warmer": {"story1": 3}}, "`warmer=`.*Did you mean 'storey1'"),
        ({"warmer": {"storey1": np.nan}}, "`warmer=`"),
        ({"clock_offsets": {"flor1": 0.1}}, "Did you mean 'floor1'"),
        ({"clock_offsets": {"floor1": 60}}, "from -10 to 10"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(SpanwatchError, match=message):
        Simulator(building()).record(**options)
