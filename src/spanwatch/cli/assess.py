from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import spanwatch
from spanwatch.cli.options import (
    Channels,
    Conditions,
    Files,
    Json,
    Part,
    Rate,
    Remark,
    Report,
    SameStart,
    Scheduler,
    comma_list,
    joined_files,
)
from spanwatch.cli.output import for_each_file, say, say_json, say_notes, say_table, stopping_on_bad_input
from spanwatch.errors import SpanwatchError
from spanwatch.io.overwriting import PAGE_MARK, check_output

if TYPE_CHECKING:
    from spanwatch import Assessment

_SHOULDERS_SHOWN = 2  # pairs, after the distinct places


def assess(
    baseline: Annotated[Path, typer.Argument(metavar="BASELINE", help="A file written by `spanwatch baseline`.")],
    files: Files,
    conditions: Conditions = None,
    report: Report = None,
    remark: Remark = "",
    rate: Rate = None,
    channels: Channels = None,
    part: Part = None,
    same_start: SameStart = False,
    scheduler: Scheduler = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Seed of the clustering. Default: the baseline's.")] = None,
    as_json: Json = False,
) -> None:
    """Say whether the structure has changed, where, and how much."""
    with stopping_on_bad_input(baseline, as_json):
        if report:
            check_output(report, [], PAGE_MARK)
        learned = spanwatch.load_baseline(baseline)
        table = None if conditions is None else spanwatch.ConditionsTable(conditions)
        if seed is not None:
            learned = learned.with_seed(seed)

    stored = [spanwatch.RecordFile(joined_files(file), rate, part=part, same_start=same_start) for file in files]
    with_modes = as_json or bool(report)  # The plain text does not show them.
    results = spanwatch.assess_files(
        learned, stored, channels=comma_list(channels), conditions=table, modes=with_modes, scheduler=scheduler
    )
    said: set[str] = set()
    kept: list[Assessment] = []

    def judge(file: str) -> bool:
        with stopping_on_bad_input(scheduler, as_json):
            found = next(results)
        if isinstance(found, SpanwatchError):
            raise found
        kept.extend([found] if report else [])
        if as_json:
            say_json(found.to_dict())
        else:
            _describe(found, said)
        return found.verdict != "healthy"

    def finish(errors: list[str]) -> None:
        if report:
            inputs = filter(None, [baseline, conditions, *(path for file in stored for path in file.paths)])
            spanwatch.vibration_report(learned, kept, report, inputs=inputs, errors=errors, remark=remark)

    with closing(results):
        for_each_file(files, "Assessing", as_json, judge, finish=finish)


def _describe(found: Assessment, said: set[str]) -> None:
    """A note that many files share is given once."""
    say(f"{found.file}: {found.verdict.replace('_', ' ').upper()}")
    say(f"  {found.reason}")
    if found.verdict == "damaged":
        say(f"  Severity index: {found.severity:.2f} (it grows with damage, and is not a share of stiffness lost)")
    if found.locations:
        places = found.locations[: _SHOULDERS_SHOWN + max(1, sum(place.distinct for place in found.locations))]
        say_table(
            ["Likeliest between", "Score"], ([" and ".join(dict.fromkeys(p.between)), f"{p.score:.3g}"] for p in places)
        )
    if found.windows_dropped:
        say_notes([f"{found.windows_dropped} windows with a gap were dropped, and {found.windows_used} used."])
    say_notes(note for note in found.notes if note not in said)
    said.update(found.notes)
