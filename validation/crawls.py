"""Influence lines from simulated crawls, against the closed forms of a simply supported beam.

Run: python validation/crawls.py [first seed].
"""

import sys
import time
from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

import spanwatch

RECORDS = 50
TROUBLES = ("speed", "stop", "backing", "vibration", "drift", "spikes and gaps")
WAYS = ("exact channel", "encoder", "GPS", "marks", "clicker")


class Crawl(NamedTuple):
    record: spanwatch.Record  # the gauges, and then the true position
    lines: object  # the true readings, as a function of the front axle's position
    length: float


def beam(rng, gauges):
    """Influence lines of strain, which has a corner under each axle, and of deflection. Each has a peak of 1."""
    span, behind, weights = rng.uniform(12, 40), np.array([0, 4.2, 5.55]), np.array([70, 110, 110])
    places, strain = rng.uniform(0.15, 0.85, gauges), rng.random(gauges) < 0.6

    def lines(front):
        axles = np.clip((front[:, None, None] - behind[:, None]) / span, 0, 1)
        near, far = np.minimum(places, axles), 1 - np.maximum(places, axles)
        return weights @ (near * far * np.where(strain, 1, 1 - near**2 - far**2))

    peaks = lines(np.linspace(0, span + 6, 2000)).max(axis=0)
    return lambda front: lines(front) / peaks, span + behind[-1]


def drive(rng, length, rate, troubles, speed):
    """The front axle's position at each sample. The truck waits before and after, off the deck."""
    t = np.arange(0, 6 * (length + 20) / speed + 200, 1 / rate)
    pace = np.full(len(t), speed)
    if "speed" in troubles:
        pace *= 1 + sum(0.12 * np.sin(t / period + rng.uniform(0, 7)) for period in rng.uniform(2, 8, 2) / speed)
    pace[t < (wait := rng.uniform(10, 30))] = 0
    since = t - wait - (6 + rng.uniform(0.2, 0.7, (2, 1)) * length) / speed
    if "stop" in troubles:
        pace[(since[0] > 0) & (since[0] < rng.uniform(5, 30))] = 0
    if "backing" in troubles:
        pace[(since[1] > 0) & (since[1] < 3 / speed)] *= -1
    arrival = np.argmax(np.cumsum(pace) / rate > length + 12)
    pace[arrival:] = 0
    keep = np.exp(-1 / (0.7 * rate))  # A truck takes a moment to change its speed.
    return np.cumsum(lfilter([1 - keep], [1, -keep], pace))[: arrival + int(rng.uniform(10, 30) * rate)] / rate - 6


def crawl(seed, troubles=(), noise=(0.002, 0.02), speed=(0.5, 2.5)):
    rng = np.random.default_rng(seed)
    rate, count = rng.choice([20, 50, 100]), rng.integers(1, 9)
    lines, length = beam(rng, count)
    front = drive(rng, length, rate, troubles, rng.uniform(*speed))
    t, samples = np.arange(len(front))[:, None] / rate, lines(front)
    if "vibration" in troubles:
        pole = np.exp(2 * np.pi * rng.uniform(2.5, 8) * (1j - 0.02) / rate)
        shaking = samples.mean(axis=1) * (np.abs(np.gradient(front)) * rate > 0.1)
        mode = lfilter([1], [1, -pole], shaking * rng.standard_normal(len(t))).real
        samples += rng.uniform(0.02, 0.08) * np.outer(mode / np.quantile(np.abs(mode), 0.99), np.ones(count))
    if "drift" in troubles:
        samples += rng.normal(0, 0.03, count) * np.sin(rng.uniform(0, 7) + t / t[-1])
    samples += np.exp(rng.uniform(*np.log(noise))) * rng.standard_normal(samples.shape)
    if "spikes and gaps" in troubles:
        samples += (rng.random(samples.shape) < 0.003) * rng.normal(0, 5, samples.shape)
        for column in samples.T:
            column[rng.integers(len(t)) :][:rate] = np.nan
    names = [*(f"g{gauge}" for gauge in range(count)), "x"]
    return Crawl(spanwatch.Record(np.c_[samples + rng.normal(0, 2, count), front], rate, names), lines, length)


