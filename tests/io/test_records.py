import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanwatch import Record, SpanwatchError, read

VALUES = np.random.default_rng(0).normal(size=(40, 2)).round(4)
CLEAN = "time,deck,pier\n" + "".join(f"{row / 50},{a},{b}\n" for row, (a, b) in enumerate(VALUES))
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (path := tmp_path / "record.csv").write_bytes(text.encode(encoding))
        return path

    return save


def lines(*parts):
    return "\n".join(parts) + "\n"


def timed(stamps, name="time"):
    return lines(f"{name},deck,pier", *(f"{stamp},{a},{b}" for stamp, (a, b) in zip(stamps, VALUES, strict=True)))


SAME_RECORD = {
    "clean": CLEAN,
    "no final line end": CLEAN.rstrip(),
    "title": "Bridge 7, north span\n\n" + CLEAN,
    "padded title": "Bridge 7,,\n,,\n" + CLEAN,
    "comments": lines("# logger 3", "# " + HEADER, *ROWS[:9], "# restarted", *ROWS[9:]),
    "footer": CLEAN + "\nEnd of data\n",
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "trailing separators": lines(HEADER, *(row + "," for row in ROWS)),
    "quoted": lines(*(",".join(f'"{cell}"' for cell in row.split(",")) for row in [HEADER, *ROWS])),
    "spaces around": CLEAN.replace(",", " , "),
    "aligned": lines(*("".join(cell.rjust(12) for cell in row.split(",")) for row in [HEADER, *ROWS])),
    "unicode minus": CLEAN.replace("-", "−"),
    "row of units": lines(HEADER, "s,m/s²,g", *ROWS),
    "index column": lines("," + HEADER, *(f"{number},{row}" for number, row in enumerate(ROWS))),
    "text column": lines(HEADER + ",state", *(row + ",OK" for row in ROWS)),
    "milliseconds": timed(range(0, 800, 20), "time [ms]"),
    "epoch": timed(1.7e9 + np.arange(40) / 50),
    "clock over midnight": timed(np.datetime64("2026-03-01T23:59:59.700") + 20 * np.arange(40)),
    "rate in the header": lines("Sampling rate: 50 Hz", "deck,pier", *(row.split(",", 1)[1] for row in ROWS)),
}


@pytest.mark.parametrize("text", SAME_RECORD.values(), ids=SAME_RECORD)
def test_a_table_as_people_save_it_reads_the_same(saved, text):
    record = read(saved(text))
    assert (record.names, record.breaks) == (("deck", "pier"), ())
    assert record.rate == pytest.approx(50, rel=1e-6)
    np.testing.assert_array_equal(record.samples, VALUES)


@given(
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", "."), (" ", ","), ("|", ".")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.integers(1, 5),
    st.booleans(),
)
def test_random_dialects_read_back(tmp_path_factory, dialect, line_end, encoding, channels, named):
    separator, decimal = dialect
    values = np.random.default_rng(channels).normal(size=(30, channels))
    names = [f"Träger{column}" for column in range(channels)]
    rows = [names] * named + [[repr(value).replace(".", decimal) for value in row] for row in values.tolist()]
    path = tmp_path_factory.mktemp("dialect") / "record.txt"
    path.write_bytes(line_end.join(map(separator.join, rows)).encode(encoding))
    record = read(path, rate=10)
    np.testing.assert_array_equal(record.samples, values)
    assert record.names[0] == ("Träger0" if named else "ch1")


def test_units_and_chosen_channels(saved):
    record = read(saved(lines("t (s),deck [m/s²],pier (g)", *ROWS)), channels=[" PIER", "deck"])
    assert (record.names, record.units) == (("pier", "deck"), ("g", "m/s²"))
    np.testing.assert_array_equal(record.samples, VALUES[:, ::-1])


def test_numbered_columns_are_names_and_not_a_sample(saved):
    record = read(saved(pd.DataFrame(VALUES).to_csv(index=False)), rate=50)
    assert (record.names, len(record.samples)) == (("0", "1"), 40)


