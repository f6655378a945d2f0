"""Vibration with a model beside vibration without, on a road bridge and on the bridge of 756 members."""

from functools import partial

from bridges import cable_stayed
from timing import best_costs, best_seconds, command, row

import spanwatch
from spanwatch.examples.road_bridge import road_bridge
from spanwatch.io.text.writer import write_csv

RECORDS = 20


def compare(label, structure, damage, **recording):
    spanwatch.write_model(structure, "model.toml")
    undamaged, damaged = spanwatch.Simulator(structure), spanwatch.Simulator(structure, damage)
    files = [f"sound{seed}.csv" for seed in range(RECORDS)]
    for seed, file in enumerate([*files, "sound.csv", "damaged.csv"]):
        write_csv((damaged if file == "damaged.csv" else undamaged).record(600, seed=seed, **recording), file)
    learning = partial(command, "baseline", *files, "-o")
    ours, plain = best_costs(learning("with", "--model", "model.toml"), learning("without"), rounds=1)
    row(f"baseline --model, {label}", *ours, "with no model", plain.seconds)
    baselines = list(map(spanwatch.load_baseline, ["with", "without"]))
    for file in ("sound.csv", "damaged.csv"):
        ours, plain = best_costs(*(command("assess", each, file, "--json") for each in ("with", "without")), rounds=3)
        row(f"assess, {label}, {file}", *ours, "with no model", plain.seconds)
        ours, plain = best_seconds(*(partial(spanwatch.assess, each, spanwatch.read(file)) for each in baselines))
        row(f"Python: assess, {label}, {file}", ours, None, "with no model", plain)
    print(" ", spanwatch.assess(baselines[0], spanwatch.read("damaged.csv")).reason)
    row(f"plan, {label}", *best_costs(command("plan", "model.toml", "--sensors", 14), rounds=1)[0])


def main():
    compare("road bridge", road_bridge(), {"north8": 0.2}, load="traffic")
    large = cable_stayed()
    gauges = {name: gauge for name, gauge in large.gauges.items() if gauge.measures == "uy"}
    compare("756 members", large.model_copy(update={"gauges": gauges}), {"n70-n71": 0.4}, rate=20)
