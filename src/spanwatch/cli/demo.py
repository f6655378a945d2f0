import io
import json
import shlex
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from spanwatch.cli.options import Json, Seed
from spanwatch.cli.output import BAD_INPUT, progress, say, say_json, say_table, stopping_on_bad_input

_SOUND_RECORDS = 10
_NEW_RECORDS: dict[str, dict[int, float]] = {"a": {}, "b": {4: 0.15}, "c": {4: 0.3}, "d": {2: 0.2}}
_OWN_FILES = """
For your own records:
  spanwatch inspect sound1.csv                       # add --rate HZ if there is no time column
  spanwatch baseline sound*.csv -o site.baseline
  spanwatch assess site.baseline today.csv"""


def demo(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")] = Path(
        "spanwatch-demo"
    ),
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Run the real commands on simulated records of a building with known damage."""
    from spanwatch.examples.building import building_record
    from spanwatch.io.text_record import write_csv

    tell = (lambda text: None) if as_json else say
    sound: dict[Path, dict[int, float]] = {
        output / f"simulated_sound_{n + 1:02}.csv": {} for n in range(_SOUND_RECORDS)
    }
    new = {output / f"simulated_new_{label}.csv": losses for label, losses in _NEW_RECORDS.items()}
    baseline = output / "simulated.baseline"
    tell(f"Writing simulated records of a six-storey building in the wind to {output}. They are not measurements.")
    with stopping_on_bad_input(output, as_json), progress("Simulating"):
        for index, (path, losses) in enumerate((sound | new).items()):
            write_csv(building_record(losses, seed=100 * seed + index), path)

    tell(f"\n$ spanwatch baseline {shlex.quote(str(output))}/simulated_sound_*.csv -o {shlex.quote(str(baseline))}")
    tell(_run(context, "baseline", "-o", baseline, "--", *sound))
    tell(f"$ spanwatch assess {shlex.quote(str(baseline))} {shlex.quote(str(output))}/simulated_new_*.csv --json")
    findings = [json.loads(line) for line in _run(context, "assess", "--json", "--", baseline, *new).splitlines()]
    truths = [_truth(losses) for losses in new.values()]
    if as_json:
        for finding, truth in zip(findings, truths, strict=True):
            say_json({**finding, "simulated": True, "truth": truth})
        return
    say_table(
        ["Record", "Simulated truth", "Finding", "Severity index"],
        (
            [Path(f["file"]).name, truth, _finding(f), f"{f['severity']:.2f}"]
            for f, truth in zip(findings, truths, strict=True)
        ),
    )
    say(_OWN_FILES)


def _run(context: typer.Context, *arguments: object) -> str:
    """What the command prints."""
    with redirect_stdout(io.StringIO()) as printed:
        status = context.find_root().command.main(list(map(str, arguments)), standalone_mode=False)
    if status == BAD_INPUT:
        raise typer.Exit(BAD_INPUT)
    return printed.getvalue()


def _truth(losses: dict[int, float]) -> str:
    places = [f"{loss:.0%} lost between floor{storey - 1} and floor{storey}" for storey, loss in losses.items()]
    return "; ".join(places) or "sound"


def _finding(line: dict[str, Any]) -> str:
    return " between ".join([line["verdict"], *(" and ".join(place["between"]) for place in line["locations"][:1])])
