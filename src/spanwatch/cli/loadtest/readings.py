import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import spanwatch
from spanwatch.cli.model_options import named_numbers
from spanwatch.cli.options import Channels, Files, Json, Overwrite, Part, Rate, SameStart, comma_list, joined_files
from spanwatch.cli.output import for_each_file, say, say_json, say_notes, say_table, stopping_on_bad_input
from spanwatch.errors import SettingError, suggestion
from spanwatch.io.overwriting import check_unused

if TYPE_CHECKING:
    from spanwatch.cli.loadtest.gauge_channels import Sources
    from spanwatch.loadtest.logger.results import LoggedTest, Span

_NOMINAL_REMEDY = "Name each case once, with a decimal point and no unit: half=50,full=100"
_GAUGES_SHOWN = 6


def readings(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="READINGS.csv", help="The table to write.")],
    model: Annotated[
        Path | None, typer.Option(metavar="MODEL.toml", help="Take the gauges, and the cases in order, from a model.")
    ] = None,
    cases: Annotated[
        str | None, typer.Option(metavar="A,B,-,A", help="Each loaded plateau's case. Repeats are averaged; - skips.")
    ] = None,
    gauge: Annotated[
        list[str] | None, typer.Option(metavar="NAME=CHANNEL*FACTOR", help="A gauge's channel, as sag=LVDT1*-0.001.")
    ] = None,
    load: Annotated[str | None, typer.Option(metavar="CHANNEL", help="The channel that measures the load.")] = None,
    nominal: Annotated[
        str | None, typer.Option(metavar="LOAD", help="Scale to this load, in the channel's unit: 100, or A=50,B=100.")
    ] = None,
    unloaded: Annotated[
        str | None, typer.Option(metavar="T,T", help="A time within each unloaded hold, in seconds from the start.")
    ] = None,
    zero: Annotated[
        Literal["line", "before", "after"], typer.Option(help="Measure from a line between two zeros, or from one.")
    ] = "line",
    shortest: Annotated[float, typer.Option(metavar="SECONDS", help="Pass over loads held for less.")] = 5.0,
    holds: Annotated[
        str | None, typer.Option(metavar="T-T,T-T", help="Every hold's start and end, in place of the search.")
    ] = None,
    rate: Rate = None,
    channels: Channels = None,
    part: Part = None,
    same_start: SameStart = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Take readings from the load plateaus in loggers' records. Each file is one test."""
    from spanwatch.cli.loadtest.gauge_channels import gauge_channels

    with stopping_on_bad_input(output, as_json):
        check_unused(output, overwrite, [*(name for file in files for name in joined_files(file)), model])
        structure = spanwatch.read_model(model) if model else None
        names, sources = comma_list(cases), _sources(gauge or [])
        loads = None if nominal is None else _nominal(nominal)
        times = None if unloaded is None else [_number(time, "--unloaded") for time in unloaded.split(",")]
        spans = None if holds is None else [_span(span) for span in holds.split(",")]
        if structure:
            names = names or list(structure.load_cases)
            _check_known([name for name in names if name != "-"], list(structure.load_cases), "load case")
            _check_known(list(sources), list(structure.gauges), "gauge")

    tests: dict[str, dict[str, dict[str, float]]] = {}

    def report(file: str) -> bool:
        record = spanwatch.read(joined_files(file), rate, part=part, same_start=same_start)
        gauges, notes = gauge_channels(record, sources, comma_list(channels), structure, load)
        found = spanwatch.find_readings(
            record,
            names,
            gauges=gauges,
            load=load,
            nominal=loads,
            unloaded=times,
            zero=zero,
            shortest=shortest,
            holds=spans,
        )
        test = file if Path(file).stem in tests else Path(file).stem
        tests[test] = found.readings
        if as_json:
            say_json({"file": file, "test": test, **found.to_dict(), "notes": [*found.notes, *notes, *record.notes]})
        else:
            _describe(file, found)
            say_notes([*found.notes, *notes, *record.notes])
        return bool(found.warnings)

    def finish(errors: list[str]) -> None:
        if tests:
            spanwatch.write_readings(tests, output)
            if not as_json:
                say(f"Wrote {output}, with {len(tests)} test(s).")

    for_each_file(files, "Reading", as_json, report, finish=finish)


def _check_known(names: list[str], known: list[str], kind: str) -> None:
    from spanwatch.record import absent

    if unknown := absent(names, known):
        raise SettingError(f"the model has no {kind} '{unknown[0]}'. {suggestion(unknown[0], known)}")


def _sources(entries: list[str]) -> "Sources":
    sources: Sources = {}
    for entry in entries:
        name, _, channel = (part.strip() for part in entry.partition("="))
        if not (name and channel) or name in sources:
            raise SettingError(f"--gauge cannot use '{entry}'. Name each gauge once, as sag=LVDT1 or sag=LVDT1*-0.001")
        sources[name] = (channel, 1.0)
        with suppress(ValueError):  # What follows a star may be part of the channel's name.
            before, factor = channel.rsplit("*", 1)
            sources[name] = (before, float(factor))
    return sources


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise SettingError(f"{option} cannot use '{text}'. Give a number, with a decimal point and no unit.") from None


def _nominal(text: str) -> float | dict[str, float]:
    if "=" not in text:
        return _number(text, "--nominal")
    return named_numbers([text], "--nominal", _NOMINAL_REMEDY, signed=True)


def _span(text: str) -> "Span":
    if not (match := re.fullmatch(r"\s*(\d+\.?\d*)\s*-\s*(\d+\.?\d*)\s*", text)):
        raise SettingError(f"--holds cannot use '{text}'. Give seconds from the start, as 0-30,45-120.")
    return float(match[1]), float(match[2])


def _describe(file: str, found: "LoggedTest") -> None:
    gauges = list(found.plateaus[0].readings)
    rows = {span: ["(unloaded)", ""] for span in found.unloaded}
    for plateau in found.plateaus:
        cells = [f"{plateau.readings[g]:.5g} ± {plateau.noise[g]:.2g}" for g in gauges[:_GAUGES_SHOWN]]
        load = "" if plateau.load is None else f"{plateau.load:.5g}"
        rows[plateau.span] = [plateau.case or "(left out)", load, *("" if "nan" in cell else cell for cell in cells)]
    say(f"{file}: {len(found.plateaus)} loaded plateau(s)")
    say_table(
        ["From (s)", "To (s)", "Case", "Load", *gauges[:_GAUGES_SHOWN]],
        ([f"{start:.1f}", f"{end:.1f}", *cells] for (start, end), cells in sorted(rows.items())),
    )
    for warning in found.warnings:
        say(f"  Warning: {warning}")
    if len(gauges) > _GAUGES_SHOWN:
        say_notes([f"{len(gauges) - _GAUGES_SHOWN} more gauge(s) are in the table that is written."])
