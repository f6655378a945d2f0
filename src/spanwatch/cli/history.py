from pathlib import Path
from typing import Annotated

import typer

import spanwatch
from spanwatch.cli.options import Json, SiteFile
from spanwatch.cli.output import say, say_json, stopping_on_bad_input
from spanwatch.io.overwriting import check_output


def history(
    site: SiteFile,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Export to this file instead.")] = None,
    as_json: Json = False,
) -> None:
    """Print a monitored site's records, in order of time."""
    from spanwatch.monitor.history import COLUMNS, export_history, flat

    with stopping_on_bad_input(site, as_json):
        settings = spanwatch.read_site(site)
        if csv is not None:
            check_output(csv, [], ",".join(COLUMNS).encode())
            export_history(settings, csv)
            return
        for line in spanwatch.history(settings):
            if as_json:
                say_json(line)
            else:
                row = flat(line)
                score = "" if row["score"] is None else f"{row['score']:.1f}"
                details = "  ".join(
                    filter(None, [row["place"], row["faulty_sensors"], line.get("error"), "ALARM" * row["alarm"]])
                )
                when = row["time"][:16].replace("T", " ")
                say(f"{when}  {row['verdict']:12} {score:>6}  {row['file']}  {details}".rstrip())
