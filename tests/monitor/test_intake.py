"""Each record once, whatever happens to its file."""

import os
import shutil
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

import spanwatch
from spanwatch.monitor import worker

DAMAGE = {3: 0.3}
# Python runs this as it starts, in the process that reads the records too.
POISON = """
import os, sys, time
def trap(event, arguments):
    if event == "open" and "poison" in str(arguments[0]) and "worker_process" in " ".join(sys.orig_argv):
        os.abort() if "aborts" in str(arguments[0]) else time.sleep(100)
sys.addaudithook(trap)
"""


def test_each_record_is_stored_once_and_a_broken_one_stops_nothing(site):
    paths = site.add_all(range(3))
    paths[1].write_bytes(paths[1].read_bytes()[:999])
    before = [(path.read_bytes(), path.stat().st_mtime_ns) for path in paths]
    assert [site.once().exit_code for _ in range(2)] == [2, 0]
    found = [line.get("verdict") or "cut short" in line["error"] for line in site.history()]
    assert found == ["healthy", True, "healthy"]
    assert [(path.read_bytes(), path.stat().st_mtime_ns) for path in paths] == before
    site.add(1)  # The logger finishes it after all.
    site.once()
    assert [line["verdict"] for line in site.history()] == ["healthy"] * 3


def test_a_renamed_or_touched_file_is_one_record_and_a_reused_name_is_another(site):
    path = site.add(0, DAMAGE)
    site.once()
    path = path.rename(path.with_name("latest.npy"))
    site.once()
    path.touch()
    site.once()
    assert [line["file"] for line in site.history()] == ["latest.npy"]
    for index in (1, 2):
        site.add(index, DAMAGE).replace(path)
        site.once()
    assert [(line["file"], line["alarm"]) for line in site.history()] == [("latest.npy", alarm) for alarm in (0, 0, 1)]


def test_a_file_that_grows_is_evidence_once(site):
    site.path.write_text(site.path.read_text().replace("*.npy", "*.csv"))
    for rows in (2000, 2300, 2600, 3000):
        np.savetxt(site.inbox / "today.csv", site.samples(0, DAMAGE)[:rows], delimiter=",")
        site.once()
    assert ([line["verdict"] for line in site.history()], site.headline) == (["damaged"], "No alarm yet")


def test_so_is_one_that_is_written_afresh_or_uploaded_again_in_parts(site):
    for name, rows in (("a", 2000), ("a", 2500), ("b", 2200), ("b", 3000), ("c", 2700), ("c", 3000)):
        np.save(site.inbox / f"{name}.npy", site.samples(0, DAMAGE)[:rows])
        site.once()
    assert [(line["file"], line["alarm"]) for line in site.history()] == [("b.npy", False)]


def test_damage_that_lasts_within_one_growing_file_raises_the_alarm(site, receiver):
    parts = [site.samples(index, DAMAGE if index >= 6 else None) for index in range(10)]
    for count, titles in ((6, []), (7, []), (10, ["damage alarm"])):
        np.save(site.inbox / f"{site.date(0):%Y-%m-%dT%H%M}.npy", np.vstack(parts[:count]))
        site.once()
        assert receiver.titles() == titles
    assert f"ch2 and ch3. It began about {site.date(0) + timedelta(minutes=3):%Y-%m-%d %H:%M}" in receiver.bodies()[0]


@pytest.mark.parametrize(("losses", "verdicts"), [(None, ["healthy"]), (DAMAGE, ["healthy", "damaged"])])
def test_a_name_that_is_written_again_and_locked_is_no_health(site, monkeypatch, losses, verdicts):
    site.add(0, name="latest")
    site.once()
    path, opened = site.add(0, losses, name="latest"), Path.open
    with monkeypatch.context() as patch:
        patch.setattr(
            Path, "open", lambda own, *given, **more: opened(own / "x" if own == path else own, *given, **more)
        )
        assert (site.once().exit_code, site.headline) == (2, "No alarm yet")
    site.once()
    assert [line["verdict"] for line in site.history()] == verdicts


def test_sound_files_sent_again_do_not_end_an_alarm(site, receiver):
    sound = [site.add(index, name=f"r{index:02}") for index in range(15)]
    for index in range(15, 19):
        site.add(index, DAMAGE, name=f"r{index}")
    site.once()
    for path in sound:
        shutil.copy(path, path.with_stem(f"{path.stem} (1)"))
    assert "r00 (1).npy repeats a record" in site.once().stderr
    assert (len(site.history()), receiver.titles(), site.headline) == (19, ["damage alarm"], "Alarm")
    assert "repeats" not in site.once().stderr


