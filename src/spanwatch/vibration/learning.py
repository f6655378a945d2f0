"""Learn how a sound structure vibrates."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from spanwatch.errors import RecordError, concerning, listing
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats, Record
from spanwatch.vibration.bands import choose_bands
from spanwatch.vibration.baseline import Baseline
from spanwatch.vibration.conditions import Conditions, as_values
from spanwatch.vibration.features import FEWEST_WINDOWS, Features, extract
from spanwatch.vibration.healthy import FEWEST_STRETCHES, HealthyStretches
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.matching import matched
from spanwatch.vibration.screening import screen, silent
from spanwatch.vibration.settings import (
    Method,
    Settings,
    check_window,
    choose_order,
    choose_segment,
    choose_window,
    evenly,
    excerpts,
    fpe_curve,
    longest_segment,
)
from spanwatch.vibration.vetting import vetted

MOST_RECORDS = 200
_WANTED_STRETCHES = 8


def learn_baseline(
    records: Record | Iterable[Record],
    *,
    pairs: Iterable[Sequence[str]] | None = None,
    conditions: Sequence[Conditions] | None = None,
    method: Method = "neighbours",
    false_alarm_rate: float = 0.01,
    order: int | None = None,
    window: int | None = None,
    overlap: float = 0.5,
    seed: int = 0,
) -> Baseline:
    """Learn from records of the sound structure, given in order of time.

    `pairs` names the neighbouring sensors; without it they are adjacent channels. `conditions` gives
    each record's measured temperature or the like. `false_alarm_rate` is per record, over all sensors.
    `order` and `window` are chosen from the data unless given.
    """
    given = [records] if isinstance(records, Record) else list(records)
    if not all(isinstance(record, Record) for record in given):
        raise RecordError("give records: spanwatch.read(path), or spanwatch.Record(samples, rate) for an array.")
    given = [replace(r, source=f"record {n}") if r.source == "record" else r for n, r in enumerate(given, start=1)]
    used, layout, notes = _aligned(given, pairs)
    names, values = _condition_values(given, conditions)
    sources = listing((record.source for record in used), most=3)
    lengths = np.array([len(record.samples) for record in used])
    # Few records are cut into stretches, so that there is something to hold out.
    cuts = np.ceil(_WANTED_STRETCHES * lengths / lengths.sum() * (1 if len(used) < _WANTED_STRETCHES else 0.5))
    typical = np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf")  # A few short files do not count.
    longest = longest_segment(float(typical))
    with concerning(sources):
        bands = choose_bands(excerpts(used, longest), longest)
        segment = choose_segment(bands, longest)
        if window is None:
            window = choose_window(
                segment, max(segment, float(np.max(lengths / cuts, where=lengths == typical, initial=0))), order
            )
        check_window(window)
        fpe = fpe_curve(used, window)
    order = choose_order(fpe) if order is None else order
    settings = Settings(used[0].rate, method, false_alarm_rate, window, overlap, order, segment, bands, seed, fpe)
    stretches, origins, losses = [], [], []
    for origin, (record, most) in enumerate(zip(used, cuts, strict=True)):
        found, lost = _stretches(record, int(most), settings, layout, values[origin])
        stretches += found
        origins += [origin] * len(found)
        losses += lost
    if len(stretches) < FEWEST_STRETCHES:
        raise RecordError(
            f"{sources}: too little usable data for a baseline: {len(stretches)} stretches of at least "
            f"{_shortest_stretch(settings)} samples, where {FEWEST_STRETCHES} are needed. "
            + " ".join([*losses[:2], "Give more or longer records, a shorter --window, or fewer --channels."])
        )
    _check_distinct(stretches, [used[origin].source for origin in origins])
    notes += losses
    baseline = Baseline(settings, layout, HealthyStretches(tuple(stretches), tuple(origins)), names)
    baseline, remarks = vetted(baseline, [record.source for record in used])
    return baseline.with_notes([*notes, *remarks])


def _condition_values(
    records: list[Record], conditions: Sequence[Conditions] | None
) -> tuple[tuple[str, ...], list[Floats]]:
    """The conditions' names, and their values for the records that are used."""
    rows = [{}] * len(records) if conditions is None else conditions
    if len(rows) != len(records):
        raise RecordError(f"there are {len(records)} records and {len(rows)} sets of conditions. Give one for each.")
    values = []
    for index in evenly(len(records), MOST_RECORDS):
        with concerning(records[index].source):
            values.append(as_values(rows[index], tuple(rows[0])))
    return tuple(rows[0]), values


def _aligned(records: list[Record], pairs: Iterable[Sequence[str]] | None) -> tuple[list[Record], Layout, list[str]]:
    """The records to learn from, all with the first one's live channels; their layout; and notes."""
    if not records:
        raise RecordError("there is no record to learn from. Give at least one of the sound structure.")
    names, notes, used = records[0].names, [], []
    if len(records) > MOST_RECORDS:
        notes.append(f"{MOST_RECORDS} of the {len(records)} records were used, evenly spread.")
    for index in evenly(len(records), MOST_RECORDS):
        with concerning(records[index].source):
            used.append(matched(records[index], names, records[0].rate))
    dead = {column for column in range(len(names)) if all(silent(r.samples[:, column]) for r in used)}
    live = [name for column, name in enumerate(names) if column not in dead]
    if not live:
        raise RecordError(f"{used[0].source}: every channel is constant or empty. Check the logger.")
    if dead:
        notes.append(f"Left out, being constant or empty: {listing(names[column] for column in sorted(dead))}.")
    layout = Layout.of(live, None if pairs is None else Layout.of(names, pairs).without(dead).named_pairs)
    return [record.select(live) for record in used], layout, notes


def _stretches(
    record: Record, most: int, settings: Settings, layout: Layout, conditions: Floats
) -> tuple[list[Features], list[str]]:
    """The record's usable stretches, and a sentence on each loss."""
    found, dropped, losses = [], 0, {}
    for samples in _cut(record.samples, most, settings):
        screening = screen(samples, settings)
        dropped += screening.dropped if screening else 0
        if screening and screening.faults:
            faulty = listing(record.names[channel] for channel in screening.faults)
            losses[f"{record.source}: a stretch was left out, where {faulty} is constant or missing."] = True
        elif features := extract(screening, settings, layout, conditions):
            found.append(features)
    if dropped:
        losses[f"{record.source}: {dropped} windows with a gap or no movement were dropped."] = True
    if not found:
        losses[f"{record.source}: left out, as no stretch is long and whole enough."] = True
    return found, list(losses)


def _cut(samples: Floats, most: int, settings: Settings) -> list[Floats]:
    """Up to so many stretches of whole segments. Like those, they overlap by half a segment."""
    segments = Windows(settings.segment)
    total, fewest = segments.count(len(samples)), segments.count(_shortest_stretch(settings))
    count = min(most, total // fewest)
    if count <= 1:
        return [samples]
    parts = np.array_split(np.arange(total), count)
    return [samples[part[0] * segments.step :][: segments.span(len(part))] for part in parts]


def _shortest_stretch(settings: Settings) -> int:
    step = settings.segment // 2
    return max(settings.segment, -(-settings.windows.span(FEWEST_WINDOWS) // step) * step)


def _check_distinct(stretches: list[Features], sources: list[str]) -> None:
    seen: dict[bytes, int] = {}
    for index, stretch in enumerate(stretches):
        twin = seen.setdefault(stretch.residual_variance.tobytes(), index)
        if twin != index:
            raise RecordError(
                f"{sources[index]}: it repeats samples of {sources[twin]}, which would make the sound "
                "structure look steadier than it is. Give each record once."
            )
