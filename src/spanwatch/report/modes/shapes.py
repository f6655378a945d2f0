"""Mode shapes on the page. The report animates them as plain SVG, which stays smooth with dozens at once."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from spanwatch.modal.results import IdentifiedModes
from spanwatch.modal.sensors import Sensors
from spanwatch.record import Floats
from spanwatch.report.modes.summary import with_deviation
from spanwatch.report.page import Chart
from spanwatch.report.sensor_map import on_page, view_of
from spanwatch.report.style import BLUE, GREY, dots, figure, line, text

_SWING = 0.14  # the largest movement, as a share of the drawing's size
_SIZE, _WIDTH, _MARGIN = 230, 320, 14  # of the structure, of the picture, and above and below it, in SVG units
_LETTER, _LINE = 5.2, 10  # the width and the height of a label's letters
_LONGEST_LABEL = 16


@dataclass(frozen=True, eq=False)
class ShapeDrawings:
    """A record's mode shapes. Sensors that stand at one point move it together."""

    modes: IdentifiedModes
    caption: str
    labels: list[str]
    points: Floats  # points × 2, from 0 to 1
    links: list[tuple[int, int]]
    moves: Floats  # modes × points × 2

    @classmethod
    def of(cls, modes: IdentifiedModes, sensors: Sensors | None) -> ShapeDrawings:
        """There must be a mode."""
        live = np.isfinite(modes.shapes).any(axis=0)
        names, shapes = np.array(modes.names, dtype=object)[live].tolist(), np.nan_to_num(modes.shapes[:, live])
        if sensors is None:
            caption = "The channels stand in their order, and move up and down. A sensors table draws them to scale."
            points = np.linspace(0, 1, len(names))[:, None] * [1, 0]
            links, moves = list(pairwise(range(len(names)))), _SWING * shapes[..., None] * [0, 1]
            return cls(modes, caption, names, points, links, moves)
        sensors = sensors.select(names)
        view, seen_as = view_of(sensors, moving=True)
        _, firsts, point_of = np.unique(sensors.positions, axis=0, return_index=True, return_inverse=True)
        groups = [np.flatnonzero(point_of == point) for point in range(len(firsts))]
        # The least movement that gives each sensor's reading. Directions that are nearly alike count as one.
        moves = np.stack([shapes[:, at] @ np.linalg.pinv(sensors.directions[at], 0.2).T @ view for at in groups], 1)
        moves *= _SWING / np.linalg.norm(moves, axis=2, keepdims=True).max(axis=1, keepdims=True).clip(min=1e-9)
        point_by_name = dict(zip(names, point_of.tolist(), strict=True))
        ends = ((point_by_name[first], point_by_name[second]) for first, second in sensors.pairs())
        links = sorted({(min(pair), max(pair)) for pair in ends if pair[0] != pair[1]})
        labels = [", ".join(names[sensor] for sensor in at) for at in groups]
        caption = f"The sensors' places are to scale, and their movement is magnified. {seen_as}"
        return cls(modes, caption, labels, on_page(sensors, view)[firsts], links, moves)

    def title(self, mode: int) -> str:
        return f"Track {self.modes.tracks[mode]}: {self.modes.frequencies[mode]:#.4g} Hz"

    def subtitle(self, mode: int) -> str:
        damping = with_deviation(100 * self.modes.damping[mode], 100 * self.modes.damping_sd[mode])
        return f"Damping {damping}%, complexity {self.modes.complexity[mode]:.2f}"

    def chart(self, mode: int) -> Chart:
        """At its full swing, for a notebook."""
        moved, traces = self.points + self.moves[mode], []
        for points, colour, width in ((self.points, GREY, 1), (moved, BLUE, 2)):
            x, y = (
                [value for a, b in self.links for value in (along[a], along[b], None)] for along in points.T.tolist()
            )
            traces.append(line(x, y, "", colour, width, hoverinfo="skip"))
        x, y = moved.T.tolist()
        traces.append(dots(x, y, "", BLUE, text=list(map(text, self.labels)), hoverinfo="text"))
        return Chart(self.title(mode), self.caption, figure(traces, None, None, showlegend=False))

    @property
    def size(self) -> tuple[int, int]:
        """The picture's width and height."""
        return _WIDTH, round(2 * _MARGIN + _SIZE * (self.points[:, 1].max() + 2 * self._headroom))

    def paths(self, mode: int, swing: float) -> dict[str, str]:
        """SVG paths at this share of the full swing. A dot is a line of no length with round ends."""
        rest, moved = (
            [f"{x:.1f} {y:.1f}" for x, y in self._in_picture(points).tolist()]
            for points in (self.points, self.points + swing * self.moves[mode])
        )
        return {
            "stems": "".join(f"M{start}L{end}" for start, end in zip(rest, moved, strict=True)),
            "links": "".join(f"M{moved[first]}L{moved[second]}" for first, second in self.links),
            "dots": "".join(f"M{point}h0" for point in moved),
        }

    def placed_labels(self) -> list[tuple[float, float, str]]:
        """As many as fit without touching."""
        placed: list[tuple[float, float, str]] = []
        for (x, y), whole in zip(self._in_picture(self.points).round(1).tolist(), self.labels, strict=True):
            label = whole if len(whole) <= _LONGEST_LABEL else f"{whole[: _LONGEST_LABEL - 1]}…"
            for row in (y + _LINE + 1, y - _LINE / 2):
                if all(abs(row - b) >= _LINE or abs(x - a) > _LETTER * (len(label + c) / 2 + 1) for a, b, c in placed):
                    placed.append((x, row, label))
                    break
                if np.ptp(self.points[:, 1]) == 0:  # Labels on both sides of one line would look like two.
                    break
        return placed

    @property
    def _headroom(self) -> float:
        return float(np.abs(self.moves[..., 1]).max())

    def _in_picture(self, points: Floats) -> Floats:
        middle = self.points.max(axis=0) / 2
        placed: Floats = (points - middle) * [_SIZE, -_SIZE] + np.array(self.size) / 2
        return placed
