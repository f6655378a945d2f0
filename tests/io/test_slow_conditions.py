"""From a column that is filled now and then to a condition of the baseline."""

import numpy as np
import polars as pl
import pytest

from spanwatch import ConditionsTable, SpanwatchError


@pytest.mark.parametrize("every", [100, 1])
def test_slow_channels_serve_as_conditions(run, undamaged_records, tmp_path, every):
    def written(name, record, air):
        frame = pl.DataFrame(record.samples, schema=record.names, orient="row").with_columns(time=record.times)
        frame.with_columns(temp=np.where(np.arange(len(frame)) % every, np.nan, air)).write_csv(tmp_path / name)
        return tmp_path / name

    files = [written(f"{air}.csv", record, air) for air, record in enumerate(undamaged_records[1:], start=10)]
    learn = (
        "baseline",
        *files,
        "-o",
        tmp_path / "b",
        "--channels",
        ",".join(undamaged_records[0].names),
        "--slow-conditions",
    )
    refused = run(*learn, "wind")
    assert (refused.exit_code, "among its slow channels" in refused.stderr) == (2, True)
    assert run(*learn, "Temp").exit_code == 0
    new = [written(f"new{air}.csv", undamaged_records[0], air) for air in (15, 60)]
    mild, hot = run("assess", tmp_path / "b", *new, "--json").lines
    assert (mild["verdict"], hot["verdict"]) == ("healthy", "inconclusive")
    assert "is 60, and the baseline covers 10 to 20" in hot["reason"]


def test_a_record_never_gets_the_conditions_of_another_folder():
    table = ConditionsTable(
        pl.DataFrame({"file": ["2025/a.csv", "2025/b.csv", "2026/b.csv", "c"], "air": [1, 2, 3, 4]})
    )
    found = [table.of(path)["air"] for path in ("a.csv", "site/2025/a.csv", "2026/b.csv", "2026/c.csv")]
    assert found == [1, 1, 3, 4]
    for path, message in (("2026/a.csv", "only in other folders"), ("b.csv", "several lines")):
        with pytest.raises(SpanwatchError, match=message):
            table.of(path)
