import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from pyoma2.functions import ssi as pyoma
from scipy.signal import lfilter

import spanwatch
from spanwatch import Record, identify_modes, mac, track_modes
from spanwatch.modal.correlations import lagged_sums
from spanwatch.modal.ssi import Realisation, Subspace

RATE, HERTZ, DAMPING = 100, np.array([2.1, 5.3, 5.6, 17.0]), np.array([0.02, 0.01, 0.015, 0.01])


def string_shapes(channels, modes=4):
    return np.sin(np.pi * np.outer(np.arange(1, modes + 1), np.arange(1, channels + 1) - 0.2) / (channels + 1))


def response(forces, hertz=HERTZ, damping=DAMPING):
    """Of oscillators with exactly these poles, each with unit variance."""
    poles = np.exp(2 * np.pi * hertz * (-damping + 1j * np.sqrt(1 - damping**2)) / RATE)
    modal = np.array([lfilter([1], [1, -pole], force).imag for pole, force in zip(poles, forces, strict=True)])
    return (modal / modal.std(axis=1, keepdims=True)).T


def ambient(seed=0, channels=6, seconds=600, hertz=HERTZ, shapes=None):
    rng, shapes = np.random.default_rng(seed), string_shapes(channels) if shapes is None else shapes
    clean = response(rng.normal(size=(len(hertz), seconds * RATE)), hertz, DAMPING[: len(hertz)]) @ shapes
    return clean + 0.1 * rng.normal(size=clean.shape)


def modes_of(samples, **options):
    return identify_modes(Record(samples, RATE), **options)


def test_lagged_sums_are_the_plain_sums():
    series = np.random.default_rng(0).normal(size=(101, 3))
    expected = [series[lag:].T @ series[: 101 - lag, :2] for lag in range(7)]
    assert lagged_sums(series, series[:, :2], 7, 3, 35).sum(axis=0) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("order", [8, 12, 20])
def test_poles_agree_with_pyoma2_at_the_same_settings(order):
    samples, rows = np.pad(ambient(), ((50, 50), (0, 0))), 25  # The zeros leave both the same products to sum.
    _, states, outputs, _ = pyoma.SSI_fast(pyoma.build_hank(samples.T, samples.T, rows, "cov")[0], rows, order)
    values, vectors = np.linalg.eig(states[order])
    theirs, shapes = np.log(values[values.imag > 0]), (outputs[order] @ vectors[:, values.imag > 0]).T
    sums = lagged_sums(samples, samples, 2 * rows)
    ours = Realisation.of(Subspace.of(sums[0]), sums, np.empty((1, rows, 0, 6)), order).poles(order)
    assert ours.values[ours.values.imag.argsort()] == pytest.approx(theirs[theirs.imag.argsort()], rel=1e-6)
    assert np.diag(mac(ours.shapes[ours.values.imag.argsort()], shapes[theirs.imag.argsort()])) == pytest.approx(1)


@pytest.mark.parametrize("channels", [1, 6, 200])
def test_the_modes_and_no_others_are_found(channels):
    found = modes_of(ambient(channels=channels))
    assert found.frequencies == pytest.approx(HERTZ, rel=0.006)
    assert found.damping == pytest.approx(DAMPING, rel=0.35)
    assert np.diag(mac(found.shapes, string_shapes(channels))).min() > 0.99
    assert not len(found.tones)


@pytest.mark.long
def test_standard_deviations_are_the_scatter_between_records():
    found = [modes_of(ambient(seed, seconds=300)) for seed in range(40)]
    found = [each for each in found if len(each.frequencies) == 4]
    assert len(found) >= 36
    for value, deviation in (("frequencies", "frequency_sd"), ("damping", "damping_sd")):
        scatter = np.std([getattr(each, value) for each in found], axis=0, ddof=1)
        ratios = scatter / np.median([getattr(each, deviation) for each in found], axis=0)
        assert np.abs(np.log(ratios)).max() < np.log(1.5)


@pytest.mark.parametrize("blows", [[100], [100, 1500, 2700, 4400]])
def test_free_decays(blows):
    forces = np.zeros((4, blows[-1] + 2000))
    forces[:, blows] = 1
    clean = response(forces) @ string_shapes(6)
    found = modes_of(clean + 0.02 * np.random.default_rng(0).normal(size=clean.shape))
    assert found.frequencies == pytest.approx(HERTZ, rel=0.003)
    assert found.damping == pytest.approx(DAMPING, rel=0.2)


def test_a_tone_is_listed_apart():
    found = modes_of(ambient() + np.outer(np.sin(2 * np.pi * 12.4 * np.arange(60000) / RATE), np.linspace(1, 2, 6)))
    assert found.frequencies == pytest.approx(HERTZ, rel=0.006)
    assert found.tones == pytest.approx([12.4], rel=1e-4)


def test_noise_has_no_modes():
    for seed in range(20):
        found = modes_of(np.random.default_rng(seed).normal(size=(30000, 5)))
        assert not len(found.frequencies) + len(found.tones)


def test_gaps_a_dead_channel_offsets_and_units_change_little():
    samples = 1e-9 * (ambient() + 1e4 + np.linspace(0, 300, 60000)[:, None])
    samples[:, 2], samples[20000:23000], samples[41000:41004, 0] = 0, np.nan, np.nan
    found = modes_of(samples)
    assert found.frequencies == pytest.approx(HERTZ, rel=0.006)
    assert np.isnan(found.shapes).any(axis=0).tolist() == [False, False, True, False, False, False]
    assert found.notes[0].endswith("missing: ch3.")
    assert "cover 5%" in found.notes[1]


