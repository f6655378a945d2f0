from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from spanwatch.cli.options import Json, Seed
from spanwatch.cli.output import progress, say, say_json, say_table, stopping_on_bad_input
from spanwatch.io.overwriting import PAGE_MARK, check_output


def reproduce(
    only: Annotated[Literal["bridge", "tunnel", "static"] | None, typer.Option(help="Run one study.")] = None,
    report: Annotated[Path, typer.Option(metavar="PAGE.html", help="Where to write the report.")] = Path(
        "spanwatch-studies.html"
    ),
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Run both papers' studies, beside their figures. It takes a few minutes, on our reconstructions."""
    from spanwatch.examples.studies import bridge_study, static_study, tunnel_study
    from spanwatch.report.page import write_page

    studies = {"bridge": bridge_study, "tunnel": tunnel_study, "static": static_study}
    remark, everything = "The structures are reconstructions, and every record and reading of ours is simulated.", []
    with stopping_on_bad_input(report, as_json):
        check_output(report, [], PAGE_MARK)
    say(remark, err=as_json)
    for name in [only] if only else studies:
        with progress(f"Running the {name} study"):
            rows = list(studies[name](seed))
        everything += rows
        for title in dict.fromkeys(row.study for row in rows):
            part = [row for row in rows if row.study == title]
            if as_json:
                for row in part:
                    say_json(asdict(row))
            else:
                say()
                say(title)
                say_table(["Case", "Published", "Ours", ""], ([r.case, r.published, r.ours, r.outcome] for r in part))
    with stopping_on_bad_input(report):
        write_page("studies", report, rows=everything, seed=seed, remark=remark)
    say(err=as_json)
    say(f"The report is {report}.", err=as_json)
