"""A diagram of which sensors are neighbours, with the suspect place marked."""

from collections import Counter

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components, shortest_path

from spanwatch.report.page import Chart
from spanwatch.report.style import BLUE, GREY, INK, RED, Trace, dots, figure, line, text
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.results import Assessment

_PER_ROW = 7  # A longer chain winds back, so that it fits a phone.


def sensor_map(layout: Layout, found: Assessment) -> Chart:
    places = dict(zip(layout.names, _positions(layout), strict=True))

    def joined(pairs: list[tuple[str, str]], name: str, colour: str, width: float) -> Trace:
        x, y = ([value for a, b in pairs for value in (places[a][axis], places[b][axis], None)] for axis in (0, 1))
        return line(x, y, name, colour, width, hoverinfo="skip", showlegend=colour == RED)

    def marked(names: list[str], name: str, colour: str, symbol: str) -> Trace:
        x, y = ([places[sensor][axis] for sensor in names] for axis in (0, 1))
        labels = {
            "text": list(map(text, names)),
            "textposition": "top center",
            "hoverinfo": "text",
            "cliponaxis": False,
        }
        return dots(x, y, name, colour, symbol, 13, mode="markers+text", **labels)

    faulty = [fault.name for fault in found.faulty_sensors]
    traces = [
        joined(list(layout.named_pairs), "neighbours", GREY, 2),
        joined([place.between for place in found.locations if place.distinct], "suspect place", RED, 11),
        marked([name for name in layout.names if name not in faulty], "sensor", BLUE, "circle"),
        marked(faulty, "faulty sensor", INK, "x"),
    ]
    (left, low), (right, high) = (
        np.min(list(places.values()), axis=0).tolist(),
        np.max(list(places.values()), axis=0).tolist(),
    )
    ranges = {
        "xaxis": {"range": [left - 0.5, right + 0.5]},
        "yaxis": {"range": [low - 0.4, high + 0.6], "scaleanchor": False},
    }
    drawing = figure(traces, None, None, height=round(110 + 55 * (high - low)), **ranges)
    return Chart("Sensor layout", "Which sensors are neighbours. It is not to scale.", drawing, wide=True)


def _positions(layout: Layout) -> list[tuple[float, float]]:
    """Left to right by steps from the first sensor of each linked part, with equally far ones below each other."""
    count, ends = len(layout.names), np.array(layout.pairs, dtype=int).reshape(-1, 2).T
    links = scipy.sparse.csr_array((np.ones(ends.shape[1]), (ends[0], ends[1])), shape=(count, count))
    parts, steps, start = connected_components(links, directed=False)[1], np.zeros(count, dtype=int), 0
    for part in np.unique(parts):
        inside = np.flatnonzero(parts == part)
        steps[inside] = start + shortest_path(links, directed=False, indices=inside[0])[inside]
        start = steps[inside].max() + 1
    depth, seen, places = max(Counter(steps.tolist()).values()), Counter[int](), []
    for step in steps.tolist():
        row, column = divmod(step, _PER_ROW)
        places.append((float(_PER_ROW - 1 - column if row % 2 else column), -float(row * depth + seen[step])))
        seen[step] += 1
    return places
