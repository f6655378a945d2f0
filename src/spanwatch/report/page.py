"""Fill a template, and write it as one file."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from spanwatch import __version__
from spanwatch.io.files import PathLike, sha256, written_whole

MOST_IN_DETAIL = 8
URGENCY = ("damaged", "sensor_fault", "inconclusive", "healthy")
_PLOTLY_GOES_HERE = b"<!--plotly-->"  # Escaped text can never hold this.


@dataclass(frozen=True, eq=False)
class Chart:
    """It shows in a notebook, as does its `figure`."""

    title: str
    caption: str
    description: dict[str, Any]  # Pages embed this as it is, which is far quicker than through a figure.
    wide: bool = False

    @property
    def figure(self) -> go.Figure:
        return go.Figure(self.description)

    def _repr_html_(self) -> str:
        return str(self.figure.to_html(full_html=False))


def write_page(template: str, path: PathLike, **content: Any) -> None:
    text = _templates().get_template(f"{template}.html").render(version=__version__, **content)
    before, _, after = text.encode(errors="replace").partition(_PLOTLY_GOES_HERE)
    with written_whole(path) as file:
        file.writelines([before, _plotly() if b'class="chart"' in after else b"", after])


def fingerprints(paths: Iterable[PathLike]) -> list[tuple[str, str]]:
    """Each file that exists, and its SHA-256."""
    return [(str(path), sha256(path)) for path in dict.fromkeys(paths) if Path(path).is_file()]


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("spanwatch.report")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)


@cache
def _plotly() -> bytes:
    return f"<script>{get_plotlyjs()}</script>".encode()