def test_one_damaged_record_under_three_names_and_in_other_bytes_raises_nothing(site, receiver):
    path = site.add(0, DAMAGE)
    shutil.copy(path, path.with_stem("copy"))
    np.save(path.with_stem("double"), np.load(path).astype(float))
    np.save(path.with_stem("by columns"), np.asfortranarray(np.load(path)))
    site.once()
    assert (len(site.history()), receiver.titles()) == (1, [])


def test_a_logger_that_repeats_itself_has_stopped(site, receiver, machine_clock):
    site.add_all(range(32, 36))
    site.once()
    machine_clock(2)
    site.add(35, date=site.date(47))
    site.once()
    assert receiver.titles() == ["data has stopped"]


def test_files_that_were_locked_are_tried_again(site, receiver, monkeypatch):
    locked, opened = site.add_all(range(3), DAMAGE), Path.open

    def refusing(path, *arguments, **options):
        if path in locked:
            raise PermissionError(13, "The file is being used by another process")
        return opened(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", refusing)
        assert [site.once().exit_code for _ in range(2)] == [2, 3]
    site.once()
    assert [line["verdict"] for line in site.history()] == ["damaged"] * 3
    assert any(title.startswith("damage alarm") for title in receiver.titles())
    assert "cannot be judged" not in site.once().stdout


def test_unread_files_are_tried_again_once_the_site_is_mended(site):
    site.add(0)
    mended = site.path.read_text()
    site.set("rate = 50")
    assert site.once().exit_code == 2
    site.path.write_text(mended)
    site.once()
    assert [line["verdict"] for line in site.history()] == ["healthy"]


def test_a_name_that_only_ever_holds_broken_files_is_a_concern(site, receiver):
    for size in (300, 200, 100):
        (site.inbox / "latest.npy").write_bytes(site.add(0, name="latest").read_bytes()[:size])
        site.once()
    assert receiver.titles() == ["records cannot be judged"]


@pytest.mark.usefixtures("real_worker")
def test_a_file_that_aborts_or_hangs_the_reader_blocks_nothing(site, receiver, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(POISON)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(worker, "_PATIENCE", 5)
    for index, name in enumerate(["poison that aborts", "poison that hangs"]):
        os.utime(site.add(index, name=name), (site.date(index).timestamp(),) * 2)
    site.add_all(range(2, 5), DAMAGE)
    assert site.once().exit_code == 2
    found = [line.get("verdict") or "crashed" in line["error"] for line in site.history()]
    assert (found, receiver.titles()) == ([True] * 2 + ["damaged"] * 3, ["damage alarm"])


def test_a_workbook_with_a_stray_cell_is_refused(site):
    with xlsxwriter.Workbook(site.inbox / "stray.npy") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", range(10))
        sheet.write("XFD1048576", 1)
    site.add(0)
    assert "reaches to row 1048576 and as far as column XFD" in site.once().stdout
    assert site.history()[0]["verdict"] == "healthy"


@pytest.mark.usefixtures("real_worker")
def test_a_growing_file_waits_though_its_times_are_old(site, monkeypatch):
    """As on Windows, where `st_ctime` is the time of creation, and the time of writing may lag."""
    site.path.write_text(site.path.read_text().replace("settle_seconds = 0", "settle_seconds = 1"))
    monkeypatch.setattr("spanwatch.monitor.inbox.Arrival.came", 1e9)
    whole, done = (path := site.add(0)).read_bytes(), threading.Event()

    def grow():
        for size in range(1000, len(whole), 100):
            with path.open("r+b") as file:
                file.truncate(size)
            os.utime(path, (1e9, 1e9))
            if done.wait(0.02):
                return

    (writer := threading.Thread(target=grow)).start()
    time.sleep(0.1)
    site.once()
    done.set(), writer.join()
    assert site.history() == []
    path.write_bytes(whole)
    site.once()
    assert [line["verdict"] for line in site.history()] == ["healthy"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_odd_names_give_one_line_each_and_are_tried_again(site):
    site.add(0, name=os.fsdecode(b"br\xfccke"))
    site.add(1, DAMAGE, name="a\nb.npy: healthy. c")
    mended = site.path.read_text()
    site.set("rate = 50")
    site.once()
    site.path.write_text(mended)
    lines = sorted(site.once().stdout.splitlines())
    assert [line.partition(". The")[0] for line in lines] == [
        "a?b.npy: healthy. c.npy: damaged",
        "br\\udcfccke.npy: healthy",
    ]
    assert len(list(spanwatch.history(spanwatch.read_site(site.path)))) == 2
