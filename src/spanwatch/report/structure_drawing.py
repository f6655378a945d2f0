"""A structure with its supports, loads and gauges, coloured by loss."""

from collections.abc import Iterable, Mapping

import numpy as np
from plotly.colors import sample_colorscale

from spanwatch.record import Floats
from spanwatch.report.page import Chart
from spanwatch.report.style import BLUE, GREEN, GREY, HEAT, INK, Trace, dots, figure, line, text
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Gauge, Load, Spring

_SHADES = 10
_MOST_ARROWS = 60
_MOST_LABELS = 30
_OBLIQUE = (-0.45, -0.3)  # where a unit of depth goes on the page


def structure_drawing(
    structure: Structure,
    losses: Mapping[str, float],
    unobservable: Iterable[str] = (),
    *,
    labelled_above: float = 0.05,
    top: float | None = None,
    unseen_as: str = "not seen",
    case: str | None = None,
) -> Chart:
    """In a crowded drawing, only members with a loss over `labelled_above` are named. The colours end at `top`.

    What is `unobservable` is dotted and has no colour. The legend calls it `unseen_as`. Arrows show the loads of one
    `case`, or else of all.
    """
    sheet, unseen = _Sheet(structure), {e for name in unobservable for e in structure.elements_of(name)}
    loss_of = {element: loss for name, loss in losses.items() for element in structure.elements_of(name)}
    top = top or max([0.4, *loss_of.values()])
    colours = sample_colorscale([[0, "#B8C4D0"], *HEAT[1:]], np.linspace(0, 1, _SHADES + 1).tolist())
    shade = {name: round(_SHADES * min(1, loss_of.get(name, 0) / top)) for name in structure.elements}
    seen = [name for name in structure.members if name not in unseen]
    traces = [
        sheet.members([name for name in seen if shade[name] == step], "", colours[step], 3 + step / 2)
        for step in sorted(set(shade.values()))
    ]
    blind = sheet.members([name for name in structure.members if name in unseen], unseen_as, GREY, 1.5)
    traces.append(blind | {"line": blind["line"] | {"dash": "dot"}, "showlegend": True})
    springs = sheet.marks(map(sheet.place, structure.springs.values()), "spring", GREY, "hourglass", 24)
    springs["marker"]["color"] = [GREY if name in unseen else colours[shade[name]] for name in structure.springs]
    springs["marker"]["symbol"] = ["hourglass" + "-open" * (name in unseen) for name in structure.springs]
    names = [text(name) if loss_of.get(name, 0) > labelled_above else "" for name in structure.springs]
    traces += [
        springs | {"mode": "markers+text", "text": names, "textposition": "bottom center"},
        sheet.marks((sheet.nodes[node] for node in _supported(structure)), "support", INK, "triangle-up", 14),
        sheet.marks(map(sheet.place, structure.gauges.values()), "gauge", GREEN, "circle-open", 13)
        | {"text": list(map(text, structure.gauges)), "hoverinfo": "text"},
        sheet.unseen_labels([name for name in structure.members if name in unseen], unseen_as),
    ]
    if seen:
        titles = {each: "" for name in losses for each in structure.elements_of(name)}
        titles |= {own[len(own) // 2]: name for name in losses for own in [structure.elements_of(name)]}
        traces.append(sheet.labels({name: loss_of.get(name, 0) for name in seen}, titles, colours, top, labelled_above))
    loads = [load for name, each in structure.load_cases.items() if case in (None, name) for load in each]
    arrows = [arrow for load in loads[:: 1 + len(loads) // _MOST_ARROWS] if (arrow := sheet.arrow(load))]
    drawing = figure(traces, None, None, height=330, annotations=arrows, margin={"t": 30, "b": 30})
    caption = "Coloured by loss. " * bool(losses)
    caption += f"Arrows show the loads{f' of the case {case}' * bool(case)}." * bool(arrows)
    return Chart("The structure", caption.strip(), drawing, wide=True)


def _supported(structure: Structure) -> list[str]:
    """What holds every node, as in the plane of a grillage, is no support."""
    everywhere = set.intersection(*(set(structure.supports.get(node, ())) for node in structure.nodes))
    return [node for node, held in structure.supports.items() if set(held) - everywhere] or list(structure.supports)


class _Sheet:
    """The model's points as they lie on the page."""

    def __init__(self, structure: Structure) -> None:
        self._structure, self._roomy = structure, len(structure.members) <= _MOST_LABELS
        self._view = np.array(
            [[1, 0], [0, 1], _OBLIQUE] if structure.up == "y" else [[1, 0], np.negative(_OBLIQUE), [0, 1]]
        )
        self.nodes: dict[str, Floats] = {
            name: np.array(point) @ self._view[: len(point)] for name, point in structure.nodes.items()
        }

    def place(self, part: Load | Gauge | Spring) -> Floats:
        if part.member is None:
            return self.nodes[part.node or getattr(part, "nodes")[0]]  # noqa: B009
        along = float(part.end == "end") if isinstance(part, Spring) else part.fraction
        return self._along(part.member, 0.5 if along is None else along)

    def members(self, names: list[str], name: str, colour: str, width: float) -> Trace:
        ends = [[self.nodes[node].tolist() for node in self._structure.members[member].nodes] for member in names]
        x, y = ([value for start, end in ends for value in (start[axis], end[axis], None)] for axis in (0, 1))
        return line(x, y, name, colour, width, hoverinfo="skip", showlegend=False)

    def marks(self, points: Iterable[Floats], name: str, colour: str, symbol: str, size: float) -> Trace:
        x, y = np.reshape(list(points), (-1, 2)).T.tolist()
        return dots(x, y, name, colour, symbol, size, hoverinfo="skip")

    def labels(
        self, losses: Mapping[str, float], titles: Mapping[str, str], colours: list[str], top: float, least: float
    ) -> Trace:
        """Each member's name and loss, which also carry the colour bar. A group has one title, at its middle."""
        trace = self.marks((self._along(name, 0.35) for name in losses), "", INK, "circle", 1)
        scale = {"color": [100 * loss for loss in losses.values()], "cmin": 0, "cmax": 100 * top, "opacity": 0}
        bar = {
            "colorscale": [[i / _SHADES, c] for i, c in enumerate(colours)],
            "colorbar": {
                "title": {"text": "Loss (%)"},
                "thickness": 8,
                "orientation": "h",
                "y": 0,
                "yanchor": "top",
                "len": 0.6,
            },
        }
        shown = [text(titles.get(name, name)) if self._roomy or loss > least else "" for name, loss in losses.items()]
        hover = [f"{text(name)}: {loss:.0%}" for name, loss in losses.items()]
        words = {
            "mode": "markers+text",
            "text": shown,
            "hovertext": hover,
            "hoverinfo": "text",
            "textposition": "top left",
        }
        few = {
            "meta": {
                "narrow": {
                    "text": [name if loss > least else "" for name, loss in zip(shown, losses.values(), strict=True)]
                }
            }
        }
        return trace | words | few | {"marker": scale | bar, "showlegend": False, "textfont": {"size": 10}}

    def unseen_labels(self, names: list[str], why: str) -> Trace:
        """Their names, with no loss."""
        return self.marks((self._along(name, 0.35) for name in names), "", GREY, "circle", 1) | {
            "mode": "text",
            "text": [text(name) * self._roomy for name in names],
            "hovertext": [f"{text(name)}: {why}" for name in names],
            "hoverinfo": "text",
            "textposition": "top left",
            "textfont": {"size": 10},
            "showlegend": False,
            "meta": {"narrow": {"text": [""] * len(names)}},
        }

    def arrow(self, load: Load) -> dict[str, object] | None:
        direction = (np.array(load.point[:3]) + load.spread) @ self._view
        if not direction.any():
            return None
        (x, y), (right, up) = self.place(load).tolist(), (28 * direction / np.linalg.norm(direction)).tolist()
        return {"x": x, "y": y, "ax": -right, "ay": up, "text": "", "arrowhead": 2, "arrowcolor": BLUE, "standoff": 7}

    def _along(self, member: str, fraction: float) -> Floats:
        start, end = (self.nodes[node] for node in self._structure.members[member].nodes)
        point: Floats = start + fraction * (end - start)
        return point
