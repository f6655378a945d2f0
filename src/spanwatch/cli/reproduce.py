from dataclasses import asdict
from typing import Annotated, Literal

import typer

from spanwatch.cli.options import Json, Seed
from spanwatch.cli.output import progress, say, say_json, say_table


def reproduce(
    only: Annotated[Literal["bridge", "tunnel", "static"] | None, typer.Option(help="Run one study.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Run both papers' studies on our reconstructions, beside the published figures. It takes a few minutes."""
    from spanwatch.examples.studies import bridge_study, static_study, tunnel_study

    studies = {"bridge": bridge_study, "tunnel": tunnel_study, "static": static_study}
    if not as_json:
        say("The structures are reconstructions, and every record and reading of ours is simulated.")
    for name in [only] if only else studies:
        with progress(f"Running the {name} study"):
            rows = list(studies[name](seed))
        for title in dict.fromkeys(row.study for row in rows):
            part = [row for row in rows if row.study == title]
            if as_json:
                for row in part:
                    say_json(asdict(row))
            else:
                say(f"\n{title}")
                say_table(["Case", "Published", "Ours", ""], ([r.case, r.published, r.ours, r.outcome] for r in part))