def test_a_band_only_selects():
    samples = ambient()
    assert modes_of(samples, band=(4, 10)).frequencies == pytest.approx(modes_of(samples).frequencies[1:3])


@pytest.mark.parametrize(
    ("samples", "band", "cause"),
    [
        (np.arange(40.0), None, "longer record"),
        (np.ones((9000, 2)), None, "constant"),
        (np.arange(9000.0), (5, 2), "in that order"),
        (np.arange(9000.0), (60, 90), "another `band=`"),
    ],
)
def test_refusals_name_the_cause(samples, band, cause):
    with pytest.raises(spanwatch.SpanwatchError, match=cause):
        modes_of(samples, band=band)


@pytest.mark.long
def test_a_long_file_takes_no_more_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("spanwatch.modal.record_sums._VALUES_IN_A_PIECE", 0)
    monkeypatch.setattr("spanwatch.modal.record_sums._SHORTEST_PIECE", 4096)
    monkeypatch.setattr("spanwatch.numerics.threads.CORES", 1)  # The peak of two threads depends on their timing.
    modes_of(ambient())  # It loads what loads on first use.
    peaks = []
    for seconds in (2100, 10500):  # Both have more pieces than the blocks that are kept.
        np.save(path := tmp_path / f"{seconds}.npy", ambient(seconds=seconds))
        tracemalloc.start()
        found = identify_modes(spanwatch.RecordFile(path, RATE), band=(1, 50))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert found.frequencies == pytest.approx(HERTZ, rel=0.004)
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize("channels", [1, 6])
def test_tracks_hold_through_a_fall_of_30_percent(channels):
    falls = [1, 1.02, 0.7, 0.71, 1]
    records = [modes_of(ambient(seed, channels, hertz=fall * HERTZ)) for seed, fall in enumerate(falls)]
    assert [each.tracks.tolist() for each in track_modes(records)] == [[1, 2, 3, 4]] * 5


def test_a_missing_mode_is_not_replaced_by_another_at_its_frequency():
    other = string_shapes(6, 5)[[0, 4, 2, 3]]
    records = [modes_of(ambient(0)), modes_of(ambient(1, shapes=other)), modes_of(ambient(2))]
    assert [each.tracks.tolist() for each in track_modes(records)] == [[1, 2, 3, 4], [1, 5, 3, 4], [1, 2, 3, 4]]


def test_tracking_matches_channels_by_name():
    first = modes_of(ambient())
    second = replace(first, names=first.names[::-1], shapes=first.shapes[:, ::-1], shape_sd=first.shape_sd[:, ::-1])
    assert list(track_modes([first, second]))[1].tracks.tolist() == [1, 2, 3, 4]


def test_palisaden_has_its_published_frequencies(measured):
    found = identify_modes(spanwatch.read(measured / "palisaden" / "first_45_minutes.npy", 100))
    assert found.frequencies[:3] == pytest.approx([1.882, 2.421, 2.689], rel=0.005)


def test_telegraph_road_keeps_its_first_mode_on_one_track(measured):
    files = sorted((measured / "telegraph_road").glob("*.npz"))
    tracked = track_modes(identify_modes(spanwatch.read(file, 200), band=(1, 10)) for file in files)
    tracks = [each.tracks[0] for each in tracked if 2.42 < each.frequencies[0] < 2.5]
    assert len(tracks) >= 0.85 * len(files)
    assert len(set(tracks)) == 1


@pytest.mark.parametrize(("state", "hertz"), [("undamaged", [5.66, 19.6, 35.0]), ("damaged", [5.20, 17.2, 31.6])])
def test_patna_has_its_three_lowest_modes(measured, state, hertz):
    found = identify_modes(spanwatch.read(measured / "patna_hammer" / f"{state}.xlsx"))
    assert np.abs(found.frequencies[:, None] / hertz - 1).min(axis=0).max() < 0.02


def test_scattered_missing_samples_are_bridged():
    samples = ambient()
    samples[np.random.default_rng(0).random(samples.shape) < 0.01] = np.nan
    assert modes_of(samples).frequencies == pytest.approx(HERTZ, rel=0.006)


def test_a_channel_that_stops_adds_no_mode_and_is_noted():
    samples = ambient()
    samples[40000:, 2] = 0
    found = modes_of(samples)
    assert found.frequencies == pytest.approx(HERTZ, rel=0.006)
    assert "stuck channels cover 33%" in found.notes[0]


def test_clipping_and_a_machine_that_starts_and_stops_are_noted():
    samples, seconds = ambient(), np.arange(60000) / RATE
    samples[:, 1] = samples[:, 1].clip(-1, 1)
    samples[:, 2:] += (np.sin(2 * np.pi * 12.4 * seconds) * (seconds % 60 < 20))[:, None]
    clipping, machinery = modes_of(samples).notes
    assert clipping.endswith("clipped: ch2.")
    assert "12.4 Hz" in machinery


@pytest.mark.parametrize("damping", [0.02, 0.05, 0.1])
def test_a_clean_decay_on_one_channel(damping):
    found = modes_of(response([np.arange(2000) == 0], np.array([3.0]), np.array([damping])))
    assert found.frequencies == pytest.approx([3], rel=0.005)
    assert found.damping == pytest.approx([damping], rel=0.1)
