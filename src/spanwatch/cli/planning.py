"""What the plans of load tests and of accelerometers have in common."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import spanwatch
from spanwatch.cli.members import blind_spots
from spanwatch.cli.options import comma_list
from spanwatch.cli.output import progress, say, say_json, say_notes, say_table, stopping_on_bad_input
from spanwatch.errors import SettingError, concerning, listing
from spanwatch.io.overwriting import PAGE_MARK, check_output, check_unused

if TYPE_CHECKING:
    from spanwatch import Plan, Structure

_MEMBERS_SHOWN = 30

Nodes = Annotated[str | None, typer.Option(metavar="A,B,C", help="The nodes within reach. Default: all.")]
Keep = Annotated[str | None, typer.Option(metavar="A,B,C", help="Gauges that stay where they are.")]
Minimise = Annotated[
    Literal["variance", "worst"],
    typer.Option(help="The losses' summed variance, or the worst member's detectable loss."),
]
Planned = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="PLANNED.toml", help="Write the improved model.")
]


def limits_from(**given: str | None) -> dict[str, list[str] | None]:
    return {key: comma_list(names) for key, names in given.items() if names is not None}


def run_plan(
    planner: Callable[[Structure], Plan],
    model: Path,
    output: Path | None,
    report: Path | None,
    remark: str,
    *,
    overwrite: bool,
    as_json: bool,
    lacking: str,
) -> None:
    """`lacking` names the options that should have been given."""
    with stopping_on_bad_input(model, as_json), progress("Planning"):
        if lacking:
            raise SettingError(f"there is nothing to choose. Say how many {lacking} you can have.")
        if output:
            check_unused(output, overwrite, [model, report])
        if report:
            check_output(report, [model], PAGE_MARK)
        structure = spanwatch.read_model(model)
        with concerning(model):
            found = planner(structure)
        if output and found.planned:
            spanwatch.write_model(found.planned.structure, output, [f"Planned from {model.name}.", *found.notes])
        if report:
            spanwatch.plan_report(found, report, inputs=[model], remark=remark)
    if as_json:
        say_json({"file": str(model), **found.to_dict()})
        return
    _describe(found)
    if found.planned:
        say(f"Wrote {output}." if output else "Add -o PLANNED.toml to write the model with this layout.")


def _describe(found: Plan) -> None:
    say(f"{next(iter(found.layouts.values())).heading}:")
    names = found.least_seen()
    say_table(
        ["Member", *map(str.capitalize, found.layouts)],
        ([name, *(layout.worded(name) for layout in found.layouts.values())] for name in names[:_MEMBERS_SHOWN]),
    )
    if len(names) > _MEMBERS_SHOWN:
        say_notes([f"These are the {_MEMBERS_SHOWN} least visible of {len(names)}. --json and --report list them all."])
    for title, layout in found.layouts.items():
        say(f"{title.capitalize()}: {layout.summary}")
        if layout is found.planned:
            say(f"  Gauges: {listing(layout.structure.gauges, most=60)}")
        if layout is found.planned and layout.cases:
            say(f"  Load cases: {listing(layout.cases, most=60)}")
        say_notes(blind_spots((), layout.visibility.indistinguishable))
    say_notes(found.notes)
