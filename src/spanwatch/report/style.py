"""The look that every figure shares. The colours are Okabe and Ito's, which colour-blind readers tell apart."""

import html
from collections.abc import Iterable
from typing import Any

BLUE, ORANGE, RED, GREEN, GREY, INK = "#0072B2", "#E69F00", "#D55E00", "#009E73", "#9AA0A6", "#202124"
SERIES = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", RED)
HEAT = [[0, "#E8EEF4"], [0.35, "#F0C24B"], [0.7, RED], [1, "#5A1A00"]]  # It darkens steadily, so it prints too.

Trace = dict[str, Any]


def text(name: object) -> str:
    """Plotly reads tags in labels, and names come from users."""
    return html.escape(str(name), quote=False).replace("%{", "%&#123;")


def pair_labels(pairs: Iterable[Iterable[str]]) -> list[str]:
    return [" + ".join(map(text, dict.fromkeys(pair))) for pair in pairs]


def figure(traces: list[Trace], x: str | None, y: str | None, *, height: int = 300, **layout: Any) -> dict[str, Any]:
    """Plotly's description of a figure. `x` and `y` title the axes. Without them it is a drawing, to scale."""
    axis = {"automargin": True, "gridcolor": "#E8EAED", "zeroline": False, "linecolor": GREY, "exponentformat": "power"}
    drawing = {"visible": False}
    base: dict[str, Any] = {
        "template": {},
        "height": height,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "dragmode": False,  # so that a finger scrolls the page
        "xaxis": drawing if x is None else {**axis, "title": {"text": x, "standoff": 8}},
        "yaxis": {**drawing, "scaleanchor": "x"} if y is None else {**axis, "title": {"text": y, "standoff": 8}},
    }
    for key, value in layout.items():
        base[key] = base.get(key, {}) | value if isinstance(value, dict) else value
    return {"data": traces, "layout": base}


def line(x: Any, y: Any, name: str, colour: str, width: float = 1.5, **more: Any) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "name": name,
        "line": {"color": colour, "width": width},
    } | more


def dots(x: Any, y: Any, name: str, colour: str, symbol: str = "circle", size: float = 7, **more: Any) -> Trace:
    marker = {"color": colour, "symbol": symbol, "size": size}
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "marker": marker} | more


def bars(labels: list[str], values: Any, name: str, colour: str | list[str] = BLUE, **more: Any) -> Trace:
    return {
        "type": "bar",
        "x": labels,
        "y": values,
        "name": name,
        "marker": {"color": colour},
        "showlegend": False,
    } | more


def level(value: float, name: str) -> dict[str, Any]:
    """A dashed line across the figure, for its `shapes`."""
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": value, "y1": value}
    return across | {"line": {"color": INK, "dash": "dash", "width": 1}, "name": name, "showlegend": True}


def moment(time: str, name: str, first: bool) -> dict[str, Any]:
    """A dotted line up the figure, for its `shapes`. The legend names the `first`."""
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": time, "x1": time}
    return upright | {"line": {"color": ORANGE, "dash": "dot", "width": 2}, "name": name, "showlegend": first}


CATEGORIES = {"type": "category"}
