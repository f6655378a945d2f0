"""The truth is a finite-difference model of a tensioned beam, which shares no formula with the estimate."""

import numpy as np
import polars as pl
import pytest
import scipy.linalg

import spanwatch
from spanwatch import SpanwatchError, cable_force

RATE = 50


def beam_modes(force, stiffness, length, mass, clamped, count=16, points=1500):
    """The frequencies, and the shapes at a twentieth of the length."""
    step = length / (points + 1)
    bending, tension = stiffness / step**4, force / step**2
    bands = np.repeat([[6 * bending + 2 * tension], [-4 * bending - tension], [bending]], points, axis=1)
    bands[0, [0, -1]] += bending if clamped else -bending  # The point beyond an end mirrors the one inside it.
    values = scipy.linalg.eigvals_banded(bands / mass, lower=True, select="i", select_range=(0, count - 1))
    return np.sqrt(values) / (2 * np.pi), np.sin(np.arange(1, count + 1) * np.pi / 20)


def response(frequencies, shapes, damping, rng, seconds=600):
    """Accelerations under white noise, samples × channels."""
    hertz = np.fft.rfftfreq(2 * seconds * RATE, 1 / RATE)[:, None]
    gains = hertz**2 / (frequencies**2 - hertz**2 + 2j * damping * frequencies * hertz) * (frequencies < 0.45 * RATE)
    loads = np.fft.rfft(rng.standard_normal((2 * seconds * RATE, len(frequencies))), axis=0)
    return np.fft.irfft((gains * loads) @ shapes, axis=0)[: seconds * RATE]


def bridge_record(cables, rng):
    """A sensor on each cable and one on the deck. All feel the deck's modes, and a little of every cable."""
    count = len(cables) + 1
    samples = response(rng.uniform(0.4, 6, 4), 0.5 * rng.uniform(-1, 1, (4, count)), 0.01, rng)
    for channel, cable in enumerate(cables):
        frequencies, at_sensor = beam_modes(*cable)
        samples += response(frequencies, np.outer(at_sensor, np.where(np.arange(count) == channel, 1, 0.1)), 0.003, rng)
    samples += 0.05 * samples.std(axis=0) * rng.standard_normal(samples.shape)
    names = [*(f"C{number}" for number in range(len(cables))), "deck"]
    table = {"name": names, "x": range(count), "y": 0, "z": 0, "direction": "z"}
    table |= {"length": [*(cable[2] for cable in cables), None], "mass": [*(cable[3] for cable in cables), None]}
    return spanwatch.Record(samples, RATE, names), pl.DataFrame(table)


@pytest.mark.parametrize("length", [20, 60, 200])
@pytest.mark.parametrize("clamped", [False, True])
def test_either_end_is_recovered_and_covered(length, clamped):
    found = cable_force(beam_modes(3e6, 4e5, length, 60, clamped, count=10)[0], length, 60)
    assert found.harmonics == tuple(range(1, 11))
    assert (found.force_clamped if clamped else found.force_pinned) == pytest.approx(3e6, rel=0.004)
    assert 0.5 < abs(found.force - 3e6) / found.force_sd < 1.1
    assert abs(found.bending_stiffness - 4e5) < 2 * found.bending_stiffness_sd


@pytest.mark.parametrize("numbers", [(1, 2, 3), (3, 4, 5, 6), (2, 3, 5, 8, 9), (1, 3, 5, 7, 9), tuple(range(7, 15))])
def test_missing_harmonics(numbers):
    frequencies = beam_modes(3e6, 2e5, 100, 60, False)[0][np.array(numbers) - 1]
    assert cable_force(frequencies[::-1], 100, 60).harmonics == numbers


@pytest.mark.parametrize("sag", [1.01, 1.08, 1.25, 1.6])
def test_sag_and_deck_modes_do_not_move_the_force(sag):
    frequencies = beam_modes(3e6, 2e5, 100, 60, False, count=7)[0]
    frequencies[0] *= sag
    assert cable_force([*frequencies, 0.41, 2.9, 5.05], 100, 60).force_pinned == pytest.approx(3e6, rel=0.003)


@pytest.mark.parametrize(
    ("frequencies", "reason"),
    [
        ([], "3 harmonics are needed"),
        ([1, 2], "3 harmonics are needed"),
        ([1, 4, 9, 16], "too few"),
        ([*np.arange(1, 8), *(1.17 * np.arange(1, 8))], "ambiguous"),
        ([*(0.54 * np.arange(2, 17)), *(2.93 * np.arange(1, 7))], "ambiguous"),
        ([1, 2, np.nan], "positive numbers"),
        ("many", "as numbers"),
    ],
)
def test_refusals(frequencies, reason):
    with pytest.raises(SpanwatchError, match=reason):
        cable_force(frequencies, 100, 60)


def test_a_length_must_be_positive():
    with pytest.raises(SpanwatchError, match="`length=` is 0"):
        cable_force([1, 2, 3], 0, 60)


def test_frequencies_at_random_seldom_give_a_force():
    rng, given = np.random.default_rng(0), 0
    for _ in range(60):
        try:
            given += bool(cable_force(rng.uniform(0.5, 15, rng.integers(3, 16)), 100, 60))
        except SpanwatchError:
            continue
    assert given <= 1


def test_forces_from_a_record_of_two_cables_and_the_deck():
    cables = [(3e6, 4e5, 80, 60, True), (2.2e6, 2e5, 95, 45, False)]
    record, table = bridge_record(cables, np.random.default_rng(1))
    modes = spanwatch.identify_modes(record)
    found = spanwatch.cable_forces(modes, table)
    assert [cable.sensor for cable in found] == ["C0", "C1"]
    for cable, (force, *_) in zip(found, cables, strict=True):
        assert abs(cable.force - force) < 2 * cable.force_sd < 0.04 * force
    # The deck shows every harmonic faintly, but none is its own.
    mistaken = spanwatch.cable_forces(modes, table.with_columns(pl.col("length", "mass").fill_null(50)))[-1]
    assert mistaken.force is None
    assert mistaken.reason


def study(bridges=100, seed=777):
    """Print the figures in docs/modes.md."""
    rng, errors, alone = np.random.default_rng(seed), [], []
    for _ in range(bridges):
        cables = []
        for _ in range(2):
            length, mass = np.exp(rng.uniform(np.log(30), np.log(250))), rng.uniform(25, 100)
            cables.append(
                (mass * rng.uniform(170, 280) ** 2, mass**2 * rng.uniform(40, 200), length, mass, rng.integers(2))
            )
        record, table = bridge_record(cables, rng)
        forces = spanwatch.cable_forces(spanwatch.identify_modes(record), table)
        for found, (force, *_, clamped) in zip(forces, cables, strict=True):
            if found.force:
                with_known_ends = found.force_clamped if clamped else found.force_pinned
                errors.append(
                    [found.force / force - 1, with_known_ends / force - 1, (found.force - force) / found.force_sd]
                )
        (found,) = spanwatch.cable_forces(spanwatch.identify_modes(record.select(["C0"])), table)
        alone += [abs(found.force - cables[0][0]) < 2 * found.force_sd] if found.force else []
    errors = np.abs(errors)
    print(
        f"{len(errors)} forces. Errors (midway, ends known, in sd): median {np.median(errors, 0)}, most {errors.max(0)}"
    )
    print(f"Within 1 sd: {np.mean(errors[:, 2] < 1):.0%}. From one channel: {len(alone)}, {sum(alone)} within 2 sd.")


if __name__ == "__main__":
    study()
