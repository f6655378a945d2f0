"""A long file, read a block at a time, gives what it gives when it is read whole."""

from datetime import datetime

import h5py
import numpy as np
import polars as pl
import pytest
from nptdms import ChannelObject, TdmsWriter

import spanwatch
from spanwatch.io.long_file import LongFile

ROWS, NAMES, RATE = 270_000, [f"a{n}" for n in range(16)], 200
SAMPLES = np.random.default_rng(0).normal(size=(ROWS, 16)).round(3).astype(np.float32)
TIMES = np.arange(ROWS) / RATE + 60 * (np.arange(ROWS) >= 100_000)  # A minute is lost.


def table(times=TIMES):
    return pl.DataFrame(SAMPLES, schema=NAMES).insert_column(0, pl.Series("time", times))


def write_npy(path):
    with path.open("wb") as file:
        np.save(file, np.asfortranarray(SAMPLES))


def write_parquet(path):
    table(np.datetime64("2026-03-01") + (TIMES * 1e3).round().astype("timedelta64[ms]")).write_parquet(path)


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["run/acc"], file["run/time"] = SAMPLES.T, TIMES


def write_tdms(path):
    timing = {"wf_increment": 1 / RATE, "wf_start_time": datetime(2026, 3, 1)}
    with TdmsWriter(path) as file:
        for part in np.array_split(SAMPLES, 7):
            channels = [
                ChannelObject("g", name, values.copy(), timing) for name, values in zip(NAMES, part.T, strict=True)
            ]
            file.write_segment(
                [*channels, ChannelObject("g", "temp", part[::200, 0].copy(), timing | {"wf_increment": 1.0})]
            )


def write_csv(path):
    text = table().write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    path.write_bytes(f"Brücke Süd\r\n\r\n{text}1410,0;0,1".encode("cp1252"))


@pytest.mark.parametrize("write", [write_npy, write_parquet, write_hdf5, write_tdms, write_csv])
def test_blocks_are_those_of_the_whole(write, tmp_path):
    write(path := tmp_path / "long")
    file = spanwatch.RecordFile(path, assumed_rate=RATE)
    long, whole = file.open(), file.read()
    assert isinstance(long, LongFile)
    assert (long.length, long.rate, long.names, long.start) == (ROWS, whole.rate, whole.names, whole.start)
    for start, stop in ((0, 5000), (90_000, 130_000), (200_000, ROWS)):
        ours, theirs = long.rows(start, stop), whole.rows(start, stop)
        np.testing.assert_array_equal(ours.samples, theirs.samples)
        assert (ours.offset, ours.breaks, ours.start) == (pytest.approx(theirs.offset), theirs.breaks, theirs.start)
        assert ours.conditions == pytest.approx(theirs.conditions, abs=0.1)
    found = spanwatch.inspect(long)
    assert (found.samples, [gap.row for gap in found.gaps]) == (ROWS, list(whole.breaks))
    spreads = [channel.standard_deviation for channel in found.channels]
    np.testing.assert_allclose(spreads, SAMPLES.std(axis=0, dtype=float), rtol=1e-6)


def test_a_bad_cell_is_named_by_its_line_in_the_file(tmp_path):
    lines = table().write_csv().split("\n")
    lines[200_000] = lines[200_000].rpartition(",")[0] + ",OVF"
    (path := tmp_path / "long.csv").write_text("\n".join(lines))
    with pytest.raises(spanwatch.SpanwatchError, match="line 200001, column 17: 'OVF'"):
        spanwatch.RecordFile(path).open().rows(150_000, 250_000)


def test_a_file_that_stands_newest_first_is_read_whole(tmp_path):
    table().reverse().write_parquet(path := tmp_path / "long.parquet")
    np.testing.assert_array_equal(spanwatch.RecordFile(path).open().rows(0, 100).samples, SAMPLES[:100])


@pytest.mark.parametrize("lost_bytes", [0, 3_000_000])
def test_a_tdms_channel_that_stops_early_cuts_no_other(tmp_path, lost_bytes):
    with TdmsWriter(path := tmp_path / "long") as file:
        for number, part in enumerate([SAMPLES, *np.split(SAMPLES, 2)]):
            columns = list(zip(NAMES, part.T.copy(), strict=True))[number > 0 :]
            file.write_segment([ChannelObject("g", *column, {"wf_increment": 1 / RATE}) for column in columns])
    path.write_bytes(path.read_bytes()[: -lost_bytes or None])
    long, whole = spanwatch.RecordFile(path).open(), spanwatch.read(path)
    assert long.length == whole.length == (1.5 if lost_bytes else 2) * ROWS
    np.testing.assert_array_equal(long.rows(-5000).samples, whole.samples[-5000:])
    assert np.isnan(whole.samples[-1]).tolist() == [True] + [False] * 15


def test_an_unnamed_column_keeps_its_place_while_empty_and_empty_rows_may_end_the_file(tmp_path):
    frame = table().with_columns(a2=pl.when(pl.col("time") < 500).then("a2"))
    (path := tmp_path / "long.csv").write_text(frame.write_csv(include_header=False) + ("," * 16 + "\n") * 200_000)
    last = spanwatch.RecordFile(path).open().rows(-5000)
    np.testing.assert_allclose(last.samples, np.where(np.arange(16) == 2, np.nan, SAMPLES[-5000:]), atol=1e-6)


def test_time_that_a_counter_shows_to_be_lost_counts_in_later_blocks(tmp_path):
    table(np.round(TIMES * RATE)).rename({"time": "sample"}).write_parquet(path := tmp_path / "long.parquet")
    baseline = spanwatch.learn_baseline(spanwatch.Record(SAMPLES[:20_000], RATE, NAMES))
    found = spanwatch.assess(baseline, spanwatch.RecordFile(path, RATE).open())
    assert found.stretches[-1].end == pytest.approx(ROWS / RATE + 60)
