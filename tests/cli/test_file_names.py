import os
import sys

import pytest
import typer.core

import spanwatch
from spanwatch.__main__ import main
from spanwatch.examples.building import building_record
from spanwatch.io.text.writer import write_csv


@pytest.fixture
def folder(tmp_path, baseline, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spanwatch.save_baseline(baseline, "baseline")
    write_csv(building_record(seed=1), "run1.csv")
    write_csv(building_record({3: 0.3}, seed=2), "run[1].csv")
    return tmp_path


@pytest.mark.parametrize(
    ("argument", "files"),
    [("run[1].csv", ["run[1].csv"]), ("run[?]*", ["run[1].csv"]), ("*.csv", ["run1.csv", "run[1].csv"])],
)
def test_stars_are_patterns_and_brackets_are_not(folder, run, argument, files):
    assert [line["file"] for line in run("assess", "baseline", argument, "--json").lines] == files


def test_typer_is_kept_from_expanding_names_on_windows(monkeypatch):
    asked = {}
    monkeypatch.setattr(typer.core.TyperGroup, "main", lambda self, *given, **options: asked.update(options))
    for name in ("gc.set_threshold", "atexit.register", "signal.signal"):
        monkeypatch.setattr(name, lambda *given: None)
    main()
    assert asked["windows_expand_args"] is False


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", [os.fsdecode(b"br\xfccke.csv"), "a\nb.csv: HEALTHY\nc.csv"])
def test_any_name_is_read_and_printed_on_one_line(folder, run, name):
    (folder / "run[1].csv").rename(name)
    result = run("assess", "baseline", name, "--report", "page.html")
    assert (result.exit_code, result.stdout.splitlines()[0].endswith(".csv: DAMAGED")) == (3, True)
    assert run("assess", "baseline", name, "--json").lines[0]["file"] == name
