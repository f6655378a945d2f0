import re
import runpy
import sys
from pathlib import Path

from spanwatch import read_model

ROOT = Path(__file__).parents[2]


def follow(name, run, folder, monkeypatch):
    """Run a page's commands, and give what the last one printed."""
    monkeypatch.chdir(folder)
    page = (ROOT / "docs" / name).read_text(encoding="utf-8")
    for program, *arguments in map(str.split, re.findall(r"^(?:python|spanwatch) .*", page, re.MULTILINE)):
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(str(ROOT / arguments[0]), run_name="__main__")
        else:
            result = run(*arguments)
    return result.stdout


def test_the_commands_of_the_truss_example_find_its_damage(run, tmp_path, monkeypatch):
    assert re.search(r"lost in deck6 \(2\d%\), brace17 \(3\d%\)\.", follow("example.md", run, tmp_path, monkeypatch))
    assert (tmp_path / "plan.html").exists()
    assert (tmp_path / "today.html").exists()


def test_the_commands_of_the_girder_example_go_from_raw_crawls_to_the_report(run, tmp_path, monkeypatch):
    printed = follow("girder-example.md", run, tmp_path, monkeypatch)
    assert re.search(r"lost in C3 \((2[5-9]|3[0-5])%\)\.", printed)
    assert "C midspan: C3 may be damaged" in printed
    assert "Influence lines" in (tmp_path / "spring.html").read_text(encoding="utf-8")
    assert read_model(tmp_path / "calibrated.toml").springs
