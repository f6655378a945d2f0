"""Modal identification on random simulated structures, and on measured ones. Run: python validation/modes.py [SEED]

A true mode counts if it lies below 0.42 of the rate, shows a peak in its own shape, and has no twin: a mode
within its half-power band whose shape the sensors cannot tell from its own (MAC over 0.5). A found mode is
spurious unless a true one that no other has taken lies within 2%, with its shape among those of that band.
"""

import os
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import spanwatch
from spanwatch.examples.building import building
from spanwatch.examples.road_bridge import road_bridge

FIRST_SEED = 8_000_000  # The defaults were tuned on seeds below a million.
STRUCTURES, RECORDS = 12, 4
PROMINENCE = 5  # times the spectrum five half-widths away. A lone mode far above the noise has about 17.


def random_bridge(rng):
    spans = (rng.uniform(22, 45) * rng.uniform(0.7, 1.3, rng.integers(1, 5))).round(1).tolist()
    stiffness = 3.2e10 * (max(spans) / 42) ** 3 * rng.uniform(0.7, 1.6)
    return road_bridge(spans, width=rng.uniform(5, 9), stiffness=stiffness, sensors=int(rng.integers(2, 5)))


def random_building(rng):
    """With sensors on the top floor and on a third to all of the others."""
    tower = building(floors := int(rng.integers(3, 16)))
    kept = {floors, *rng.choice(floors, int(rng.uniform(0.33, 1) * floors), replace=False) + 1}
    return tower.model_copy(update={"gauges": {f"floor{n}": tower.gauges[f"floor{n}"] for n in sorted(kept)}})


def traffic(flow):
    def setting(rng):
        bridge, road = random_bridge(rng), {"load": "traffic", "road_seed": int(rng.integers(1000))}
        by_day = spanwatch.Simulator(bridge).record(120, snr=None, **road).samples.std()
        return bridge, road | {"flow": flow, "noise": 0.03 * by_day}

    return setting


SETTINGS = {
    "bridges, 12 vehicles a minute": traffic(12),
    "bridges, 4 vehicles a minute": traffic(4),
    "bridges, 1.5 vehicles a minute": traffic(1.5),
    "bridges, wind": lambda rng: (random_bridge(rng), {"load": "coloured", "snr": rng.uniform(15, 30)}),
    "buildings, wind": lambda rng: (random_building(rng), {"load": "coloured", "snr": rng.uniform(15, 30)}),
}


def countable(truth, records):
    """From the truth and the records' spectra alone."""
    lines = np.array([np.fft.rfft(record.samples, axis=0) for record in records])
    hertz, counts = np.fft.rfftfreq(records[0].length, 1 / records[0].rate), []

    def power(centre, width, shape):
        """Capon's estimate, which leaves out the other modes as far as their shapes allow."""
        near = lines[:, np.abs(hertz - centre) <= max(width, 4 * hertz[1])].reshape(-1, len(shape))
        return 1 / (shape @ np.linalg.solve(near.T @ near.conj() / len(near), shape)).real

    for frequency, damping, shape in zip(truth.frequencies, truth.damping, truth.shapes, strict=True):
        width = frequency * damping
        alike = spanwatch.mac(shape[None], truth.shapes[np.abs(truth.frequencies - frequency) < 2 * width]) > 0.5
        counts.append(
            frequency < 0.42 * records[0].rate
            and alike.sum() == 1
            and power(frequency, width, shape)
            > PROMINENCE * max(power(frequency + side * width, width, shape) for side in (-5, 5))
        )
    return np.array(counts)


def paired(modes, truth):
    """The positions of the found modes that are true, and of the true modes that they are."""
    shapes, likeness = modes.shapes / np.linalg.norm(modes.shapes, axis=1, keepdims=True), []
    for frequency, damping in zip(truth.frequencies, truth.damping, strict=True):
        band = truth.shapes[np.abs(truth.frequencies / frequency - 1) < damping]
        _, sizes, basis = np.linalg.svd(band / (np.linalg.norm(band, axis=1, keepdims=True) + 1e-300), False)
        likeness.append(np.sum((shapes @ basis[sizes > 0.3].T) ** 2, axis=1))
    off = np.abs(modes.frequencies[:, None] / truth.frequencies - 1)
    fits = (off < 0.02) & (np.transpose(likeness) > 0.8)
    rows, columns = linear_sum_assignment(np.where(fits, 50 * off + 1 - spanwatch.mac(shapes, truth.shapes), 9))
    return rows[fits[rows, columns]], columns[fits[rows, columns]]


