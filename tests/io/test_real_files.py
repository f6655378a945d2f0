"""Files as instruments wrote them, against the truth that is kept beside them."""

import json

import numpy as np
import pytest

from spanwatch import SpanwatchError, read


def test_every_file_reads_as_expected(measured):
    for name, truth in json.loads((measured / "files" / "expected.json").read_text()).items():
        path, rate = measured / "files" / name, truth["sampling_rate_hz"]
        if rate is None:
            with pytest.raises(SpanwatchError, match="not a time history" if "psd" in name else "no sampling rate"):
                read(path)
        if "psd" in name:
            continue
        record = read(path, rate=None if rate else 1)
        assert record.rate == pytest.approx(rate or 1, rel=truth["rate_rel_tol"]), name
        if name == "cr1000x_200hz.dat":  # Its count takes in five columns of text, the first among them.
            assert record.samples.shape == (truth["samples"], truth["channels"] - 5)
            assert "Skipped as text: text_val," in str(record.notes)
        else:
            assert record.samples.shape == (truth["samples"], truth["channels"]), name
            assert record.samples[0, 0] == pytest.approx(truth["first_value"], rel=1e-9), name


def test_the_catman_exports(measured):
    records = [read(path) for path in sorted((measured / "openlab_load_test").glob("MD_*.txt"))]
    assert [(len(record.names), record.units[0]) for record in records] == [(13, "µm/m")] * 3
    assert [record.rate for record in records] == [10, 5, 5]
    assert (len(records[0].samples), records[0].samples[0, 0]) == (14739, -0.5684)
    assert all(np.nanmin(record.samples) > -1e5 and np.isnan(record.samples).any() for record in records)
