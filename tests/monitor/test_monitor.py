import json
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import groupby

import numpy as np
import pytest

import spanwatch
from spanwatch.examples.building import building_record
from spanwatch.monitor.store import Store

SECRET = "s3cr3t-token"


def unnamed(seed, losses=None):
    return building_record(losses, seconds=30, seed=seed).samples.astype(np.float32)


@pytest.fixture(scope="module")
def learned():
    return spanwatch.learn_baseline(spanwatch.Record(unnamed(seed), 100) for seed in range(5000, 5030))


class Site:
    def __init__(self, folder, run):
        self.folder, self.path, self.run = folder, folder / "site.toml", run
        self.path.write_text(
            'name = "North"\nbaseline = "baseline"\ninbox = "in"\npattern = "*.npy"\nsettle_seconds = 0\n'
        )
        (folder / "in").mkdir()

    def add(self, index, losses=None):
        """Ten minutes after the one before."""
        stamp = np.datetime64("2026-03-01T00:00") + 10 * index
        np.save(path := self.folder / "in" / f"{str(stamp).replace(':', '')}.npy", unnamed(index, losses))
        return path

    def once(self):
        return self.run("monitor", self.path, "--once")

    def history(self):
        return self.run("history", self.path, "--json").lines

    def start(self, *options):
        command = [sys.executable, "-u", "-m", "spanwatch", "monitor", self.path, *options]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


@pytest.fixture
def site(tmp_path, learned, run):
    spanwatch.save_baseline(learned, tmp_path / "baseline")
    return Site(tmp_path, run)


