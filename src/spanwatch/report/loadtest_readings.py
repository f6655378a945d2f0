"""Charts of a load test's readings, against what the model predicts as drawn and as calibrated."""

from collections.abc import Mapping

from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.results import Estimate
from spanwatch.report.page import Chart
from spanwatch.report.style import BLUE, GREY, INK, ORANGE, Trace, dots, figure, line, text
from spanwatch.structure.model import Structure
from spanwatch.structure.trucks.crossing import position_name

_MOST_LINES = 8
_FEWEST_POSITIONS = 3


def unit_of(structure: Structure, gauge: str) -> str:
    """That of its readings, with their sign if it is not the model's."""
    stated = structure.gauges[gauge]
    own = {"displacement": structure.length_unit or "the model's unit", "rotation": "rad", "strain": "m/m"}
    return (stated.unit or own[stated.kind]) + ", downward" * (stated.positive == "down")


def fit_charts(response: Response, found: Estimate) -> dict[str, Chart]:
    """One for each kind of gauge and unit. A table's units are unknown, so each gauge is scaled to its largest."""
    groups: dict[tuple[str, str], dict[str, float]] = {}  # each gauge's divisor
    for gauge, kind, largest in zip(response.gauges, response.kinds, response.largest_of_kind, strict=False):
        if not any(gauge in row for row in found.measured.values()):
            continue
        if response.structure:
            groups.setdefault((str(kind), unit_of(response.structure, gauge)), {})[gauge] = 1.0
        else:
            groups.setdefault(("readings", "share of the gauge's largest"), {})[gauge] = float(largest) or 1.0
    charts: dict[str, Chart] = {}
    for (kind, unit), gauges in groups.items():
        charts[f"{kind} ({unit})" if kind in charts else kind] = _fit_chart(found, kind, text(unit), gauges)
    return charts


def _fit_chart(found: Estimate, kind: str, unit: str, gauges: Mapping[str, float]) -> Chart:
    taken = [(case, gauge) for case, row in found.measured.items() for gauge in row if gauge in gauges]
    measured, drawn, fitted = (
        [readings[case][gauge] / gauges[gauge] for case, gauge in taken]
        for readings in (found.measured, found.predicted, found.fitted)
    )
    names, ends = [text(f"{gauge} in {case}") for case, gauge in taken], [min(measured), max(measured)]
    size = 7 if len(taken) < 200 else 4
    traces = [
        line(ends, ends, "perfect fit", GREY),
        dots(drawn, measured, "as drawn", ORANGE, "circle-open", size, text=names),
        dots(fitted, measured, "fitted", BLUE, size=size, text=names),
    ]
    return Chart(
        f"Measured against fitted {kind}",
        "A fitted reading far off the line is not explained by the structure.",
        figure(traces, f"Model ({unit})", f"Measured ({unit})"),
    )


def influence_lines(structure: Structure, found: Estimate) -> dict[str, Chart]:
    """For each crossing, the gauges that respond most, with each kind in turn."""
    charts = {}
    for crossing in structure.crossings:
        cases = {position: position_name(crossing, position) for position in sorted(structure.positions(crossing))}
        for gauge in _liveliest(structure, found, list(cases.values()))[: _MOST_LINES // len(structure.crossings) or 1]:
            charts[f"{gauge} in {crossing}"] = _influence_line(structure, found, crossing, gauge, cases)
    return charts


def _liveliest(structure: Structure, found: Estimate, cases: list[str]) -> list[str]:
    peaks, scales = {}, structure.gauge_scales
    for gauge, scale in scales.items():
        readings = [found.measured[case][gauge] for case in cases if gauge in found.measured[case]]
        if len(readings) >= _FEWEST_POSITIONS:
            peaks[gauge] = max(abs(reading * scale) for reading in readings)
    kinds = {gauge: structure.gauges[gauge].kind for gauge in peaks}
    return sorted(peaks, key=lambda gauge: sum(kinds[g] == kinds[gauge] and peaks[g] > peaks[gauge] for g in peaks))


def _influence_line(
    structure: Structure, found: Estimate, crossing: str, gauge: str, cases: Mapping[float, str]
) -> Chart:
    def along(readings: Mapping[str, Mapping[str, float]]) -> tuple[list[float], list[float | None]]:
        return list(cases), [readings[case].get(gauge) for case in cases.values()]

    drawn: Trace = line(*along(found.predicted), "as drawn", ORANGE)
    drawn["line"]["dash"] = "dash"
    traces = [
        drawn,
        line(*along(found.fitted), "calibrated" if found.members else "best fit", BLUE, 2),
        dots(*along(found.measured), "measured", INK, size=5),
    ]
    position = f"Front axle ({structure.length_unit})" if structure.length_unit else "Front axle's position"
    reading = f"Reading ({text(unit_of(structure, gauge))})"
    return Chart(f"{gauge} in the crossing {crossing}", "", figure(traces, position, reading, height=280))
