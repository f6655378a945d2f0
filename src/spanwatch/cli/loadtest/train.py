from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import spanwatch
from spanwatch.cli.model_options import Model
from spanwatch.cli.options import Json, Seed, check_output
from spanwatch.cli.output import progress, say, say_json, say_notes, say_table, stopping_on_bad_input
from spanwatch.errors import SettingError, concerning, listing


def train(
    model: Model,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="ESTIMATOR", help="The file to write.")],
    method: Annotated[
        Literal["refined", "paper"],
        typer.Option(help="paper is the published procedure, which fails on noisy readings."),
    ] = "refined",
    share: Annotated[float | None, typer.Option(help="paper: the share of the grid's patterns to train on.")] = None,
    noise: Annotated[float, typer.Option(help="paper: uniform noise on the training and test readings.")] = 0.0,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train an estimator on simulated damage to the model."""
    with stopping_on_bad_input(model, as_json), progress("Training"):
        check_output(output, [model])
        if method != "paper" and (share is not None or noise):
            raise SettingError("--share and --noise belong to --method paper. State noise under [uncertainty] instead.")
        structure = spanwatch.read_model(model)
        with concerning(model):
            estimator = (
                spanwatch.PaperEstimator.train(structure, share=share, noise=noise, seed=seed)
                if method == "paper"
                else spanwatch.Estimator.train(structure, seed=seed)
            )
        spanwatch.save_estimator(estimator, output)
    summary = estimator.summary()
    if as_json:
        say_json({"file": str(output), **summary})
        return
    sizes = (
        f"{len(summary['suspects'])} suspects, {len(structure.gauges)} gauges and {len(structure.cases)} load case(s)"
    )
    say(f"Wrote {output}, for {sizes}.")
    if method == "paper":
        say_table(
            ["", "Patterns", "MSE", "R"], (_score_row(stage, summary[stage]) for stage in ("training", "testing"))
        )
    else:
        say(f"  The gauges show {summary['directions']} independent patterns of damage.")
        say_notes(blind_spots(summary["unobservable"], summary["indistinguishable"]))


def blind_spots(unobservable: tuple[str, ...], indistinguishable: tuple[tuple[str, ...], ...]) -> list[str]:
    notes = [f"The gauges cannot see {listing(unobservable)}."] if unobservable else []
    if indistinguishable:
        notes.append(f"The gauges cannot tell apart {listing(' / '.join(group) for group in indistinguishable)}.")
    return notes


def _score_row(stage: str, score: dict[str, Any]) -> list[object]:
    return [stage, score["samples"], f"{score['mse']:.3g}", "" if score["r"] is None else f"{score['r']:.4f}"]