@pytest.mark.parametrize("mark", ["", "NaN", "NA", "#N/A", "#DIV/0!"])
def test_missing_marks_are_gaps(saved, mark):
    record = read(saved(lines(HEADER, *ROWS[:5], f"0.1,{mark},1.5", *ROWS[6:])))
    assert np.argwhere(np.isnan(record.samples)).tolist() == [[5, 0]]


def test_a_spreadsheet_error_in_the_first_cell_is_no_comment(saved):
    record = read(saved(lines(HEADER, "#DIV/0!,1.5,2.5", *ROWS[1:])))
    assert (record.names, record.rate, record.samples[0, 0]) == (("deck", "pier"), 50, 1.5)


def test_lost_rows_are_a_break_and_do_not_change_the_rate(saved):
    record = read(saved(lines(HEADER, *ROWS[:10], *ROWS[15:])))
    assert (record.rate, record.breaks, record.rows(4).breaks) == (50, (10,), (6,))


def test_a_half_written_last_row_is_dropped_and_noted(saved):
    record = read(saved(CLEAN + "0.8,0.12"))
    assert len(record.samples) == 40
    assert "Line 42 is cut short" in record.notes[0]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        ("only words\nhere\n", {}, "no table of numbers"),
        ("\x00\x01\x02" * 50, {}, "not text"),
        ("a,b\n1.5,2.5\n0.5,0.1\n", {}, "no sampling rate.*`rate=`"),
        (timed(range(0, 800, 20)), {}, "unit of time is not known"),
        (CLEAN, {"rate": 100}, "gives 50 Hz"),
        (CLEAN, {"channels": ["dekc"]}, "Did you mean 'deck'"),
        (CLEAN.replace("pier", "deck"), {}, "several channels are called deck"),
        (lines(HEADER, *ROWS[:3], "0.06,1.2.3,4", *ROWS[4:]), {}, "line 5, column 2: '1.2.3' is not a number"),
        (lines(HEADER, "0.0,oops,4", *ROWS[1:]), {}, "line 2, column 2: 'oops'"),
        (lines(HEADER, *ROWS[:3], "0.06,1,2,3", *ROWS[4:]), {}, "line 5 has 4 cells"),
        (lines(HEADER, *ROWS[:3], "0.06,1", *ROWS[4:]), {}, "line 5 has 2 cells"),
        (lines(HEADER, *ROWS[20:], *ROWS[:20]), {}, "runs backwards"),
        ("12,5\n13,7\n11,2\n", {"rate": 1}, "decimal comma"),
        ("1," * 60_000, {"rate": 1}, "characters long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_with_file_and_cause(saved, text, options, message):
    with pytest.raises(SpanwatchError, match=f"record.csv: .*{message}"):
        read(saved(text), **options)


def test_numpy_files(tmp_path):
    np.save(path := tmp_path / "record.npy", VALUES.astype(np.float32))
    record = read(path, rate=50)
    assert (record.names, record.samples.dtype, record.duration) == (("ch1", "ch2"), np.float32, 0.8)
    assert "assumed" in read(path, assumed_rate=50).notes[-1]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{"a": 1}]), "more than plain numbers"),
        (np.zeros((3, 500)), "transpose"),
        (np.zeros((5, 2, 2)), "samples × channels"),
        (np.zeros((5, 2), complex), "not real numbers"),
    ],
)
def test_other_arrays_are_refused(tmp_path, array, message):
    np.save(path := tmp_path / "record.npy", array)
    with pytest.raises(SpanwatchError, match=message):
        read(path, rate=50)


def test_a_truncated_numpy_file_is_refused(tmp_path):
    np.save(path := tmp_path / "record.npy", VALUES)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(SpanwatchError, match="cut short"):
        read(path, rate=50)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_data_frame_gives_its_names(library):
    record = Record(library.DataFrame({"deck": VALUES[:, 0], "pier": VALUES[:, 1]}), rate=50)
    assert record.names == ("deck", "pier")
    np.testing.assert_array_equal(record.samples, VALUES)