def study(name, seed):
    rng, wanted, reported, spurious, errors = np.random.default_rng(seed), 0, 0, 0, []
    low = []  # whether each countable mode below 14 Hz was found
    for _ in range(STRUCTURES):
        (structure, excitation), damping = SETTINGS[name](rng), rng.uniform(0.007, 0.025)
        simulator = spanwatch.Simulator(structure)
        records = [
            simulator.record(600, damping=damping, seed=int(s), **excitation) for s in rng.integers(2**60, size=RECORDS)
        ]
        truth = simulator.truth(50, damping=damping)
        counts = countable(truth, records)
        for modes in map(spanwatch.identify_modes, records):
            found, true = paired(modes, truth)
            low += [mode in true for mode in np.flatnonzero(counts & (truth.frequencies < 14))]
            wanted, reported = wanted + counts.sum(), reported + len(modes.frequencies)
            spurious, found, true = (
                spurious + len(modes.frequencies) - len(found),
                found[counts[true]],
                true[counts[true]],
            )
            errors += zip(
                modes.frequencies[found] / truth.frequencies[true], modes.damping[found] / damping, strict=True
            )
    frequency, damping = np.median(np.abs(np.array(errors) - 1), axis=0)
    shares = f"{len(errors) / wanted:.1%} | {np.mean(low):.1%} | {spurious / reported:.1%}"
    print(f"| {name} | {wanted} | {shares} | {frequency:.2%} | {damping:.0%} |", flush=True)


def deviations(seed):
    """The scatter between 40 records of stationary wind, over the stated standard deviation, for modes found twice."""
    rng, ratios = np.random.default_rng(seed), []
    for structure in (random_bridge(rng), random_bridge(rng), random_building(rng), random_building(rng)):
        simulator = spanwatch.Simulator(structure)
        records = [simulator.record(600, load="coloured", seed=int(s)) for s in rng.integers(2**60, size=40)]
        truth = simulator.truth(50)
        table = np.full((len(records), 4, len(truth.frequencies)), np.nan)
        for row, modes in zip(table, map(spanwatch.identify_modes, records), strict=True):
            found, true = paired(modes, truth)
            row[:, true] = np.array([modes.frequencies, modes.damping, modes.frequency_sd, modes.damping_sd])[:, found]
        table = table[..., countable(truth, records[:RECORDS]) & (np.isfinite(table[:, 0]).sum(axis=0) > 1)]
        ratios.append(np.nanstd(table[:, :2], axis=0, ddof=1) / np.nanmedian(table[:, 2:], axis=0))
    for name, ratio in zip(("frequency", "damping"), np.hstack(ratios), strict=True):
        within = np.sum(np.abs(np.log(ratio)) < np.log(1.5))
        print(f"Scatter over deviation, {name}: median {np.median(ratio):.2f}, within 1.5 for {within} of {len(ratio)}")


def measured(data):
    palisaden, published = (
        spanwatch.read(data / "palisaden" / "first_45_minutes.npy", 100),
        np.array([1.882, 2.421, 2.689]),
    )
    for minutes in (45, 15, 5):
        parts = [palisaden.rows(start, start + 6000 * minutes) for start in range(0, palisaden.length, 6000 * minutes)]
        off = [
            np.abs(spanwatch.identify_modes(part).frequencies[:, None] / published - 1).min(axis=0) for part in parts
        ]
        close = np.sum(np.array(off) < 0.005)
        print(f"Palisaden, {minutes} minutes: {close} of {np.size(off)} within 0.5%, the worst by {np.max(off):.2%}")
    road = [
        spanwatch.identify_modes(spanwatch.read(path, 200)) for path in sorted((data / "telegraph_road").glob("*.npz"))
    ]
    for low, high in ((2.42, 2.5), (2.83, 2.94)):
        count = sum(((low < each.frequencies) & (each.frequencies < high)).any() for each in road)
        print(f"Telegraph Road, {low} to {high} Hz: found in {count} of {len(road)}")
    for state in ("undamaged", "damaged"):
        modes = spanwatch.identify_modes(spanwatch.read(data / "patna_hammer" / f"{state}.xlsx"))
        print(f"Patna, {state}:", modes.frequencies[modes.frequencies < 40].round(2))


if __name__ == "__main__":
    first = int(sys.argv[1]) if sys.argv[1:] else FIRST_SEED
    print("| Setting | Modes | Found | Below 14 Hz | Spurious | Frequency error | Damping error |")
    for offset, setting in enumerate(SETTINGS):
        study(setting, first + offset)
    deviations(first)
    if folder := os.environ.get("SPANWATCH_DATA"):
        measured(Path(folder))
