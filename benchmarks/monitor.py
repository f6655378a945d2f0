"""One more record, with none stored and with 50,000."""

import sqlite3
import tempfile
import tracemalloc
from contextlib import ExitStack, closing
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from timing import best_seconds

import spanwatch
from spanwatch.examples.building import building_record

STORED, FLOORS = 50_000, 19
COPY_BACK_IN_TIME = """
    WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
    INSERT INTO records (file, signature, size, digest, time, ended, arrived, baseline, line, state, state_on_arrival)
    SELECT 'old' || n, signature, size, n, time - 600 * n, ended, arrived, baseline, line, state, state_on_arrival
    FROM copies, records
"""


def samples(seed):
    return building_record(floors=FLOORS, seconds=300, seed=seed).samples


def one_more(folder, monitor, names, record):
    """Find a new file, assess and store it, and write the page."""
    record[0, 0] *= 1.001  # The same samples would not be judged again.
    np.save(folder / "in" / f"{next(names)}.npy", record)
    monitor.once()


def started(folder, baseline, stored, stack):
    (folder / "in").mkdir(parents=True)
    spanwatch.save_baseline(baseline, folder / "baseline")
    (folder / "site.toml").write_text(
        'name = "x"\nbaseline = "baseline"\ninbox = "in"\npattern = "*"\nsettle_seconds = 0'
    )
    site = spanwatch.read_site(folder / "site.toml")
    step = partial(
        one_more,
        folder,
        stack.enter_context(spanwatch.monitoring(site, on_notice=lambda notice: None)),
        count(),
        samples(99),
    )
    step()
    if stored:
        with closing(sqlite3.connect(site.store)) as connection, connection:
            connection.execute(COPY_BACK_IN_TIME, [stored - 1])
    return step


def peak_megabytes(step):
    tracemalloc.start()
    step()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6


def main():
    learned = spanwatch.learn_baseline(spanwatch.Record(samples(seed), 100) for seed in range(10))
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as running:
        steps = [started(Path(temporary).resolve() / str(stored), learned, stored, running) for stored in (0, STORED)]
        first, later = best_seconds(*steps, rounds=3)
        page = (Path(temporary) / str(STORED) / "status.html").stat().st_size / 1e6
        print(
            f"Records of 30,000 × {FLOORS}. With few stored {first * 1e3:.0f} ms, with {STORED:,} {later * 1e3:.0f} ms"
        )
        print(
            f"Ratio {later / first:.2f}; page {page:.1f} MB; peak MB of a step:",
            *(f"{peak_megabytes(s):.0f}" for s in steps),
        )
