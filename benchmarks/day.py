"""A day of 64 channels at 200 Hz in each format that streams, and a baseline from a month of files.

The day repeats one simulated hour, and each file is deleted once it is timed.
"""

from pathlib import Path

import h5py
import numpy as np
import polars as pl
from nptdms import ChannelObject, TdmsWriter
from records import RATE, TEN_MINUTES, saved, tower_baseline, tower_blocks
from timing import best_costs, command, compare, python, row

from spanwatch.numerics.windows import evenly
from spanwatch.vibration.baseline.learning import MOST_RECORDS

NAMES = [f"ch{number}" for number in range(1, 65)]
# The least that a program must do with each: take every channel's standard deviation, a block at a time.
_BLOCKS = f"for at in range(0, len(x), {TEN_MINUTES}): x[at : at + {TEN_MINUTES}].std(axis=0)"
FLOORS = {
    "npy": f"import numpy\nx = numpy.load('day.npy', mmap_mode='r')\n{_BLOCKS}",
    "parquet": "import polars\npolars.scan_parquet('day.parquet').std().collect(engine='streaming')",
    "hdf5": f"import h5py\nx = h5py.File('day.hdf5')['acceleration']\n{_BLOCKS}",
    "tdms": "import nptdms\nfor x in (file := nptdms.TdmsFile.open('day.tdms')).data_chunks():\n"
    " [channel[:].std() for channel in x['g'].channels()]",
    "csv": "import polars\npolars.scan_csv('day.csv').std().collect(engine='streaming')",
}


def tables(blocks):
    for number, block in enumerate(blocks):
        times = pl.Series("time", (number * TEN_MINUTES + np.arange(TEN_MINUTES)) / RATE)
        yield pl.DataFrame(block, NAMES).insert_column(0, times)


def parquet(name, blocks):
    pl.concat(table.lazy() for table in tables(blocks)).sink_parquet(name)


def csv(name, blocks):
    with Path(name).open("wb") as file:
        for number, table in enumerate(tables(blocks)):
            table.write_csv(file, include_header=not number, float_precision=6)


def hdf5(name, blocks):
    with h5py.File(name, "w") as file:
        samples = file.create_dataset("acceleration", (len(blocks) * TEN_MINUTES, 64), np.float32)
        samples.attrs["rate"] = RATE
        for number, block in enumerate(blocks):
            samples[number * TEN_MINUTES : (number + 1) * TEN_MINUTES] = block


def tdms(name, blocks):
    with TdmsWriter(name) as file:
        for minute in (minute for block in blocks for minute in np.split(block, 10)):
            columns = zip(NAMES, minute.T.copy(), strict=True)
            file.write_segment([ChannelObject("g", *column, {"wf_increment": 1 / RATE}) for column in columns])


def main():
    baseline, hour = tower_baseline(), tower_blocks(6)
    for kind, write in {"npy": saved, "parquet": parquet, "hdf5": hdf5, "tdms": tdms, "csv": csv}.items():
        write(name := f"day.{kind}", hour * 24)
        job = f"assess, 24 h × 64 channels, {kind} of {Path(name).stat().st_size / 1e9:.1f} GB"
        compare(job, command("assess", baseline, name), "its library's std", python("-c", FLOORS[kind]), rounds=1)
        Path(name).unlink()

    # Only 200 of a month's files are read, and they must differ. The others need only be named.
    month = [f"month{number}.npy" for number in range(30 * 144)]
    for number in evenly(len(month), MOST_RECORDS):
        saved(month[number], tower_blocks(1, 16, first=number))
    (cost,) = best_costs(command("baseline", *month, "--rate", RATE, "-o", "month"), rounds=1)
    row("baseline, a month of ten-minute files of 16 channels", *cost)
