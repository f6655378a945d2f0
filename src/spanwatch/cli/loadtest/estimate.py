from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import spanwatch
from spanwatch.cli.loadtest.blind_spots import blind_spots
from spanwatch.cli.options import Json, Remark, Report
from spanwatch.cli.output import for_each_file, say, say_json, say_notes, say_table, stopping_on_bad_input
from spanwatch.errors import concerning
from spanwatch.io.overwriting import PAGE_MARK, check_output

if TYPE_CHECKING:
    from spanwatch import Estimate

_MEMBERS_SHOWN = 15


def estimate(
    estimator: Annotated[Path, typer.Argument(metavar="ESTIMATOR", help="A file written by `loadtest train`.")],
    readings: Annotated[
        Path, typer.Argument(metavar="READINGS", help="A table with the columns test,case,<gauge>,...")
    ],
    reference: Annotated[
        Path | None, typer.Option(metavar="READINGS", help="Readings of the undamaged structure, to measure loss from.")
    ] = None,
    report: Report = None,
    remark: Remark = "",
    seed: Annotated[int | None, typer.Option(min=0, help="Seed of the refinement. Default: the estimator's.")] = None,
    as_json: Json = False,
) -> None:
    """Say which members have lost stiffness, and how much. Each has an interval and a probability."""
    with stopping_on_bad_input(estimator, as_json):
        if report:
            check_output(report, [], PAGE_MARK)
        trained = spanwatch.load_estimator(estimator)
    if reference is not None:
        with stopping_on_bad_input(reference, as_json):
            undamaged = spanwatch.read_readings(reference)
            with concerning(reference):
                trained = trained.calibrated(undamaged.values())
    with stopping_on_bad_input(readings, as_json):
        tests = spanwatch.read_readings(readings)

    kept: list[Estimate] = []

    def judge(test: str) -> bool:
        with concerning(f"{readings}, {test}"):
            found = trained.estimate(tests[test], test, seed=seed)
        kept.append(found)
        if as_json:
            say_json(found.to_dict())
        else:
            _describe(found)
        return found.verdict != "healthy"

    def finish(errors: list[str]) -> None:
        if report:
            inputs, origin = (
                filter(None, [estimator, readings, reference]),
                f"Loss is measured from {reference}." * bool(reference),
            )
            spanwatch.loadtest_report(
                trained, kept, report, inputs=inputs, errors=errors, remark=f"{remark} {origin}".strip()
            )

    for_each_file(list(tests), "Estimating", as_json, judge, within=readings, finish=finish)


def _describe(found: "Estimate") -> None:
    say(f"{found.test}: {found.verdict.upper()}")
    say(f"  {found.reason}")
    ranked = sorted(found.members.items(), key=lambda item: (-round(item[1].probability, 2), -item[1].interval[1]))
    say_table(
        ["Member", "Loss", "90% interval", "Probability"],
        (
            [name, f"{member.loss:.1%}", "{:.1%} to {:.1%}".format(*member.interval), f"{member.probability:.2f}"]
            for name, member in ranked[: max(_MEMBERS_SHOWN, sum(m.probability > 0.5 for _, m in ranked))]
        ),
    )
    if len(ranked) > _MEMBERS_SHOWN:
        say_notes(["The least likely members are not shown. --json lists them all."])
    say_notes(blind_spots(found.unobservable, found.indistinguishable))
