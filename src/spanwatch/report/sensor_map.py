"""A diagram of which sensors are neighbours, with the suspect place marked."""

from collections import Counter

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components, shortest_path

from spanwatch.modal.sensors import Sensors
from spanwatch.record import Floats
from spanwatch.report.page import Chart
from spanwatch.report.style import BLUE, GREY, INK, RED, Trace, dots, figure, line, text
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.results import Assessment

_PER_ROW = 7  # A longer chain winds back, so that it fits a phone.
_FLAT = 0.01  # An extent below this share of the largest is not worth an axis.
_DEPTH = (0.5, 0.45)  # where a unit of depth goes on the page
_MOST_LABELS, _MOST_ON_A_PHONE = 30, 8


def sensor_map(layout: Layout, found: Assessment, sensors: Sensors | None = None) -> Chart:
    """With `sensors`, it is to scale."""
    if sensors is None:
        points = np.array(_positions(layout))
    else:
        sensors = sensors.select(layout.names)
        view, seen_as = view_of(sensors)
        points = on_page(sensors, view)
    places = dict(zip(layout.names, points.tolist(), strict=True))
    suspect = [place.between for place in found.locations if place.distinct]
    alone, suspect = [a for a, b in suspect if a == b], [(a, b) for a, b in suspect if a != b]
    faulty = [fault.name for fault in found.faulty_sensors]

    def shown(names: list[str], most: int) -> list[str]:
        """Where they are to scale, names crowd each other. Sensors at one point share a label."""
        concerned = {*faulty, *alone, *(name for pair in suspect for name in pair)}
        together: dict[tuple[float, ...], list[str]] = {}
        for name in names:
            if sensors is None or len(places) <= most or name in concerned:
                together.setdefault(tuple(places[name]), []).append(text(name))
        return [", ".join(together.pop(tuple(places[name]), [])) for name in names]

    def joined(pairs: list[tuple[str, str]], name: str, colour: str, width: float) -> Trace:
        x, y = ([value for a, b in pairs for value in (places[a][axis], places[b][axis], None)] for axis in (0, 1))
        return line(x, y, name, colour, width, hoverinfo="skip", showlegend=colour == RED)

    def marked(names: list[str], name: str, colour: str, symbol: str) -> Trace:
        x, y = ([places[sensor][axis] for sensor in names] for axis in (0, 1))
        labels = {
            "text": shown(names, _MOST_LABELS),
            "meta": {"narrow": {"text": shown(names, _MOST_ON_A_PHONE)}},
            "hovertext": list(map(text, names)),
            "textposition": "top center",
            "hoverinfo": "text",
            "cliponaxis": False,
        }
        return dots(x, y, name, colour, symbol, 13 if len(places) <= _MOST_LABELS else 7, mode="markers+text", **labels)

    traces = [
        joined(list(layout.named_pairs), "neighbours", GREY, 2),
        joined(suspect, "suspect place", RED, 11),
        marked([name for name in layout.names if name not in (*faulty, *alone)], "sensor", BLUE, "circle"),
        marked([name for name in alone if name not in faulty], "suspect place", RED, "circle"),
        marked(faulty, "faulty sensor", INK, "x"),
    ]
    (left, low), (right, high) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    if sensors is not None:
        drawing = figure(traces, None, None, height=round(150 + 300 * (high - low)), margin={"t": 30})
        return Chart("Sensor layout", f"Which sensors are neighbours, to scale. {seen_as}", drawing, wide=True)
    ranges = {
        "xaxis": {"range": [left - 0.5, right + 0.5]},
        "yaxis": {"range": [low - 0.4, high + 0.6], "scaleanchor": False},
    }
    drawing = figure(traces, None, None, height=round(110 + 55 * (high - low)), **ranges)
    return Chart("Sensor layout", "Which sensors are neighbours. It is not to scale.", drawing, wide=True)


def view_of(sensors: Sensors, moving: bool = False) -> tuple[Floats, str]:
    """The 3 × 2 matrix that takes a vector to the page, and a sentence on it.

    It is a plan or an elevation if that hides no spread of the sensors, nor their directions if they are `moving`.
    """
    extents = np.ptp(sensors.positions, axis=0)
    used = (extents > _FLAT * extents.max()) | (moving & (np.abs(sensors.directions).max(axis=0) > 0.2))
    along, across = (1, 0) if extents[1] > extents[0] else (0, 1)
    view = np.zeros((3, 2))
    if used.all():
        view[[along, across, 2]] = (1, 0), _DEPTH, (0, 1)
        return view, f"Oblique view: {'xy'[along]} to the right, {'xy'[across]} into the page, z up."
    if used[2]:
        right, up = int(used[1]), 2
    else:  # A plane model has y up. Only a deck that runs along y is turned, by a right angle.
        right, up = (1, 0) if along and np.abs(sensors.directions[:, 2]).max() > 0.2 else (0, 1)
    view[[right, up]] = (1, 0), (0, 1 if up else -1)
    kind = "Elevation" if up == 2 else "View along z"
    return view, f"{kind}: {'xy'[right]} to the right, {'xyz'[up]} {'up' if up else 'down'} the page."


def on_page(sensors: Sensors, view: Floats) -> Floats:
    """sensors × 2, from 0 to 1 in the longer direction."""
    points = sensors.positions @ view
    scaled: Floats = ((points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1)).round(4)
    return scaled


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
