"""The evidence on load tests."""

from collections.abc import Iterable, Sequence

from spanwatch.io.files import PathLike
from spanwatch.loadtest.estimator import Estimator
from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.paper import PaperEstimator
from spanwatch.loadtest.results import Estimate
from spanwatch.report.page import MOST_IN_DETAIL, URGENCY, Chart, fingerprints, write_page
from spanwatch.report.structure_drawing import structure_drawing
from spanwatch.report.style import BLUE, CATEGORIES, GREY, INK, RED, bars, dots, figure, line, text

_MOST_MEMBERS = 40
_UNITS = {"displacement": "the model's unit", "rotation": "rad", "strain": "m/m"}


def loadtest_report(
    estimator: Estimator | PaperEstimator,
    estimates: Sequence[Estimate],
    path: PathLike,
    *,
    inputs: Iterable[PathLike] = (),
    errors: Sequence[str] = (),
    remark: str = "",
) -> None:
    """Write an HTML report on load tests that works offline, with the most urgent test first.

    Parameters
    ----------
    estimator : Estimator or PaperEstimator
        The estimator that made the estimates.
    estimates : sequence of Estimate
        The results.
    path : path
        The file to write.
    inputs : iterable of paths, optional
        Files to list with their hashes.
    errors : sequence of str, optional
        Messages on what could not be assessed.
    remark : str, optional
        A line to head the report with.
    """
    ranked = sorted(estimates, key=lambda found: URGENCY.index(found.verdict))[:MOST_IN_DETAIL]
    details = [(found, loadtest_charts(estimator, found), _likeliest(found)) for found in ranked]
    content = {"inputs": fingerprints(inputs), "errors": errors, "remark": remark}
    write_page("loadtest", path, response=estimator.response, estimates=estimates, details=details, **content)


def loadtest_charts(estimator: Estimator | PaperEstimator, found: Estimate) -> dict[str, Chart]:
    """Give the charts of the report on one load test.

    Parameters
    ----------
    estimator : Estimator or PaperEstimator
        The estimator that made the estimate.
    found : Estimate
        The result.

    Returns
    -------
    dict of Chart
        `structure` if there is a model, `losses`, and the readings of each kind of gauge. Each shows in a
        notebook, and its `figure` is Plotly's.
    """
    likeliest = set(_likeliest(found))
    shown = {name: member for name, member in found.members.items() if name in likeliest}
    members = shown.values()
    errors = {
        "array": [100 * (member.interval[1] - member.loss) for member in members],
        "arrayminus": [100 * (member.loss - member.interval[0]) for member in members],
        "color": INK,
        "thickness": 1,
    }
    colours = [RED if member.probability > 0.5 else GREY for member in members]
    losses = bars(list(map(text, shown)), [100 * member.loss for member in members], "loss", colours, error_y=errors)
    charts = {}
    if estimator.structure is not None:
        lost = {name: member.loss for name, member in found.members.items()}
        charts["structure"] = structure_drawing(estimator.structure, lost, found.unobservable)
    charts["losses"] = Chart(
        "Losses",
        "With 90% intervals. A tall interval over no bar shows how much could be hiding.",
        figure([losses], "", "Stiffness lost (%)", xaxis=CATEGORIES),
    )
    return charts | _fits(estimator.response, found)


def _fits(response: Response, found: Estimate) -> dict[str, Chart]:
    """A table's gauges are in unknown units, so they share one chart, each scaled to its largest reading."""
    kinds = dict(zip(response.gauges, response.kinds, strict=False))
    largest = dict(zip(response.gauges, response.largest_of_kind, strict=False))
    by_kind: dict[str, list[tuple[str, float, float]]] = {}
    for case, row in found.measured.items():
        for gauge, reading in row.items():
            kind, unit = (kinds[gauge], 1) if kinds[gauge] in _UNITS else ("readings", largest[gauge] or 1)
            point = text(f"{gauge} in {case}"), found.fitted[case][gauge] / unit, reading / unit
            by_kind.setdefault(str(kind), []).append(point)
    charts = {}
    for kind, points in by_kind.items():
        names, fitted, measured = zip(*points, strict=True)
        ends, label = [min(fitted), max(fitted)], _UNITS.get(kind, "share of the gauge's largest")
        traces = [line(ends, ends, "perfect fit", GREY), dots(fitted, measured, "reading", BLUE, text=names)]
        charts[kind] = Chart(
            f"Measured against fitted {kind}",
            "A reading far off the line is not explained.",
            figure(traces, f"Fitted ({label})", f"Measured ({label})"),
        )
    return charts


def _likeliest(found: Estimate) -> list[str]:
    return sorted(found.members, key=lambda name: -found.members[name].probability)[:_MOST_MEMBERS]
