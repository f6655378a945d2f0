"""A record that was saved again gets the same verdict and score."""

import gzip

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import spanwatch
from spanwatch.examples.building import building_record


def in_german(frame, path):
    text = "Brücke 7;Messung 2\n\n" + frame.to_csv(sep=";", decimal=",", lineterminator="\r\n") + "Ende\r\n"
    path.write_bytes(text.encode("cp1252"))


def with_dates(frame, path):
    stamps = pd.Timestamp("2026-03-14 23:59:50") + pd.to_timedelta(frame.index, "s").round("us")
    frame.set_axis(stamps).to_csv(path, sep="\t", date_format="%d/%m/%Y %H:%M:%S.%f", encoding="utf-16")


def partly_in_g(frame, path):
    frame = frame.iloc[:, ::-1].copy()
    frame.iloc[:, ::2] /= 9.80665
    frame.rename(columns={name: f" {name.upper()} [g]" for name in frame.columns[::2]}).to_csv(path)


SAVED = {
    "german": in_german,
    "dates": with_dates,
    "partly in g": partly_in_g,
    "gzip": lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv().encode(), 1)),
    "no time": lambda frame, path: frame.reset_index(drop=True).to_csv(path),
    "matlab": lambda frame, path: savemat(
        path, {"t": frame.index.to_numpy(), **{n: v.to_numpy() for n, v in frame.items()}}
    ),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_the_verdict_and_score_stay(baseline, tmp_path, save):
    record = building_record(seed=7)
    save(pd.DataFrame(record.samples, pd.Index(record.times, name="time"), record.names), path := tmp_path / "saved")
    before = spanwatch.assess(baseline, record)
    after = spanwatch.assess(baseline, spanwatch.read(path, assumed_rate=baseline.rate))
    assert after.verdict == before.verdict
    np.testing.assert_allclose(after.score, before.score, rtol=1e-6)
