"""The evidence on load tests."""

from collections.abc import Iterable, Sequence

from spanwatch.io.files import PathLike
from spanwatch.loadtest.estimator import Estimator
from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.paper import PaperEstimator
from spanwatch.loadtest.results import Estimate
from spanwatch.report.loadtest_readings import fit_charts, influence_lines
from spanwatch.report.loadtest_tables import Tables, assessed, governing_cases
from spanwatch.report.page import MOST_IN_DETAIL, URGENCY, Chart, fingerprints, write_page
from spanwatch.report.structure_drawing import structure_drawing
from spanwatch.report.style import BLUE, CATEGORIES, GREY, INK, ORANGE, RED, bars, figure, text
from spanwatch.structure.model import Structure

_MOST_MEMBERS = 40
_MOST_LOADS = 20
_SOURCES = ("drawn", "as drawn", ORANGE), ("calibrated", "calibrated", BLUE), ("measured", "measured", INK)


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
    response = estimator.response
    details = [(found, _charts_by_section(response, found), Tables(found, response.structure)) for found in ranked]
    content = {"inputs": fingerprints(inputs), "errors": errors, "remark": remark}
    write_page("loadtest", path, response=response, estimates=estimates, details=details, **content)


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
        `structure` if there is a model, `losses` if members have figures, the readings of each kind of gauge,
        and any influence lines and distribution factors. Each shows in a notebook, and its `figure` is Plotly's.
    """
    sections = _charts_by_section(estimator.response, found)
    return {name: chart for charts in sections.values() for name, chart in charts.items()}


def _charts_by_section(response: Response, found: Estimate) -> dict[str, dict[str, Chart]]:
    structure = response.structure
    return {
        "structure": {"structure": _drawing(structure, found)} if structure else {},
        "losses": {"losses": _losses(found)} if assessed(found) else {},
        "fits": fit_charts(response, found),
        "influence": influence_lines(structure, found) if structure else {},
        "distribution": _distributions(found),
    }


def _drawing(structure: Structure, found: Estimate) -> Chart:
    """Whatever has no figure is drawn as not assessed, so that it cannot pass for sound."""
    losses = {name: found.members[name].loss for name in assessed(found)}
    figured = {element for name in losses for element in structure.elements_of(name)}
    others = [name for name in structure.elements if name not in figured]
    cases = structure.load_cases
    crowded = sum(map(len, cases.values())) > _MOST_LOADS  # Their arrows would hide the members.
    fullest = max(cases, key=lambda name: len(cases[name])) if crowded else None
    return structure_drawing(structure, losses, others, unseen_as="not assessed", case=fullest)


def _losses(found: Estimate) -> Chart:
    likeliest = set(assessed(found)[:_MOST_MEMBERS])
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
    return Chart(
        "Losses",
        "With 90% intervals. A tall interval over no bar shows how much could be hiding.",
        figure([losses], "", "Stiffness lost (%)", xaxis=CATEGORIES),
        wide=True,
    )


def _distributions(found: Estimate) -> dict[str, Chart]:
    """In the cases that govern the two edge girders."""
    governing, charts = [case for case, _ in governing_cases(found).values()], {}
    for case in governing[:1] + governing[-1:]:
        girders = found.deliverables.distribution_factors[case]
        traces = [
            bars(list(map(text, girders)), factors, name, colour, showlegend=True)
            for source, name, colour in _SOURCES
            if any(factors := [girder[source] for girder in girders.values()])
        ]
        drawing = figure(traces, "", "Distribution factor", height=260, xaxis=CATEGORIES)
        charts[f"distribution in {case}"] = Chart(f"In the case {case}", "", drawing)
    return charts
