"""Many of the paper's records, beside the same job written plainly."""

from pathlib import Path

from records import learned, paper_files
from timing import best_costs, command, python, row

PLAIN_RECORDS = 1000
_LOAD = "import sys, polars\nfor file in sys.argv[1:]: polars.read_csv(file)"


def main():
    files = paper_files(20 + PLAIN_RECORDS)
    undamaged, batch = files[:20], files[20:]
    fuzzy = learned("fuzzy", *undamaged, "--method", "fuzzy", "--order", 10, "--window", 500)
    default, plain = learned("default", *undamaged), Path(__file__).with_name("plain_fuzzy.py")
    for count in (100, PLAIN_RECORDS):
        some = batch[:count]
        (theirs,) = best_costs(python(plain, undamaged[0], *some), rounds=1)
        ours = command("assess", fuzzy, *some, "--json"), command("assess", default, *some)
        with_json = command("assess", default, *some, "--json")
        by_paper, by_default, with_modes, floor = best_costs(*ours, with_json, python("-c", _LOAD, *some), rounds=2)
        row(f"assess, {count} CSV files, --method fuzzy", *by_paper, "statsmodels and scikit-fuzzy", theirs.seconds)
        row(f"assess, {count} CSV files", *by_default, "reading them with Polars", floor.seconds)
        row("the same with --json, which adds the modes", *with_modes, "reading them with Polars", floor.seconds)
