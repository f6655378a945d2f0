"""Simulated records to time things on."""

import subprocess

import numpy as np
from timing import command

import spanwatch
from spanwatch.examples.building import building
from spanwatch.examples.cable_stayed import cable_stayed_bridge
from spanwatch.io.text.writer import write_csv

SEED, RATE, TEN_MINUTES = 9_000_000, 200, 120_000


def paper_files(count):
    """50 s of the paper's 19 sensors at 100 Hz, each as a CSV file."""
    bridge = spanwatch.Simulator(cable_stayed_bridge(), case="midspan")
    for number in range(count):
        write_csv(bridge.record(50, seed=SEED + number), f"paper{number}.csv")
    return [f"paper{number}.csv" for number in range(count)]


def tower_blocks(count, channels=64, first=0):
    """Ten minutes each at 200 Hz, in float32."""
    tower = spanwatch.Simulator(building(channels))
    return [tower.record(600, RATE, seed=SEED + first + n).samples.astype(np.float32) for n in range(count)]


def saved(name, blocks):
    """As one .npy file, which is never held whole."""
    file = np.lib.format.open_memmap(name, "w+", np.float32, (len(blocks) * TEN_MINUTES, blocks[0].shape[1]))
    for part, block in zip(np.split(file, len(blocks)), blocks, strict=True):
        part[:] = block
    return name


def learned(name, *arguments):
    subprocess.run(command("baseline", *arguments, "-o", name), check=True, capture_output=True)
    return name


def tower_baseline(channels=64):
    files = [saved(f"undamaged{channels}_{n}.npy", [block]) for n, block in enumerate(tower_blocks(10, channels, 1000))]
    return learned(f"tower{channels}.baseline", *files, "--rate", RATE, "--order", 10)
