"""The accelerations that a logger records on a bridge under random traffic."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse

from spanwatch.record import Floats
from spanwatch.simulation.interaction import deck_displacements
from spanwatch.simulation.lanes import SPACING, Roughness, road_profile
from spanwatch.simulation.logger import MOST_OFFSET, sampled_accelerations
from spanwatch.simulation.vehicles import SPEEDS, random_axles
from spanwatch.structure.dynamics import Modes

_LEAST_STEP_RATE = 800.0  # Hz, for the wheels' hop
_LEAST_STEPS_PER_SAMPLE = 8
_SETTLING_SECONDS = 20.0
_FILTER_SAMPLES = 20  # in which the logger's filter settles


@dataclass(frozen=True, eq=False)
class Traffic:
    """A flow, in vehicles a minute, on the lanes (each points × DOFs) of one rough road."""

    lanes: Sequence[scipy.sparse.csr_array]
    flow: float
    roughness: Roughness
    road_seed: int

    def longest(self, rate: float, steps: float) -> float:
        """The seconds of record that this many time steps give."""
        return steps / (rate * _steps_per_sample(rate)) - self._lead(rate) - MOST_OFFSET

    def accelerations(
        self,
        modes: Modes,
        damping: float,
        gauges: scipy.sparse.csr_array,
        samples: int,
        rate: float,
        clock_offsets: Floats,
        rng: np.random.Generator,
    ) -> Floats:
        """samples × gauges, in m/s². The vehicles depend on neither the modes nor the clock offsets (gauges, in s)."""
        every, lead = _steps_per_sample(rate), self._lead(rate)
        seconds, step = lead + (samples + 1) / rate + MOST_OFFSET, 1 / (rate * every)
        profiles = [
            road_profile(lane.shape[0], self.roughness, np.random.default_rng([3, self.road_seed, number]))
            for number, lane in enumerate(self.lanes)
        ]
        axles = random_axles(seconds, self.flow, len(self.lanes), rng)
        motion = deck_displacements(modes, damping, gauges, self.lanes, profiles, axles, step, round(seconds / step))
        return sampled_accelerations(motion, step, every, lead - clock_offsets, samples)

    def _lead(self, rate: float) -> float:
        """The seconds before the record, in which the road fills and the deck starts to ring."""
        crossing: float = max(lane.shape[0] for lane in self.lanes) * SPACING / SPEEDS[0]
        return math.ceil(crossing) + _SETTLING_SECONDS + MOST_OFFSET + _FILTER_SAMPLES / rate


def _steps_per_sample(rate: float) -> int:
    return max(_LEAST_STEPS_PER_SAMPLE, math.ceil(_LEAST_STEP_RATE / rate))
