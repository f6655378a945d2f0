"""What a site does to a whole record, simulated: a failing logger, machinery and an earthquake. And stay cables.

Times are shares of the record's length.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.fft

from spanwatch.record import Floats, Integers, Record
from spanwatch.simulation.truth import TrueModes

_BUFFER = 700  # samples


def frozen(record: Record, start: float, stop: float) -> Record:
    rows = _rows(record, start, stop)
    return _filled(record, rows, record.samples[rows[0]])


def looped(record: Record, start: float, stop: float) -> Record:
    rows = _rows(record, start, stop)
    return _filled(record, rows, record.samples[rows[0] - _BUFFER + np.arange(len(rows)) % _BUFFER])


def interpolated(record: Record, start: float, stop: float) -> Record:
    rows = _rows(record, start, stop)
    return _filled(record, rows, np.linspace(record.samples[rows[0]], record.samples[rows[-1]], len(rows)))


def joined(records: Sequence[Record], rng: np.random.Generator) -> Record:
    """As long as one of them, from a part of each. Their zeros differ a little."""
    parts = [np.array_split(record.samples, len(records))[0] for record in records]
    zeros = rng.normal(0, 0.2, (len(parts), len(records[0].names))) * parts[0].std(axis=0)
    return replace(records[0], samples=np.vstack([part + zero for part, zero in zip(parts, zeros, strict=True)]))


def with_machinery(record: Record, rng: np.random.Generator) -> Record:
    """A tone and its second harmonic, which wander a little, start midway, and fade with distance from one sensor."""
    times, channels = np.arange(record.length) / record.rate, np.arange(len(record.names))
    speed = rng.uniform(0.05, 0.22) * record.rate * (1 + 0.002 * np.sin(times / 9))
    turns = 2 * np.pi * speed.cumsum()[:, None] / record.rate
    tones = np.sin(turns + rng.uniform(0, 7, len(channels))) + np.sin(2 * turns + rng.uniform(0, 7, len(channels))) / 2
    loudness = 0.5 ** np.abs(channels - rng.choice(channels)) * record.samples.std(axis=0)
    return replace(record, samples=record.samples + tones * loudness * (times > rng.uniform(0, times[-1] / 2))[:, None])


def with_earthquake(record: Record, modes: TrueModes, rng: np.random.Generator) -> Record:
    """Ground motion in the record's second third, some 30 times as strong. The sensors stand on equal masses."""
    rise = np.maximum(np.linspace(-1, 2, record.length) * 8, 0)
    hertz = scipy.fft.rfftfreq(record.length, 1 / record.rate)
    ground = scipy.fft.rfft(rng.normal(size=record.length) * rise**2 * np.exp(-rise)) / (1 + (hertz / 5) ** 2)
    ratios = hertz[:, None] / modes.frequencies
    shares = modes.shapes * (modes.shapes.sum(axis=1) / np.sum(modes.shapes**2, axis=1))[:, None]
    transfer = 1 + (ratios**2 / (1 - ratios**2 + 2j * modes.damping * ratios)) @ shares
    shaking = scipy.fft.irfft(ground[:, None] * transfer, record.length, axis=0)
    return replace(record, samples=record.samples + shaking * 30 * record.samples.max() / shaking.max())


def stay_record(fundamentals: Floats, rng: np.random.Generator, seconds: float = 300, rate: float = 50) -> Record:
    """Taut strings in gusts, with 0.3% damping. Each has one sensor, a fourteenth of the way along it."""
    length, harmonics = round(seconds * rate), np.arange(1, 30)
    ratios = scipy.fft.rfftfreq(length, 1 / rate)[:, None, None] / np.outer(fundamentals, harmonics)
    forces = scipy.fft.rfft(rng.normal(size=(length, *ratios.shape[1:])), axis=0) / np.sqrt(harmonics)
    modal = forces * ratios**2 / (1 - ratios**2 + 0.006j * ratios)
    samples = scipy.fft.irfft(modal @ np.sin(np.pi * harmonics / 14.3), length, axis=0)
    samples = samples * rng.lognormal(0, 0.3, len(fundamentals)) + rng.normal(0, 0.05 * samples.std(), samples.shape)
    return Record(samples, rate, [f"stay{number + 1}" for number in range(len(fundamentals))])


def _rows(record: Record, start: float, stop: float) -> Integers:
    return np.arange(round(start * record.length), round(stop * record.length))


def _filled(record: Record, rows: Integers, values: Floats) -> Record:
    samples = record.samples.copy()
    samples[rows] = values
    return replace(record, samples=samples)
