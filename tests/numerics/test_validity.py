"""Filled, repeated and joined samples are found exactly, and real ones are left alone."""

import numpy as np
import pytest

from spanwatch import Simulator
from spanwatch.examples.building import building_record
from spanwatch.examples.cable_stayed import cable_stayed_bridge
from spanwatch.numerics.validity.dropouts import mark_dropouts
from spanwatch.numerics.validity.jumps import jumps
from spanwatch.numerics.validity.repeats import mark_repeats

STORED = {
    "float64": lambda values: values,
    "float32 with gravity": lambda values: (values + 9.81).astype(np.float32),
    "counts": lambda values: (values * 200).round(),
    "five decimals": lambda values: values.round(5),
}


@pytest.fixture(scope="module")
def samples():
    values = building_record(seed=3).samples
    return values / values.std()


@pytest.mark.parametrize("stored", STORED.values(), ids=STORED)
@pytest.mark.parametrize("length", [30, 2000])
@pytest.mark.parametrize("slope", [0, 1])
def test_a_filled_gap_is_marked_and_nothing_else(samples, stored, length, slope):
    filled = samples.copy()
    filled[1000 : 1000 + length, 2] = np.linspace(0.3, 0.3 + slope, length)
    rows, channels = np.nonzero(np.isnan(mark_dropouts(stored(filled))))
    assert set(channels) == {2}
    assert (rows[0], rows[-1]) == pytest.approx((1000, 999 + length), abs=1)


@pytest.mark.parametrize("stored", STORED.values(), ids=STORED)
@pytest.mark.parametrize("period", [128, 1000])
def test_a_loop_is_marked_from_its_first_repeat(samples, stored, period):
    looped = samples.copy()
    looped[2000:5000, 4] = np.resize(samples[2000 - period : 2000, 4], 3000)
    rows, channels = np.nonzero(np.isnan(mark_repeats(stored(looped))))
    assert (set(channels), len(rows), rows[0]) == ({4}, pytest.approx(3000, abs=1), pytest.approx(2000, abs=1))


@pytest.mark.parametrize("counts", [0.3, 1, 3, 10, 1000])
def test_quantised_vibration_is_left_alone(counts):
    values = (building_record(seconds=600).samples * counts / building_record().samples.std()).round()
    assert mark_repeats(values) is values
    assert mark_dropouts(values) is values


def test_joins_are_found_at_their_rows_and_a_whole_record_has_none():
    deck = Simulator(cable_stayed_bridge(), case="midspan")
    assert not len(jumps(deck.record(200).samples, np.arange(19)))
    found = jumps(np.vstack([deck.record(20, seed=seed).samples for seed in range(4)]), np.arange(19))
    assert set((found + 5) // 2000) == {1, 2, 3}
    assert ((found + 5) % 2000 < 10).all()
