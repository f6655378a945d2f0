from pathlib import Path
from typing import Annotated, Literal

import typer

import spanwatch
from spanwatch.cli.model_options import Damage, losses
from spanwatch.cli.options import Json, Seed
from spanwatch.cli.output import progress, say, say_json, stopping_on_bad_input
from spanwatch.errors import FileError, SettingError, concerning

_RANGE = "VALUE|LOW:HIGH"
_MOST_RECORDS = 100_000


def simulate(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, or building, cable-stayed or tunnel.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write the CSV files.")],
    name: Annotated[str, typer.Option(help="The files are NAME_001.csv and so on.")] = "simulated",
    records: Annotated[int, typer.Option(min=1, max=_MOST_RECORDS, help="How many.")] = 1,
    seconds: Annotated[float, typer.Option(help="The length of each.")] = 60,
    rate: Annotated[float, typer.Option(metavar="HZ", help="The sampling rate.")] = 100,
    damage: Damage = None,
    load: Annotated[
        Literal["white", "coloured", "moving", "hammer"], typer.Option(help="How the load varies.")
    ] = "white",
    case: Annotated[
        str | None, typer.Option(help="The load case that says where it acts. Default: every node.")
    ] = None,
    amplitude: Annotated[str, typer.Option(metavar=_RANGE, help="A factor on the load.")] = "1",
    damping: Annotated[str, typer.Option(metavar=_RANGE, help="The damping ratio of every mode.")] = "0.02",
    temperature: Annotated[str, typer.Option(metavar=_RANGE, help="In °C. The model holds at 15.")] = "15",
    snr: Annotated[str, typer.Option(metavar=_RANGE, help="Signal over sensor noise, in dB.")] = "26",
    fault: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SENSOR=KIND", help="dead, noise, clipped, spikes, reversed, gain, drift, hum or swapped."
        ),
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write simulated vibration records of a model. They show what a sensor layout would detect.

    A range LOW:HIGH is drawn afresh for each record. The temperatures go to NAME.conditions.txt.
    """
    import zlib

    import numpy as np

    from spanwatch.io.tables.writer import write_rows
    from spanwatch.io.text.writer import write_csv
    from spanwatch.simulation.sensor_faults import with_fault

    paths = [output / f"{name}_{number + 1:0{max(3, len(str(records)))}}.csv" for number in range(records)]
    with stopping_on_bad_input(model, as_json), progress("Simulating", records) as advance:
        given = {"amplitude": amplitude, "damping": damping, "temperature": temperature, "snr": snr}
        ranges = {option: _range(option, text) for option, text in given.items()}
        if existing := next(filter(Path.exists, paths), None):
            raise FileError(f"{existing}: it exists already. Choose another --name or folder, or delete it.")
        structure = _structure(model)
        with concerning(model):
            simulator = spanwatch.Simulator(structure, losses(damage), case=case)
        # With the name in the seed, undamaged and damaged records never share a load by accident.
        rng = np.random.default_rng([seed, zlib.crc32(name.encode(errors="replace"))])
        rows: list[list[str | float]] = [["file", "temperature"]]
        for path in paths:
            drawn, own_seed = (
                {option: rng.uniform(*bounds) for option, bounds in ranges.items()},
                int(rng.integers(2**62)),
            )
            record = simulator.record(seconds, rate, load=load, seed=own_seed, load_seed=None, **drawn)
            for sensor, _, kind in (entry.rpartition("=") for entry in fault or ()):
                record = with_fault(record, sensor, kind.strip(), own_seed)
            write_csv(record, path)
            rows.append([path.name, round(drawn["temperature"], 2)])
            if as_json:
                say_json({"file": str(path), "simulated": True, **drawn})
            advance()
        write_rows(rows, output / f"{name}.conditions.txt")
    if not as_json:
        lowest = ", ".join(f"{1 / period:.3g}" for period in simulator.modes.periods[:5] if period)
        say(f"Wrote {records} simulated record(s) to {output}. The lowest natural frequencies are {lowest} Hz.")


def _structure(model: str) -> "spanwatch.Structure":
    from spanwatch.examples.building import building
    from spanwatch.examples.cable_stayed import cable_stayed_bridge
    from spanwatch.examples.tunnel import tunnel_ring

    shipped = {"building": building, "cable-stayed": cable_stayed_bridge, "tunnel": tunnel_ring}
    return shipped[model]() if model in shipped and not Path(model).is_file() else spanwatch.read_model(model)


def _range(option: str, text: str) -> tuple[float, float]:
    try:
        bounds = [float(part) for part in text.split(":", maxsplit=1)]
        if not abs(sum(bounds)) < 1e30:
            raise ValueError(text)
    except ValueError:
        raise SettingError(f"--{option} is '{text}'. Give a number, or a range such as 5:30.") from None
    return min(bounds), max(bounds)
