"""What is known of how an undamaged structure vibrates."""

import threading
from collections.abc import Callable, Collection, Hashable
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

import numpy as np

from spanwatch.errors import listing
from spanwatch.modal.sensors import Sensors
from spanwatch.record import Floats
from spanwatch.tabular import Columns, Tabular
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.modes import BaselineModes
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.detection.detector import Detector
from spanwatch.vibration.fuzzy.rules import FuzzyRules
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.sensor_faults.checks import SensorChecks
from spanwatch.vibration.settings import LEAST_FALSE_ALARM_RATE, Settings

Built = TypeVar("Built")
_EVERY_SENSOR = "all"


@dataclass(frozen=True, eq=False, repr=False)
class Baseline(Tabular):
    """What is known of how the undamaged structure vibrates.

    `learn_baseline` and `load_baseline` give one. It holds the features of its records, and the models and
    thresholds follow from those for any set of sensors. `to_frame()` has a row for each `channel`, with its
    `neighbours` and the `residual_variance` of its AR model, as a share of its variance.

    Attributes
    ----------
    names : tuple of str
        The channels.
    rate : float
        The sampling rate in Hz.
    settings : Settings
        The method, the false-alarm rate, and the lengths in samples that it was learned with.
    layout : Layout
        Its `named_pairs` are the neighbouring sensors.
    condition_names : tuple of str
        The measured conditions that it allows for.
    modes : BaselineModes
        Its tracked modes: the `usual_frequencies` in Hz, of shape (tracks,), and the `usual_shapes`, of shape
        (tracks, channels). `frequencies`, `damping` and `shapes` have a row for each of up to 32 records.
    geometry : Sensors or None
        The sensors' places and directions.
    notes : tuple of str
        What was left out, and what its user should check.
    """

    settings: Settings
    layout: Layout
    healthy: TrainingSet
    condition_names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    cache: Cache = field(default_factory=lambda: Cache({}), repr=False)  # It holds for these blocks alone.
    modes: BaselineModes = field(default_factory=lambda: BaselineModes.of([], 0))
    geometry: Sensors | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return self.layout.names

    @property
    def rate(self) -> float:
        return self.settings.rate

    def sensors(self, without: Collection[int]) -> list[int]:
        return [sensor for sensor in range(len(self.names)) if sensor not in without]

    def detector(self, without: frozenset[int] = frozenset()) -> Detector:
        shared = self.healthy, self.settings, self.layout.rows
        return self._once(("detector", without), lambda: Detector(*shared, *self._remaining(without)))

    def fuzzy_rules(self, without: frozenset[int] = frozenset()) -> FuzzyRules:
        return self._once(
            ("rules", without), lambda: FuzzyRules(self.healthy, self.settings, *self._remaining(without))
        )

    def worked_out(self) -> dict[str, Any]:
        """All that the first verdict on a usual record would have to work out, for saving."""
        self.fuzzy_rules().held_out_scores  # noqa: B018
        if self.settings.method != "fuzzy":
            self.detector()
        return {key: values for key, values in self.cache.arrays.items() if key.startswith(_EVERY_SENSOR)}

    def sharing_false_alarms(self, tests: int) -> "Baseline":
        """The baseline for one of so many tests that share the false-alarm rate."""
        settings = replace(
            self.settings, false_alarm_rate=max(LEAST_FALSE_ALARM_RATE, self.settings.false_alarm_rate / tests)
        )
        return self._once(("sharing", tests), lambda: replace(self, settings=settings))

    def with_blocks(self, healthy: TrainingSet) -> Self:
        return replace(self, healthy=healthy, cache=Cache({}))

    @cached_property
    def spectrum(self) -> Floats:
        """From 0 Hz to half the rate."""
        everyone = range(len(self.names))
        mean: Floats = np.mean([block.mean_spectrum(everyone) for block in self.healthy.blocks], axis=0)
        return mean

    @cached_property
    def level(self) -> float:
        """The typical level of excitation of its blocks."""
        return float(np.median([block.level for block in self.healthy.blocks]))

    @cached_property
    def sensor_checks(self) -> SensorChecks:
        return SensorChecks(self.healthy, self.layout, self.settings.band_lines[0])

    @cached_property
    def unconditioned(self) -> Self:
        """The baseline for records whose conditions were not measured."""
        if not self.condition_names:
            return self
        blocks = tuple(replace(block, conditions=np.empty(0)) for block in self.healthy.blocks)
        return replace(self.with_blocks(replace(self.healthy, blocks=blocks)), condition_names=())

    def with_seed(self, seed: int) -> Self:
        unseeded = {key: values for key, values in self.cache.arrays.items() if "ratios" not in key}
        return replace(self, settings=replace(self.settings, seed=seed), cache=Cache(unseeded))

    def summary(self) -> dict[str, Any]:
        """Describe the baseline, as `spanwatch baseline --json` does.

        Returns
        -------
        dict
            Its size, settings, threshold and notes, and its natural frequencies in Hz.
        """
        judge = self.fuzzy_rules() if self.settings.method == "fuzzy" else self.detector()
        return {
            "records": self.healthy.records,
            "seconds": (self.healthy.segments + self.healthy.records) * self.settings.segment / 2 / self.rate,
            "channels": self.names,
            "pairs": self.layout.named_pairs,
            **asdict(self.settings),
            "frequencies": tuple(self.modes.usual_frequencies.tolist()),
            "conditions": self.condition_names,
            "threshold": judge.threshold,
            "held_out": len(self.healthy.blocks),
            "held_out_alarms": int(np.sum(judge.held_out_scores > judge.threshold)),
            "notes": self.notes,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """For sending to a cluster: its fields, without what was built from them."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    def _remaining(self, without: frozenset[int]) -> tuple[Layout, list[int], Cache]:
        cache = self.cache.within(sorted(without) if without else _EVERY_SENSOR)
        return self.layout.without(without), self.sensors(without), cache

    def _once(self, key: Hashable, build: Callable[[], Built]) -> Built:
        """Threads that ask at once wait for one of them to build it."""
        lock, built = self._built
        with lock:
            if key not in built:
                built[key] = build()
            return cast(Built, built[key])

    @cached_property
    def _built(self) -> tuple[threading.Lock, dict[Hashable, object]]:
        return threading.Lock(), {}

    def _headline(self) -> str:
        return f"{self.healthy.records} record(s) at {self.rate:g} Hz of {listing(self.names, 6)}"

    def _columns(self) -> Columns:
        neighbours = [", ".join(self.names[other] for other in others) for others in self.layout.neighbours]
        return {"channel": self.names, "neighbours": neighbours, "residual_variance": self.healthy.residual_variance}
