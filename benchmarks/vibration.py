"""`baseline` and `assess` in Python and as whole processes. Run: python benchmarks/vibration.py"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import best_seconds

import spanwatch
from spanwatch.examples.building import building_record
from spanwatch.io.text_record import write_csv

LOAD_ONLY = {
    ".csv": "import sys, polars; polars.read_csv(sys.argv[1]).std()",
    ".npy": "import sys, numpy; numpy.load(sys.argv[1]).std(axis=0)",
}


def python(*arguments):
    status = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=False).returncode
    assert status in (0, 3), arguments


def write_records(folder, suffix, floors, seconds, count):
    for seed in range(count):
        record, path = building_record(floors=floors, seconds=seconds, seed=seed), folder / f"{floors}_{seed}{suffix}"
        if suffix == ".npy":
            np.save(path, np.ascontiguousarray(record.samples, dtype=np.float32))
        else:
            write_csv(record, path)
        yield path


def measure(folder, suffix, floors, seconds, count):
    *sound, new = write_records(folder, suffix, floors, seconds, count + 1)
    records, record = [spanwatch.read(path, 100) for path in sound], spanwatch.read(new, 100)
    baseline, saved = spanwatch.learn_baseline(records), folder / "baseline"
    times = best_seconds(
        partial(python, "-m", "spanwatch", "baseline", *sound, "--rate", 100, "-o", saved),
        partial(python, "-m", "spanwatch", "assess", saved, new),
        partial(python, "-c", LOAD_ONLY[suffix], new),
        lambda: spanwatch.learn_baseline(records).summary(),
        partial(spanwatch.assess, baseline, record),
        rounds=3,
    )
    print(f"\n{count} baseline records of {len(record.samples)} × {floors} ({suffix})")
    print(f"  command: baseline {times[0]:.2f} s, assess {times[1]:.2f} s ({times[1] / times[2]:.1f} times loading it)")
    print(f"  Python:  baseline {times[3]:.2f} s, assess {times[4] * 1e3:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        measure(Path(temporary), ".csv", floors=19, seconds=50, count=20)
        measure(Path(temporary), ".npy", floors=32, seconds=7200, count=3)