def positioned(rng, record, length, way):
    """The record with the position as the crew measured it, and the arguments that say how."""
    front, t, options = record.samples[:, -1], record.times, {"position": "x"}
    places = np.arange(0, length + 3, 3.0)
    passed = t[np.argmax(front[:, None] >= places, axis=0)] + rng.normal(0, 0.08, len(places))  # a person's reaction
    if way == "encoder":
        front = np.floor(front / 0.1) * 0.1
    elif way == "GPS":  # five fixes a second, each 0.1 m off
        fixes = np.arange(len(t)) // round(record.rate / 5)
        front = (front[np.searchsorted(fixes, fixes)] + rng.normal(0, 0.1, len(t))[fixes]).round(2)
    elif way == "marks":
        options = {"marks": dict(zip(passed, places, strict=True))}
    elif way == "clicker":
        front = 5.0 * ((t[:, None] >= passed) & (t[:, None] < passed + 0.2)).any(axis=1) + rng.normal(0, 0.02, len(t))
        options = {"clicker": "x", "spacing": 3.0}
    return spanwatch.Record(np.c_[record.samples[:, :-1], front], record.rate, record.names), options


def study(label, seeds, troubles, way, **options):
    outcomes, errors, peaks, scores = Counter(), [], [], []
    for seed in seeds:
        record, lines, length = crawl(seed, troubles, **options)
        record, how = positioned(np.random.default_rng([seed, 1]), record, length, way)
        gauges = record.names[:-1]
        try:
            found = spanwatch.find_readings(record, gauges=gauges, step=0.5, **how)
        except spanwatch.SpanwatchError:
            outcomes["refused"] += 1
            continue
        outcomes["warned"] += bool(found.warnings)
        table = found.to_frame()
        true = lines(np.array([float(case.partition("@")[2]) for case in table["case"]]))
        error = table.select(gauges).to_numpy() - true
        errors.extend(error[true > 0])
        peaks.extend(error[true.argmax(axis=0), range(len(gauges))])
        scores.extend((error / table.select(f"noise:{gauge}" for gauge in gauges).to_numpy())[true > 0])
    scores = np.abs(scores)[np.isfinite(scores)]
    print(
        f"{label:30}",
        *(f"{outcomes[key] / len(seeds):8.0%}" for key in ("refused", "warned")),
        *(f"{error:8.2%}" for error in (*np.nanquantile(np.abs(errors), [0.5, 0.99]), np.nanmean(peaks))),
        f"{np.sqrt(np.mean(scores**2)):8.2f} {np.mean(scores < 2):8.1%}",
    )


def recognition(seeds):
    """The plateau search on crawls with no stop, in which every plateau is a false one."""
    for speed in ((0.5, 2.5), (0.1, 0.5)):
        for shortest in (0.2, 1, 5, 20):
            outcomes = Counter()
            for seed in seeds:
                record = crawl(seed, [("speed", "vibration", "drift"), ()][seed % 2], speed=speed).record
                try:
                    spanwatch.find_readings(record, gauges=record.names[:-1], shortest=shortest)
                    outcomes["false plateaus"] += 1
                except spanwatch.SpanwatchError as error:
                    outcomes["refused, with the advice for a crawl" if "marks" in str(error) else "refused"] += 1
            print(f"{speed[0]} to {speed[1]} m/s, shortest {shortest} s: {dict(outcomes)}")


def speed():
    rng = np.random.default_rng(0)
    lines, length = beam(rng, 64)
    front = np.interp(np.arange(120_000) / 200, [40, 560], [-2, length + 2])
    record = spanwatch.Record(np.c_[lines(front), front] + rng.normal(0, 0.01, (len(front), 65)), 200)
    began = time.process_time()
    spanwatch.find_readings(record, position="ch65", step=0.5)
    print(f"64 gauges at 200 Hz for 10 minutes: {time.process_time() - began:.2f} s")


if __name__ == "__main__":
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 90_000
    seeds = range(first, first + RECORDS)
    print(f"{RECORDS} simulated crawls a row. Errors are shares of a gauge's peak, and z is error / stated noise.")
    print(" " * 30, *(f"{name:>8}" for name in ("refused", "warned", "median", "99%", "at peak", "RMS z", "|z| < 2")))
    study("white noise", seeds, (), WAYS[0])
    for trouble in TROUBLES:
        study(trouble, seeds, (trouble,), WAYS[0])
    for way in WAYS:  # Marks cannot tell that a truck backed up between two of them.
        troubles = [one for one in TROUBLES if one != "backing" or way not in ("marks", "clicker")]
        study(f"all, {way}", seeds, troubles, way)
    study("all, encoder, 2 to 6% noise", seeds, TROUBLES, "encoder", noise=(0.02, 0.06))
    recognition(seeds)
    speed()
