from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import spanwatch
from spanwatch.cli.loadtest.blind_spots import blind_spots
from spanwatch.cli.model_options import Model
from spanwatch.cli.options import Json, Overwrite, Remark, Report, Seed, comma_list
from spanwatch.cli.output import progress, say, say_json, say_notes, say_table, stopping_on_bad_input
from spanwatch.errors import SettingError, concerning, listing
from spanwatch.io.overwriting import PAGE_MARK, check_output, check_unused

if TYPE_CHECKING:
    from spanwatch import Plan

_MEMBERS_SHOWN = 30


def plan(
    model: Model,
    gauges: Annotated[int | None, typer.Option(metavar="N", help="Choose the best N gauges.")] = None,
    cases: Annotated[int | None, typer.Option(metavar="N", help="Choose the best N load cases.")] = None,
    nodes: Annotated[str | None, typer.Option(metavar="A,B,C", help="The nodes within reach. Default: all.")] = None,
    measures: Annotated[
        str | None, typer.Option(metavar="uy,rz,strain", help="What gauges may read. Default: as the model's do.")
    ] = None,
    keep: Annotated[str | None, typer.Option(metavar="A,B,C", help="Gauges that stay where they are.")] = None,
    minimise: Annotated[
        Literal["variance", "worst"],
        typer.Option(help="The losses' summed variance, or the worst member's detectable loss."),
    ] = "variance",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PLANNED.toml", help="Write the improved model.")
    ] = None,
    report: Report = None,
    remark: Remark = "",
    overwrite: Overwrite = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Say what a test would detect, and choose gauges and loads."""
    with stopping_on_bad_input(model, as_json), progress("Planning"):
        given = {"nodes": nodes, "measures": measures, "keep": keep}
        limits = {key: comma_list(names) for key, names in given.items() if names is not None}
        if (output or limits) and gauges is None and cases is None:
            raise SettingError("there is nothing to choose. Say how many --gauges or --cases you can have.")
        if output:
            check_unused(output, overwrite, [model, report])
        if report:
            check_output(report, [model], PAGE_MARK)
        structure = spanwatch.read_model(model)
        with concerning(model):
            found = spanwatch.plan_test(structure, gauges, cases, candidates=limits, minimise=minimise, seed=seed)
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
    say("The smallest loss that nine tests in ten would detect (and with a reference test):")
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
            say(f"  Load cases: {listing(layout.structure.load_cases, most=60)}")
        say_notes(blind_spots((), layout.visibility.indistinguishable))
    say_notes(found.notes)
