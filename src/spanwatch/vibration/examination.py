"""Before any verdict: validate a block's samples and sensors, take out what is harmless, and find its modes."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from spanwatch.errors import listing
from spanwatch.modal.results import IdentifiedModes
from spanwatch.record import Floats, Record
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.detection.modal_test import ModalChange
from spanwatch.vibration.preprocessing.features import Features, extract
from spanwatch.vibration.preprocessing.screening import Screening, screen
from spanwatch.vibration.sensor_faults.wiring import exchanged

_MENDED = ("reversed", "swapped", "clock offset")  # Such a sensor is named, but still used.
MOSTLY = 0.5
_LOUD = 1.25  # times the baseline's largest amplitude
_MOST_MENDED = 1 / 32  # of a segment. A channel that lags by more has too little in common with the others.


@dataclass(frozen=True, eq=False)
class Examination:
    unasked: frozenset[int]
    faults: dict[int, str] = field(default_factory=dict)
    features: Features | None = None  # unless too little can be used
    length: int = 0  # in samples
    windows_used: int = 0
    windows_dropped: int = 0
    still: bool = False  # whether the sensors show only their noise
    loud: bool = False  # whether it was shaken harder than any of the baseline's
    event: float | None = None  # the amplitude over the baseline's largest, if it is far beyond that
    modes: IdentifiedModes | None = None
    modal_change: ModalChange | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def without(self) -> frozenset[int]:
        return self.unasked.union(sensor for sensor, fault in self.faults.items() if fault not in _MENDED)

    @property
    def lost(self) -> float:
        """The share of the windows that have a gap."""
        return self.windows_dropped / max(1, self.windows_used + self.windows_dropped)

    def with_faults(self, faults: dict[int, str]) -> Examination:
        return replace(self, faults=self.faults | {s: fault for s, fault in faults.items() if s not in self.without})


def examined(
    baseline: Baseline, samples: Floats, conditions: Floats, unasked: frozenset[int], with_modes: bool
) -> Examination:
    """The samples are in the baseline's order of channels. The modes are also found if the verdict needs them."""
    found, screening = _screened(baseline, samples, conditions, unasked)
    wiring, checks, default = baseline.wiring, baseline.sensor_checks, baseline.settings.method != "fuzzy"
    # A swap goes first, since it makes working sensors look faulty in other ways.
    if default and screening and found.features and (pair := wiring.swapped(found.features, screening, found.without)):
        found, screening = _screened(baseline, exchanged(samples, *pair), conditions, unasked)
        found = found.with_faults(dict.fromkeys(pair, "swapped"))
    if not screening or not (features := found.features) or len(found.without) == len(baseline.names):
        return found
    peak, sudden = checks.shaking(features, found.without)
    found = replace(
        found, still=checks.is_still(features, found.without), loud=peak > _LOUD, event=peak if sudden else None
    )
    if found.still or found.event or not default:
        return found
    features, tones = baseline.tones.bridged(features, found.without, _usable(baseline, screening, found))
    faults = checks.faults(features, len(samples), found.without, machinery=len(tones) > 0)
    found = found.with_faults(faults)
    found = found.with_faults(wiring.faults(features, found.without))
    if len(found.without) == len(baseline.names):
        return found
    features, signs = baseline.clocks.aligned(features, found.without)
    late, reach = baseline.clocks.out_of_step(features), max(4, _MOST_MENDED * features.segment)
    found = found.with_faults(
        {sensor: "clock offset" if abs(features.delays[sensor]) < reach else "out of step" for sensor in late}
    )
    found = found.with_faults(dict.fromkeys(np.flatnonzero(signs < 0).tolist(), "reversed"))
    found = replace(found, features=features, notes=_notes(baseline, features, tones, late))

    detector = baseline.detector(found.without)
    # Identification sizes its models for the whole length, and would be too sure of modes from a small part of it.
    if not (with_modes or detector.modal_share) or found.lost > MOSTLY:
        return found
    record = _usable(baseline, screening, found)
    modes, tracked = baseline.modes.found_in(record, signs * features.amplitudes, features.delays / baseline.rate)
    return replace(found, modes=modes, modal_change=detector.modal_change(tracked))


def _screened(
    baseline: Baseline, samples: Floats, conditions: Floats, unasked: frozenset[int]
) -> tuple[Examination, Screening | None]:
    found = Examination(unasked, length=len(samples))
    if screening := screen(samples, baseline.settings):
        features = extract(screening, baseline.settings, baseline.layout, conditions)
        found = replace(found, features=features, windows_used=len(screening.kept), windows_dropped=screening.dropped)
        found = found.with_faults(screening.faults)
    return found, screening


def _usable(baseline: Baseline, screening: Screening, found: Examination) -> Record:
    samples = screening.samples
    if found.without:
        samples = np.where(np.isin(np.arange(samples.shape[1]), list(found.without)), np.nan, samples)
    return Record(samples, baseline.rate, baseline.names)


def _notes(baseline: Baseline, features: Features, tones: Floats, late: list[int]) -> tuple[str, ...]:
    hertz = listing(f"{line * baseline.rate / baseline.settings.segment:.3g}" for line in tones)
    offsets = listing(f"{baseline.names[s]} by {1000 * features.delays[s] / baseline.rate:+.3g} ms" for s in late)
    return (
        *[f"Tones that the baseline does not have, as of machinery, were passed over at {hertz} Hz."] * bool(hertz),
        *[f"These channels lag the others: {offsets}."] * bool(late),
    )
