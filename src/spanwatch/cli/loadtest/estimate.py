from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import spanwatch
from spanwatch.cli.members import blind_spots, say_members
from spanwatch.cli.options import Json, Overwrite, Remark, Report
from spanwatch.cli.output import for_each_file, say, say_json, say_notes, say_table, stopping_on_bad_input
from spanwatch.errors import SettingError, concerning
from spanwatch.io.overwriting import PAGE_MARK, check_output, check_unused

if TYPE_CHECKING:
    from spanwatch import Estimate, Estimator, PaperEstimator

_MEMBERS_SHOWN = 15

type Tests = Mapping[str, Any]


def estimate(
    estimator: Annotated[Path, typer.Argument(metavar="ESTIMATOR", help="A file written by `loadtest train`.")],
    readings: Annotated[
        Path, typer.Argument(metavar="READINGS", help="A table with the columns test,case,<gauge>,...")
    ],
    reference: Annotated[
        Path | None, typer.Option(metavar="READINGS", help="Readings of the undamaged structure, to measure loss from.")
    ] = None,
    calibrated: Annotated[
        Path | None, typer.Option(metavar="MODEL.toml", help="Write the model as built, from the last test.")
    ] = None,
    report: Report = None,
    remark: Remark = "",
    overwrite: Overwrite = False,
    seed: Annotated[int | None, typer.Option(min=0, help="Seed of the Markov chain. Default: the estimator's.")] = None,
    as_json: Json = False,
) -> None:
    """Say which members have lost stiffness, and how much. Each has an interval and a probability."""
    with stopping_on_bad_input(estimator, as_json):
        if report:
            check_output(report, [], PAGE_MARK)
        if calibrated:
            check_unused(calibrated, overwrite, [estimator, readings, reference, report])
    trained, tests = opened_test(estimator, readings, reference, as_json)
    kept: list[Estimate] = []

    def judge(test: str) -> bool:
        with concerning(f"{readings}, {test}"):
            found = trained.estimate(tests[test], test, seed=seed)
        kept.append(found)
        tell_estimate(found, as_json)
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
        if calibrated:
            _write_calibrated(kept[-1] if kept else None, calibrated)

    for_each_file(list(tests), "Estimating", as_json, judge, within=readings, finish=finish)


def opened_test(
    estimator: Path, readings: Path, reference: Path | None, as_json: bool
) -> tuple[Estimator | PaperEstimator, Tests]:
    with stopping_on_bad_input(estimator, as_json):
        trained = spanwatch.load_estimator(estimator)
    if reference is not None:
        with stopping_on_bad_input(reference, as_json):
            undamaged = spanwatch.read_readings(reference)
            with concerning(reference):
                trained = trained.calibrated(undamaged.values())
    with stopping_on_bad_input(readings, as_json):
        return trained, spanwatch.read_readings(readings)


def _write_calibrated(found: Estimate | None, path: Path) -> None:
    if found is None or found.calibrated_model is None:
        raise SettingError(
            f"{path} was not written. It needs an estimator that the default method trained on a model, and a last "
            "test whose readings the model explains."
        )
    notes = [f"Calibrated on the test {found.test}, which was {found.verdict}.", *found.findings]
    spanwatch.write_model(found.calibrated_model, path, notes)


def tell_estimate(found: Estimate, as_json: bool) -> None:
    from spanwatch.loadtest.deliverables.wording import RATING_HEADINGS, rating_notes, rating_rows

    if as_json:
        say_json(found.to_dict())
        return
    say(f"{found.test}: {found.verdict.upper()}")
    say(f"  {found.reason}")
    say_members(found, _MEMBERS_SHOWN)
    say_notes(blind_spots(found.unobservable, found.indistinguishable))
    say_notes(f"As built, {finding}." for finding in found.findings if finding not in found.reason)
    if rating := found.deliverables.rating:
        say(f"  Rating factors for the truck {rating['truck']}: {rating['formula']}")
        say_table(RATING_HEADINGS, rating_rows(rating))
        say_notes(rating_notes(rating))
