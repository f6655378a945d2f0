"""Vehicle-bridge interaction: the deck's modes and the axles, stepped through time together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse

from spanwatch.errors import ModelError
from spanwatch.numerics.compiled import kernel
from spanwatch.record import Floats, Integers
from spanwatch.simulation.lanes import SPACING
from spanwatch.simulation.vehicles import Axles
from spanwatch.structure.dynamics import Modes

GRAVITY = 9.81
_STEPS_PER_PERIOD = 4  # Modes with shorter periods follow the load statically.
_TRICKLE = 1e-100  # A force that keeps modes from decaying into subnormal numbers, which are very slow.


class _Road(NamedTuple):
    """The lanes' points, one lane after another."""

    starts: Integers  # lanes + 1
    heights: Floats  # points
    shapes: Floats  # points × modes
    residual: Floats  # points × gauges: the static flexibility of the modes that are not stepped


def deck_displacements(
    modes: Modes,
    damping: float,
    gauges: scipy.sparse.csr_array,
    lanes: Sequence[scipy.sparse.csr_array],
    profiles: Sequence[Floats],
    axles: Axles,
    step: float,
    steps: int,
) -> Floats:
    """gauges × steps, from rest. Each lane (points × DOFs) has a profile (points), and `step` is in seconds."""
    deck, stepped = scipy.sparse.vstack(lanes, format="csr"), modes.periods >= _STEPS_PER_PERIOD * step
    felt, shapes = gauges @ modes.shapes, deck @ modes.shapes[:, stepped]
    residual = deck @ (modes.shapes[:, ~stepped] @ felt[:, ~stepped].T)
    # This recurrence has each mode's exact poles and static gain, so the step shifts no frequency and adds no damping.
    angles = 2 * np.pi * step / modes.periods[stepped]
    decay = np.exp(-damping * angles)
    first, second = 2 * decay * np.cos(angles * np.sqrt(1 - damping**2)), -(decay**2)
    gains = 1 - first - second
    if axles.tyre.max(initial=0) * (shapes**2 @ gains).max() > 0.5:  # Near 2, the explicit coupling is unstable.
        raise ModelError("the deck is too light to carry road vehicles. Give the model in N, m and kg.")
    road = _Road(np.cumsum([0, *map(len, profiles)]), np.concatenate(profiles), shapes, residual)
    return _march(first, second, gains, np.ascontiguousarray(felt[:, stepped]), road, axles, step, steps)


@kernel
def _march(
    first: Floats, second: Floats, gains: Floats, felt: Floats, road: _Road, axles: Axles, step: float, steps: int
) -> Floats:
    gauges, modes = felt.shape
    shapes, residual, heights = road.shapes, road.residual, road.heights
    displacements = np.zeros((gauges, steps))
    now, before, forces = np.zeros(modes), np.zeros(modes), np.zeros(modes)
    states = np.zeros((len(axles.arrival), 4))
    oldest = arrived = 0
    for index in range(steps):
        time = index * step
        while arrived < len(states) and axles.arrival[arrived] <= time:
            lane = axles.lane[arrived]
            entry = road.starts[lane] if axles.velocity[arrived] >= 0 else road.starts[lane + 1] - 1
            states[arrived, :2] = heights[entry]
            arrived += 1
        forces[:] = _TRICKLE
        for axle in range(oldest, arrived):
            start, end = road.starts[axles.lane[axle]], road.starts[axles.lane[axle] + 1] - 1
            travelled = axles.velocity[axle] * (time - axles.arrival[axle]) / SPACING
            if abs(travelled) >= end - start:
                oldest += axle == oldest
                continue
            place = travelled + (start if axles.velocity[axle] >= 0 else end)
            point = min(int(place), end - 1)
            ahead, behind = place - point, 1 - (place - point)
            surface = behind * heights[point] + ahead * heights[point + 1]
            for mode in range(modes):
                surface += (behind * shapes[point, mode] + ahead * shapes[point + 1, mode]) * now[mode]
            force = _ride(axles, axle, states, surface, step)
            for mode in range(modes):
                forces[mode] -= force * (behind * shapes[point, mode] + ahead * shapes[point + 1, mode])
            for gauge in range(gauges):
                flexibility = behind * residual[point, gauge] + ahead * residual[point + 1, gauge]
                displacements[gauge, index] -= force * flexibility
        for gauge in range(gauges):
            total = 0.0
            for mode in range(modes):
                total += felt[gauge, mode] * now[mode]
            displacements[gauge, index] += total
        for mode in range(modes):
            after = first[mode] * now[mode] + second[mode] * before[mode] + gains[mode] * forces[mode]
            before[mode], now[mode] = now[mode], after
    return displacements


@kernel
def _ride(axles: Axles, axle: int, states: Floats, surface: float, step: float) -> float:
    """Advance one axle by a leapfrog step, and give the force with which it pressed on the surface.

    Its state is the heights of body and wheel above their equilibrium, and their velocities half a step earlier.
    """
    body, wheel, body_rate, wheel_rate = states[axle, 0], states[axle, 1], states[axle, 2], states[axle, 3]
    sprung, unsprung, damper = axles.sprung_mass[axle], axles.unsprung_mass[axle], axles.damper[axle]
    weight = GRAVITY * (sprung + unsprung)
    force: float = max(weight + axles.tyre[axle] * (surface - wheel), 0.0)  # A tyre cannot pull.
    spring = axles.spring[axle] * (wheel - body)
    body_rate += step * spring / sprung
    wheel_rate += step * (force - weight - spring) / unsprung
    # The damper feels the mean of the velocities before and after the step.
    closing = (wheel_rate - body_rate + states[axle, 3] - states[axle, 2]) / 2
    impulse = step * damper * closing / (1 + step * damper * (1 / sprung + 1 / unsprung) / 2)
    states[axle, 2], states[axle, 3] = body_rate + impulse / sprung, wheel_rate - impulse / unsprung
    states[axle, 0], states[axle, 1] = body + step * states[axle, 2], wheel + step * states[axle, 3]
    return force
