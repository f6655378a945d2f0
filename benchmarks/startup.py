"""Commands on small inputs, where starting is most of the work."""

from functools import partial
from pathlib import Path

from records import learned, paper_files
from timing import best_costs, best_seconds, command, compare, python, row

import spanwatch

IMPORTS = python("-c", "import numpy, scipy.fft, scipy.special, numba, polars, typer")


def main():
    compare("--help", command("--help"), "importing Typer and Rich", python("-c", "import typer, rich.console"), 15)
    *undamaged, new = paper_files(21)
    baseline = learned("baseline", *undamaged)
    Path("in").mkdir()
    Path("in/new.csv").write_bytes(Path(new).read_bytes())
    Path("site.toml").write_text('name = "x"\nbaseline = "baseline"\ninbox = "in"\nsettle_seconds = 0')
    jobs = {
        "assess, one CSV of 5,000 × 19": command("assess", baseline, new),
        "assess --json, which adds the modes": command("assess", baseline, new, "--json"),
        "assess --report": command("assess", baseline, new, "--report", "page.html"),
        "inspect": command("inspect", new),
        "baseline, 20 of them": command("baseline", *undamaged, "-o", "again"),
        "monitor --once, nothing new": command("monitor", "site.toml", "--once"),
        "history": command("history", "site.toml"),
    }
    *costs, imports = best_costs(*jobs.values(), IMPORTS, rounds=7)
    for job, cost in zip(jobs, costs, strict=True):
        row(job, *cost, "importing the libraries", imports.seconds)
    for job, process in {"demo": command("demo", "-o", "demo"), "reproduce": command("reproduce")}.items():
        row(job, *best_costs(process, rounds=1)[0])

    records, site = [spanwatch.read(file) for file in [*undamaged, new]], spanwatch.load_baseline(baseline)
    calls = {
        "Python: assess": partial(spanwatch.assess, site, records[-1]),
        "Python: assess, modes=False": partial(spanwatch.assess, site, records[-1], modes=False),
        "Python: inspect": partial(spanwatch.inspect, records[-1]),
        "Python: learn_baseline, 20 records": partial(spanwatch.learn_baseline, records[:-1]),
        "Python: load_baseline": partial(spanwatch.load_baseline, baseline),
    }
    *times, reading = best_seconds(*calls.values(), partial(spanwatch.read, new))
    for job, seconds in zip(calls, times, strict=True):
        row(job, seconds, None, "reading one file", reading)
