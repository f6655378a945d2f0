import json
import os
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import spanwatch
from spanwatch.errors import FileError
from spanwatch.examples.building import building_record
from spanwatch.monitor import watch, worker_process
from spanwatch.monitor.worker import Worker

SECRET = "s3cr3t-token"


@cache
def _samples(seed, losses):
    return building_record(dict(losses), seconds=30, seed=seed).samples.astype(np.float32)


def unnamed(seed, losses=None):
    return _samples(seed, tuple((losses or {}).items()))


class Site:
    """Record number 0 is dated six hours ago, and each next one ten minutes later."""

    def __init__(self, folder, baseline, run):
        self.folder, self.path, self.inbox, self.run = folder, folder / "site.toml", folder / "in", run
        self.first = datetime.now(UTC).replace(second=0, microsecond=0) - timedelta(hours=6)
        self.path.write_text(
            'name = "North"\nbaseline = "baseline"\ninbox = "in"\npattern = "*.npy"\nsettle_seconds = 0\n'
        )
        self.inbox.mkdir()
        spanwatch.save_baseline(baseline, folder / "baseline")

    samples = staticmethod(unnamed)

    def set(self, line):
        self.path.write_text(f"{self.path.read_text()}{line}\n")

    def date(self, index):
        return self.first + timedelta(minutes=10 * index)

    def add(self, index, losses=None, *, date=None, name=None, dead=None):
        samples = unnamed(index, losses).copy()
        if dead:
            samples[:, dead - 1] = 0
        np.save(path := self.inbox / f"{name or f'{date or self.date(index):%Y-%m-%dT%H%M}'}.npy", samples)
        return path

    def add_all(self, indices, losses=None, *, shift=timedelta(0), dead=None):
        return [self.add(index, losses, date=self.date(index) + shift, dead=dead) for index in indices]

    def once(self):
        return self.run("monitor", self.path, "--once")

    def history(self):
        return self.run("history", self.path, "--json").lines

    @property
    def page(self):
        return (self.folder / "status.html").read_text(encoding="utf-8")

    @property
    def headline(self):
        return re.search("<h1>(.*)</h1>", self.page)[1]

    @contextmanager
    def started(self, *options, prelude=""):
        """The command in a process of its own, which first runs `prelude`."""
        program = f"{prelude}\nfrom spanwatch.__main__ import main; main()"
        command = [sys.executable, "-u", "-c", program, "monitor", self.path, *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            watchdog = threading.Timer(120, process.kill)
            watchdog.start()
            try:
                yield process
            finally:
                watchdog.cancel()
                process.kill()


class Receiver(ThreadingHTTPServer):
    """Webhooks on loopback, one for each name. Those that are `down` refuse, and those that are `held` wait."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Hook)
        self.received, self.down, self.held, self.released = [], set(), set(), threading.Event()

    def address(self, name="owner"):
        return f"json://127.0.0.1:{self.server_port}/{name}/{SECRET}"

    def use(self, *names):
        os.environ["SPANWATCH_ALERTS"] = " ".join(map(self.address, names))

    def titles(self, name="owner"):
        return [message["title"].removeprefix("North: ") for to, message in self.received if to == name]

    def bodies(self, name="owner"):
        return [message["message"] for to, message in self.received if to == name]


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        name, message = self.path.split("/")[1], json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        refused = name in self.server.down or any(word in message["title"] for word in self.server.down)
        self.server.received += [(name, message)] * (not refused)
        if name in self.server.held:
            self.server.released.wait(20)
        self.send_response(503 if refused else 200)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class WorkerInProcess(Worker):
    """The same requests and replies, without the two seconds that a process takes to start."""

    def __init__(self, site):
        self._site, self._introduction, self._requests = site, None, []

    def ready(self):
        if self._introduction is None:
            self._replies = worker_process._replies(iter(self._requests.pop, None))
            if "error" in (answer := self._answer(dict(self._site), 0)):
                raise FileError(answer["error"])
            self._introduction = answer
        return self._introduction

    def close(self):
        self._introduction = None

    def _answer(self, request, seconds):
        self._requests.append(json.loads(json.dumps(request, default=str)))
        return json.loads(json.dumps(next(self._replies)))


@pytest.fixture(autouse=True)
def worker_in_process(monkeypatch):
    """A monitor that `Site.started` runs has the real one."""
    monkeypatch.setattr(watch, "Worker", WorkerInProcess)


@pytest.fixture
def real_worker(worker_in_process, monkeypatch):
    monkeypatch.setattr(watch, "Worker", Worker)


@pytest.fixture(scope="session")
def learned():
    return spanwatch.learn_baseline(spanwatch.Record(unnamed(seed), 100) for seed in range(5000, 5030))


@pytest.fixture
def new_site(tmp_path_factory, learned, run):
    return lambda: Site(tmp_path_factory.mktemp("site"), learned, run)


@pytest.fixture
def site(new_site, monkeypatch):
    monkeypatch.setenv("SPANWATCH_ALERTS", "")
    return new_site()


@pytest.fixture
def receiver(site, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as server:
        server.use("owner")
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def machine_clock(monkeypatch):
    """Put this process's clock ahead by so many hours."""
    real = time.time
    return lambda hours: monkeypatch.setattr(time, "time", lambda: real() + 3600 * hours)


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait
