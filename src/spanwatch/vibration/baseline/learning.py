"""Learn how an undamaged structure vibrates."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import ceil

from spanwatch.errors import RecordError, SettingError, concerning, listing
from spanwatch.numerics.threads import Mapper, threaded_map
from spanwatch.numerics.windows import evenly
from spanwatch.record import Floats, Record
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.baseline.blocks import BlockExtractor, PieceFeatures, shortest_block
from spanwatch.vibration.baseline.outlier_check import without_outliers
from spanwatch.vibration.baseline.preview import Preview, Stored
from spanwatch.vibration.baseline.training_set import FEWEST_BLOCKS, TrainingSet
from spanwatch.vibration.conditions import Conditions, as_values
from spanwatch.vibration.preprocessing.features import Features
from spanwatch.vibration.preprocessing.frequency_bands import choose_bands
from spanwatch.vibration.preprocessing.window_selection import (
    choose_order,
    choose_segment,
    choose_window,
    excerpts,
    fpe_curve,
    longest_segment,
)
from spanwatch.vibration.settings import Method, Settings, check_window

MOST_RECORDS = 200
_FEW_CHANNELS = 24  # With more, half as many records are kept, or the baseline would fill hundreds of megabytes.
_READING_NOTES = 6


def learn_baseline(
    records: Record | Iterable[Record | Stored],
    *,
    pairs: Iterable[Sequence[str]] | None = None,
    conditions: Sequence[Conditions] | None = None,
    slow_conditions: Sequence[str] = (),
    method: Method = "neighbours",
    false_alarm_rate: float = 0.01,
    order: int | None = None,
    window: int | None = None,
    overlap: float = 0.5,
    seed: int = 0,
    mapper: Mapper = threaded_map,
) -> Baseline:
    """Learn from records of the undamaged structure, given in order of time.

    `pairs` names the neighbouring sensors; without it they are adjacent channels. `conditions` gives
    each record's measured temperature or the like, or `slow_conditions` names the slow channels that hold it.
    `false_alarm_rate` is per record, over all sensors. `order` and `window` are chosen from the data unless given.
    """
    given = _named([records] if isinstance(records, Record) else records)
    if slow_conditions and conditions is not None:
        raise SettingError("give --conditions or --slow-conditions, not both.")
    chosen = evenly(len(given), MOST_RECORDS)
    preview = Preview.of([given[index] for index in chosen], slow_conditions)
    layout, notes = preview.layout(pairs)
    most = MOST_RECORDS if len(layout.names) <= _FEW_CHANNELS else MOST_RECORDS // 2
    chosen = evenly(len(given), most)
    names, values = _condition_values(given, chosen, conditions)
    if len(given) > most:
        notes.insert(0, f"{most} of the {len(given)} records were used, evenly spread.")

    typical, longest = preview.typical_length, longest_segment(preview.typical_length)
    sources = listing((record.source for record in given), most=3)
    with concerning(sources):
        bands = choose_bands(excerpts(preview.records, longest), longest)
        segment = choose_segment(bands, longest)
        if window is None:
            window = choose_window(segment, max(segment, typical / ceil(typical / preview.block_length - 1e-9)), order)
        check_window(window)
        fpe = fpe_curve(preview.records, window)
    order = choose_order(fpe) if order is None else order
    settings = Settings(
        preview.records[0].rate,
        method,
        false_alarm_rate,
        window,
        overlap,
        order,
        segment,
        bands,
        int(typical),
        seed,
        fpe,
    )

    extractor = BlockExtractor(settings, layout, preview.block_length, most // len(chosen), slow_conditions)
    del preview  # It is as large as all that follows.
    tasks = [(number, given[index], row) for number, (index, row) in enumerate(zip(chosen, values, strict=True))]
    runs: dict[tuple[int, int], list[PieceFeatures]] = {}
    for number, pieces in enumerate(mapper(extractor, tasks)):
        for piece in pieces:
            runs.setdefault((number, piece.period), []).append(piece)
    baseline = Baseline(settings, layout, _gathered(list(runs.values()), settings, sources), (*names, *slow_conditions))
    baseline, remarks = without_outliers(baseline, [run[0].source for run in runs.values()])
    pieces = [piece for run in runs.values() for piece in run]
    read = list(dict.fromkeys(note for piece in pieces for note in piece.notes))[:_READING_NOTES]
    losses = dict.fromkeys(loss for piece in pieces for loss in piece.losses)
    return replace(baseline, notes=(*read, *notes, *losses, *remarks))


def _named(records: Iterable[Record | Stored]) -> list[Record | Stored]:
    given = list(records)
    if not all(isinstance(record, Record | Stored) for record in given):
        raise RecordError("give records: spanwatch.read(path), or spanwatch.Record(samples, rate) for an array.")
    return [
        replace(record, source=f"record {number}")
        if isinstance(record, Record) and record.source == "record"
        else record
        for number, record in enumerate(given, start=1)
    ]


def _condition_values(
    records: Sequence[Record | Stored], chosen: list[int], conditions: Sequence[Conditions] | None
) -> tuple[tuple[str, ...], list[Floats]]:
    """The conditions' names, and their values for the chosen records."""
    rows = [{}] * len(records) if conditions is None else conditions
    if len(rows) != len(records):
        raise RecordError(f"there are {len(records)} records and {len(rows)} sets of conditions. Give one for each.")
    names, values = tuple(rows[0]) if rows else (), []
    for index in chosen:
        with concerning(records[index].source):
            values.append(as_values(rows[index], names))
    return names, values


def _gathered(runs: list[list[PieceFeatures]], settings: Settings, sources: str) -> TrainingSet:
    """Each run of pieces counts as one record."""
    found = [(block, origin) for origin, run in enumerate(runs) for piece in run for block in piece.blocks]
    if len(found) < FEWEST_BLOCKS:
        losses = [loss for run in runs for piece in run for loss in piece.losses]
        raise RecordError(
            f"{sources}: too little usable data for a baseline: {len(found)} blocks of at least "
            f"{shortest_block(settings)} samples, where {FEWEST_BLOCKS} are needed. "
            + " ".join([*losses[:2], "Give more or longer records, a shorter --window, or fewer --channels."])
        )
    blocks, origins = zip(*found, strict=True)
    _check_distinct(blocks, [runs[origin][0].source for origin in origins])
    return TrainingSet(blocks, origins)


def _check_distinct(blocks: Sequence[Features], sources: list[str]) -> None:
    seen: dict[bytes, int] = {}
    for index, block in enumerate(blocks):
        twin = seen.setdefault(block.residual_variance.tobytes(), index)
        if twin != index:
            raise RecordError(
                f"{sources[index]}: it repeats samples of {sources[twin]}, which would make the undamaged "
                "structure look steadier than it is. Give each record once."
            )
