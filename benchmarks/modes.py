"""Automatic modal identification, beside peers that only list poles. It needs `pip install --no-deps koma-python`."""

import logging
from contextlib import redirect_stderr
from functools import partial
from io import StringIO

import numpy as np
from koma.oma import covssi
from pyoma2.functions import ssi
from timing import best_costs, best_seconds, command, row

import spanwatch
from spanwatch.examples.road_bridge import road_bridge

ROWS, HIGHEST_ORDER = 25, 80


def koma(record):
    covssi(record.samples, record.rate, ROWS, range(2, HIGHEST_ORDER + 1, 2), showinfo=False)


def pyoma(record, uncertainties):
    with redirect_stderr(StringIO()):
        hankel, errors = ssi.build_hank(record.samples.T, record.samples.T, ROWS, "cov", uncertainties)
        observed, states, outputs, _ = ssi.SSI_fast(hankel, ROWS, HIGHEST_ORDER, step=2)
        ssi.SSI_poles(
            observed, states, outputs, HIGHEST_ORDER, 1 / record.rate, 2, calc_unc=uncertainties, H=hankel, T=errors
        )


def main():
    logging.getLogger("pyoma2").setLevel(logging.ERROR)
    for bridge in (road_bridge([38], sensors=7), road_bridge([30, 38, 38, 30], sensors=8)):
        record = spanwatch.Simulator(bridge).record(600, load="traffic", seed=1)
        rivals = {"KOMA": partial(koma, record), "pyOMA2": partial(pyoma, record, False)}
        ours, *theirs = best_seconds(partial(spanwatch.identify_modes, record), *rivals.values(), rounds=4)
        if len(record.names) < 20:  # It is slow enough with few.
            rivals["pyOMA2 with uncertainties"] = partial(pyoma, record, True)
            theirs += best_seconds(rivals["pyOMA2 with uncertainties"], rounds=1)
        job = f"{record.length:,} × {len(record.names)} at {record.rate:g} Hz"
        for name, seconds in zip(rivals, theirs, strict=True):
            row(f"identify_modes, {job}", ours, None, name, seconds)
        np.save("record.npy", record.samples)
        row(f"modes, {job}", *best_costs(command("modes", "record.npy", "--rate", record.rate))[0])

    bridge = spanwatch.Simulator(road_bridge())
    record, *undamaged = (bridge.record(600, load="traffic", seed=seed) for seed in range(31))
    baseline = spanwatch.learn_baseline(undamaged)
    jobs = partial(spanwatch.assess, baseline, record), partial(spanwatch.identify_modes, record)
    assessing, identifying = best_seconds(*jobs, rounds=10)
    row("assess, 60,000 × 14 under traffic", assessing, None, "identify_modes", identifying)
