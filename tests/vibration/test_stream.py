from dataclasses import replace

import numpy as np
import pytest

from spanwatch import SpanwatchError, Stream, assess
from spanwatch.examples.building import building_record


@pytest.mark.parametrize("seed", range(3))
def test_chunks_of_any_size_give_what_whole_records_give(baseline, seed):
    records = [building_record(seed=1), building_record({3: 0.2}, seed=2), building_record(seconds=25, seed=3)]
    samples, rng, stream = (
        np.vstack([each.samples for each in records]),
        np.random.default_rng(seed),
        Stream(baseline, 60),
    )
    chunks = [samples[0], *np.split(samples[1:], np.sort(rng.integers(len(samples), size=40**seed - 1)))]
    found = [each for chunk in chunks for each in stream.push(chunk)] + stream.flush()
    assert found == [
        assess(baseline, replace(record, source=f"record {n}")) for n, record in enumerate(records, start=1)
    ]


def test_a_chunk_of_other_channels_is_refused(baseline):
    with pytest.raises(SpanwatchError, match="5 channels"):
        Stream(baseline, 60).push(np.zeros((10, 5)))


def test_the_frequencies_are_the_buildings(baseline):
    expected = np.sqrt(5e8 / 2e5) / np.pi * np.sin((2 * np.arange(1, 4) - 1) * np.pi / 26)
    assert assess(baseline, building_record(seconds=300)).frequencies[:3] == pytest.approx(expected, rel=0.015)
