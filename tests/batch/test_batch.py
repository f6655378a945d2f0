"""Many files, on threads and on a real Dask cluster of processes on this machine."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import spanwatch
from spanwatch.batch import local
from spanwatch.examples.building import building_record
from spanwatch.io.text.writer import write_csv

DASK = [sys.executable, "-m", "dask"]


@pytest.fixture
def files(undamaged_records, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, record in enumerate(undamaged_records):
        write_csv(record, f"{number}.csv")
    write_csv(building_record({3: 0.3}), "cut.csv")
    return [f"{number}.csv" for number in range(len(undamaged_records))]


@pytest.fixture
def cluster(tmp_path_factory):
    """Its address and its two workers, which run in another folder than the client."""
    with ExitStack() as stack:

        def start(*arguments):
            options = {"stderr": subprocess.PIPE, "text": True, "cwd": tmp_path_factory.mktemp("dask")}
            process = stack.enter_context(
                subprocess.Popen(
                    [*DASK, *arguments, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
                    **options,
                )
            )
            stack.callback(process.kill)
            return process

        lines = start("scheduler", "--port", "0").stderr
        address = next(found[1] for line in lines if (found := re.search(r"Scheduler at:\s+(\S+)", line)))
        workers = [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        for worker in workers:
            next(line for line in worker.stderr if "Registered to" in line)
        yield address, workers


def lines(results):
    return [str(found) if isinstance(found, Exception) else json.dumps(found.to_dict()) for found in results]


def test_files_give_what_their_records_give_and_a_bad_one_stops_nothing(files):
    baseline = spanwatch.learn_from_files(files)
    assert baseline.summary() == spanwatch.learn_baseline(map(spanwatch.read, files)).summary()
    missing, found = spanwatch.assess_files(baseline, ["gone.csv", "cut.csv"])
    assert str(missing).startswith("gone.csv: No such file")
    assert found == spanwatch.assess(baseline, spanwatch.read("cut.csv"))


@pytest.mark.long
def test_a_cluster_gives_the_same_though_a_worker_is_killed(files, cluster, run, tmp_path, monkeypatch):
    address, workers = cluster
    for name, more in (("here", []), ("there", ["--scheduler", address])):
        assert run("baseline", *files, "-o", name, *more).exit_code == 0
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()
    local, remote = (
        run("assess", "here", "cut.csv", "gone.csv", "--json", *more) for more in ([], ["--scheduler", address])
    )
    assert (remote.exit_code, remote.lines) == (2, local.lines)

    baseline, many = spanwatch.load_baseline("here"), [*files, "cut.csv"] * 4
    results = spanwatch.assess_files(baseline, many, scheduler=address)
    first = [next(results) for _ in range(3)]
    workers[0].kill()
    assert lines([*first, *results]) == lines(spanwatch.assess_files(baseline, many))

    monkeypatch.setattr("spanwatch.batch.cluster._WORKER_SECONDS", 1)
    monkeypatch.setattr("spanwatch.batch.cluster._CONNECT_SECONDS", 3)
    next(results := spanwatch.assess_files(baseline, many, scheduler=address))
    workers[1].kill()
    with pytest.raises(spanwatch.SpanwatchError, match="has no worker"):
        list(results)


def test_a_helper_process_takes_tasks_and_may_die(monkeypatch, tmp_path):
    monkeypatch.setattr(local, "CORES", 2)
    monkeypatch.setattr(local, "_HELPER_EARNS", 1e-9)
    parent, mark = os.getpid(), tmp_path / "helped"

    def task(number):
        if os.getpid() == parent:
            time.sleep(0.1 * (number > 30 and not mark.exists()))  # until the helper has started
        elif number and mark.exists():
            os._exit(1)
        elif number:
            mark.touch()
        return number, os.getpid()

    numbers, processes = zip(*local.local_map(task, range(1000)), strict=True)
    assert numbers == tuple(range(1000))
    assert len(set(processes)) == 2


def test_an_address_that_is_no_scheduler_is_refused(files, run):
    result = run("baseline", *files, "-o", "site", "--scheduler", "nonsense://")
    assert result.exit_code == 2
    assert "no Dask scheduler answers" in result.stderr


def test_a_helper_ends_with_its_killed_parent_though_it_cannot_ask_who_that_is():
    program = """
import os, time
from spanwatch.batch import local
local.CORES, local._HELPER_EARNS, parent = 2, 1e-9, os.getpid()
for process in local.local_map(lambda task: time.sleep(0.01) or os.getpid(), range(100_000)):
    if process != parent:
        print("helped", flush=True)
        os._exit(0)
"""
    # The output only ends once every process that shares it has.
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60).stdout.strip() == b"helped"


def test_the_caller_keeps_its_blas_threads_between_results_and_afterwards(files, baseline):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = (spanwatch.assess_files(baseline, files) for _ in range(2))
        for results in (first, second, first):
            next(results)
            assert threads() == {2}
        first.close()
        list(second)
        assert threads() == {2}
