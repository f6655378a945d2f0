import io
import json
import shlex
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from spanwatch.cli.options import Json, Seed
from spanwatch.cli.output import BAD_INPUT, progress, say, say_json, say_table, stopping_on_bad_input

_UNDAMAGED_RECORDS = 10
_NEW_RECORDS: dict[str, dict[int, float]] = {"a": {}, "b": {4: 0.15}, "c": {4: 0.3}, "d": {2: 0.2}}
_LOAD_TESTS: dict[str, dict[str, float]] = {"spring": {}, "autumn": {"deck1": 0.25, "brace2": 0.35}}
_OWN_FILES = """
For your own vibration records (add --rate HZ if they have no time column):
  spanwatch inspect undamaged1.csv
  spanwatch baseline undamaged*.csv -o site.baseline   (with --model model.toml, for each member's loss)
  spanwatch assess site.baseline today.csv
For your own load test (start from footbridge.toml):
  spanwatch loadtest train model.toml -o site.estimator
  spanwatch loadtest estimate site.estimator readings.csv"""


def demo(
    context: typer.Context,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")] = Path(
        "spanwatch-demo"
    ),
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find known damage in simulated records and load tests."""
    show = _Demo(context, output, seed, as_json)
    with stopping_on_bad_input(output, as_json), progress("Running the demo"):
        show.tell(f"Writing simulated records and readings to {output}. They are not measurements.")
        show.vibration()
        show.load_test()
    show.tell(f"\nOpen the reports in a browser: {output}/simulated_vibration.html and simulated_loadtest.html")
    show.tell(_OWN_FILES)


class _Demo:
    def __init__(self, context: typer.Context, folder: Path, seed: int, as_json: bool) -> None:
        self._context, self._folder, self._seed, self._as_json = context, folder, 100 * seed, as_json

    def vibration(self) -> None:
        from spanwatch.examples.building import building, building_record
        from spanwatch.io.models.toml_file import write_model
        from spanwatch.io.text.writer import write_csv

        self.tell("\nVibration of a six-storey building in the wind")
        undamaged = [self._folder / f"simulated_sound_{number + 1:02}.csv" for number in range(_UNDAMAGED_RECORDS)]
        new = {self._folder / f"simulated_new_{label}.csv": losses for label, losses in _NEW_RECORDS.items()}
        for index, path in enumerate([*undamaged, *new]):
            write_csv(building_record(new.get(path), seed=self._seed + index), path)
        baseline, model = self._folder / "simulated.baseline", self._folder / "simulated_building.toml"
        write_model(building(), model)
        self.tell(self._run("baseline", "--model", model, "-o", baseline, files=("simulated_sound_*.csv", undamaged)))
        lines = self._run(
            "assess", "--json", *self._report("vibration"), baseline, files=("simulated_new_*.csv", list(new))
        )
        truths = [
            "; ".join(
                f"{loss:.0%} of storey{storey}, between floor{storey - 1} and floor{storey}"
                for storey, loss in losses.items()
            )
            for losses in new.values()
        ]
        self._compare("Record", lines, truths, _record_row)

    def load_test(self) -> None:
        from spanwatch.examples.static import footbridge, model_text, simulate_test
        from spanwatch.io.files import written_whole
        from spanwatch.io.tables.readings import write_readings

        self.tell("\nLoad tests of a truss footbridge")
        model, estimator = self._folder / "footbridge.toml", self._folder / "simulated.estimator"
        if model.exists() and model.read_bytes() != model_text("footbridge").encode():  # The user has edited it.
            model = self._folder / "simulated_footbridge.toml"
        with written_whole(model) as file:
            file.write(model_text("footbridge").encode())
        tests = enumerate(_LOAD_TESTS.items(), start=self._seed)
        readings = self._folder / "simulated_readings.csv"
        write_readings(
            {name: simulate_test(footbridge(), damage, seed=seed) for seed, (name, damage) in tests}, readings
        )
        self.tell(self._run("loadtest", "train", model, "-o", estimator))
        lines = self._run("loadtest", "estimate", "--json", *self._report("loadtest"), estimator, readings)
        self._compare("Test", lines, list(map(_shares, _LOAD_TESTS.values())), _test_row)

    def _report(self, name: str) -> tuple[str | Path, ...]:
        return "--report", self._folder / f"simulated_{name}.html", "--remark", "Simulated data"

    def tell(self, text: str) -> None:
        for line in () if self._as_json else text.split("\n"):
            say(line)

    def _run(self, *arguments: str | Path, files: tuple[str, list[Path]] = ("", [])) -> str:
        """Show the command as it would be typed, run it, and return what it prints."""
        pattern, paths = files
        typed = shlex.join(map(str, arguments)) + (f" {shlex.quote(str(self._folder))}/{pattern}" if pattern else "")
        self.tell(f"$ spanwatch {typed}")
        with redirect_stdout(io.StringIO()) as printed:
            status = self._context.find_root().command.main(list(map(str, [*arguments, *paths])), standalone_mode=False)
        if status == BAD_INPUT:
            raise typer.Exit(BAD_INPUT)
        return printed.getvalue().rstrip()

    def _compare(
        self, heading: str, lines: str, truths: list[str], row: Callable[[dict[str, Any]], tuple[str, str]]
    ) -> None:
        findings = list(zip(map(json.loads, lines.splitlines()), (truth or "sound" for truth in truths), strict=True))
        if self._as_json:
            for finding, truth in findings:
                say_json({**finding, "simulated": True, "truth": truth})
        else:
            rows = ((name, truth, found) for finding, truth in findings for name, found in [row(finding)])
            say_table([heading, "Simulated truth", "Finding"], rows)


def _record_row(line: dict[str, Any]) -> tuple[str, str]:
    places = (f" between {' and '.join(place['between'])}" for place in line["locations"])
    return Path(line["file"]).name, _with_losses(line["verdict"] + next(places, ""), line)


def _test_row(line: dict[str, Any]) -> tuple[str, str]:
    return line["test"], _with_losses(line["verdict"], line)


def _with_losses(finding: str, line: dict[str, Any]) -> str:
    losses = {name: member["loss"] for name, member in line["members"].items() if member["probability"] > 0.5}
    return ": ".join(filter(None, [finding, _shares(losses)]))


def _shares(losses: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {loss:.0%}" for name, loss in losses.items())