@pytest.fixture
def receiver(monkeypatch):
    """A webhook on loopback that keeps the titles which it accepts."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.messages += [message] * server.up
            self.send_response(200 if server.up else 503)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.messages, server.up = [], True
    server.titles = lambda: [message["title"] for message in server.messages]
    monkeypatch.setenv("SPANWATCH_ALERTS", f"json://127.0.0.1:{server.server_port}/{SECRET}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_each_record_is_stored_once_and_a_broken_one_stops_nothing(site):
    paths = [site.add(index) for index in range(3)]
    paths[1].write_bytes(paths[1].read_bytes()[:999])
    before = [(path.read_bytes(), path.stat().st_mtime_ns) for path in paths]
    assert [site.once().exit_code for _ in range(2)] == [2, 0]
    assert [line.get("verdict") or "cut short" in line["error"] for line in site.history()] == [
        "healthy",
        True,
        "healthy",
    ]
    assert [(path.read_bytes(), path.stat().st_mtime_ns) for path in paths] == before
    site.add(1)  # The logger finishes it after all.
    site.once()
    assert [line["verdict"] for line in site.history()] == ["healthy"] * 3


def test_a_renamed_or_touched_file_is_one_record_and_a_reused_name_is_another(site):
    path = site.add(0, {3: 0.3})
    site.once()
    path = path.rename(path.with_name("latest.npy"))
    site.once()
    path.touch()
    site.once()
    assert [line["file"] for line in site.history()] == ["latest.npy"]
    for index in (1, 2):
        site.add(index, {3: 0.3}).replace(path)
        site.once()
    assert [(line["file"], line["alarm"]) for line in site.history()] == [("latest.npy", alarm) for alarm in (0, 0, 1)]


def test_records_dated_in_the_future_do_not_hide_an_alarm(site):
    site.add(0).rename(site.folder / "in" / "2099-01-01.npy")
    site.once()
    for index in range(1, 5):
        site.add(index, {3: 0.3}).rename(site.folder / "in" / f"{index}.npy")
    assert "The structure has changed" in site.once().stdout


def test_unread_files_are_tried_again_once_the_site_is_mended(site):
    site.add(0)
    mended = site.path.read_text()
    site.path.write_text(mended + "rate = 50\n")
    assert site.once().exit_code == 2
    site.path.write_text(mended)
    site.once()
    assert [line["verdict"] for line in site.history()] == ["healthy"]


@pytest.mark.parametrize(
    "line", ['page = "history.sqlite"', 'channels = ["q"]', 'conditions = "absent.csv"', "patern = 1"]
)
def test_a_faulty_site_file_is_refused(site, line):
    site.path.write_text(site.path.read_text() + line)
    assert site.once().exit_code == 2


@pytest.mark.parametrize(
    "name", ["sn20110203_2026-03-01T1400", "2026-03-01_14", "20260301T140000123", "2026-03-01T1600+0200"]
)
def test_the_time_comes_from_the_name(site, name):
    site.add(0).rename(site.folder / "in" / f"{name}.npy")
    site.once()
    assert site.history()[0]["time"] == "2026-03-01T14:00:00+00:00"


def test_late_records_take_their_place_in_time(site):
    for batch in ([0, 1, 5, 6], [4, 2], [3]):
        for index in batch:
            site.add(index, {3: 0.3} if index >= 3 else None)
        site.once()
    late = site.history()
    (site.folder / "history.sqlite").unlink()
    site.once()
    assert late == site.history()
    assert [line["alarm"] for line in late] == [False] * 5 + [True] * 2


def test_an_alert_is_sent_once_per_change_and_retried_and_its_address_stays_secret(site, receiver):
    receiver.up = False
    for index in range(8):
        site.add(index, {3: 0.3} if index >= 3 else None)
    failed = site.once()
    assert (failed.exit_code, receiver.messages) == (3, [])
    receiver.up = True
    site.once(), site.once()
    assert receiver.titles() == ["North: damage alarm"]
    assert "between ch2 and ch3. It began about 2026-03-01 00:30 UTC" in receiver.messages[0]["message"]
    written = b"".join((site.folder / name).read_bytes() for name in ("status.html", "history.sqlite"))
    assert SECRET.encode() not in written + failed.output.encode()


def test_a_new_baseline_ends_the_alarm_and_keeps_the_history(site, receiver):
    for index in range(4):
        site.add(index, {3: 0.3})
    site.once()
    repaired = spanwatch.learn_baseline(spanwatch.Record(unnamed(seed, {3: 0.3}), 100) for seed in range(100, 110))
    spanwatch.save_baseline(repaired, site.folder / "baseline")
    site.add(4, {3: 0.3})
    assert site.once().exit_code == 0
    assert [line["verdict"] for line in site.history()] == ["damaged"] * 4 + ["healthy"]
    assert receiver.titles() == ["North: damage alarm", "North: no longer: damage alarm"]


def test_silence_raises_an_alert(site, receiver):
    site.add(0)
    site.once()
    site.path.write_text(site.path.read_text() + "silence_minutes = 1e-6\n")
    assert site.once().exit_code == 3
    assert receiver.titles() == ["North: data has stopped"]


def test_a_full_disk_loses_nothing(site, monkeypatch):
    for index in range(40):
        site.add(index)
    create = Store.__init__
    with monkeypatch.context() as patch:  # SQLite reports its own page limit as a full disk.
        patch.setattr(
            Store, "__init__", lambda self, db: (db.execute("PRAGMA max_page_count = 20"), create(self, db))[1]
        )
        result = site.once()
    assert (result.exit_code, "disk is full" in result.stderr) == (2, True)
    assert 0 < len(site.history()) < 40
    site.once()
    assert len({line["file"] for line in site.history()}) == len(site.history()) == 40


@pytest.mark.parametrize(
    ("script", "message"), [("CREATE TABLE theirs (a)", "another program's"), ("PRAGMA user_version = 99", "Upgrade")]
)
def test_a_foreign_or_newer_store_is_left_alone(site, script, message):
    with closing(sqlite3.connect(site.folder / "history.sqlite")) as connection:
        connection.executescript(script)
    assert message in site.once().stderr


def test_a_running_monitor_takes_new_files_once_they_settle_and_keeps_a_second_one_out(site):
    site.path.write_text(site.path.read_text().replace("settle_seconds = 0", "settle_seconds = 1"))
    site.add(0)
    with site.start() as process:
        try:
            assert "healthy" in process.stdout.readline()
            assert "another monitor" in site.once().stderr
            path = site.add(1)
            whole = path.read_bytes()
            path.write_bytes(whole[:5000])
            time.sleep(0.2)
            path.write_bytes(whole)
            assert process.stdout.readline().startswith(f"{path.name}: healthy")
        finally:
            process.kill()


def test_kills_at_random_moments_lose_no_record_and_no_alert(site, receiver):
    for index in range(300):
        site.add(index, {3: 0.3} if index % 100 in range(30, 50) else None)
    rng = np.random.default_rng(0)
    for _ in range(8):
        with site.start("--once") as process:
            for _ in range(rng.integers(10, 45)):
                process.stdout.readline()
            time.sleep(rng.uniform(0, 0.02))
            process.kill()
    assert len(site.history()) < 300
    site.once()
    assert [line["file"] for line in site.history()] == sorted(path.name for path in (site.folder / "in").iterdir())
    # A kill between sending and noting it repeats an alert, which is the safe way to fail.
    assert [title for title, _ in groupby(receiver.titles())] == [
        "North: damage alarm",
        "North: no longer: damage alarm",
    ] * 3
