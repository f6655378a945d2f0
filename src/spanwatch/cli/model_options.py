"""Options of the commands that take a model."""

from pathlib import Path
from typing import Annotated

import typer

from spanwatch.errors import SettingError

Model = Annotated[Path, typer.Argument(metavar="MODEL.toml", help="The structure, its loads and its gauges.")]
Damage = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=0.2,...", help="The share of stiffness lost by members, springs or groups."),
]


def losses(damage: list[str] | None) -> dict[str, float]:
    found: dict[str, float] = {}
    for entry in filter(str.strip, ",".join(damage or []).split(",")):
        name, _, loss = (part.strip() for part in entry.rpartition("="))
        try:
            if not name or name in found or float(loss) < 0:
                raise ValueError(entry)
            found[name] = float(loss)
        except ValueError:
            raise SettingError(
                f"--damage cannot use '{entry}'. Name each member once, with a fraction and a decimal point: top=0.2"
            ) from None
    return found
