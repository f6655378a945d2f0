"""The evidence on load tests."""

from collections.abc import Iterable, Sequence

from spanwatch.io.files import PathLike
from spanwatch.loadtest.findings import Estimate
from spanwatch.report.page import MOST_IN_DETAIL, URGENCY, Chart, fingerprints, write_page
from spanwatch.report.structure_drawing import structure_drawing
from spanwatch.report.style import BLUE, CATEGORIES, GREY, INK, RED, bars, dots, figure, line, text
from spanwatch.structure.model import Structure

_MOST_MEMBERS = 40


def loadtest_report(
    structure: Structure,
    estimates: Sequence[Estimate],
    path: PathLike,
    *,
    inputs: Iterable[PathLike] = (),
    errors: Sequence[str] = (),
    remark: str = "",
) -> None:
    """One page, with the most urgent test first. `inputs` are the files to list with their hashes."""
    ranked = sorted(estimates, key=lambda found: URGENCY.index(found.verdict))[:MOST_IN_DETAIL]
    details = [(found, loadtest_charts(structure, found), _likeliest(found)) for found in ranked]
    content = {"inputs": fingerprints(inputs), "errors": errors, "remark": remark}
    write_page("loadtest", path, structure=structure, estimates=estimates, details=details, **content)


def loadtest_charts(structure: Structure, found: Estimate) -> dict[str, Chart]:
    """By name: structure, losses, and the readings of each kind of gauge."""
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
    charts = {
        "structure": structure_drawing(
            structure, {name: m.loss for name, m in found.members.items()}, found.unobservable
        ),
        "losses": Chart(
            "Losses",
            "With 90% intervals. A tall interval over no bar shows how much could be hiding.",
            figure([losses], "", "Stiffness lost (%)", xaxis=CATEGORIES),
        ),
    }
    for kind, unit in (("displacement", "the model's unit"), ("rotation", "rad"), ("strain", "m/m")):
        taken = [
            (case, gauge)
            for case, row in found.measured.items()
            for gauge in row
            if structure.gauges[gauge].kind == kind
        ]
        if taken:
            fitted, measured = (
                [table[case][gauge] for case, gauge in taken] for table in (found.fitted, found.measured)
            )
            ends, names = [min(fitted), max(fitted)], [text(f"{gauge} in {case}") for case, gauge in taken]
            traces = [line(ends, ends, "perfect fit", GREY), dots(fitted, measured, "reading", BLUE, text=names)]
            charts[kind] = Chart(
                f"Measured against fitted {kind}",
                "A reading far off the line is not explained.",
                figure(traces, f"Fitted ({unit})", f"Measured ({unit})"),
            )
    return charts


def _likeliest(found: Estimate) -> list[str]:
    return sorted(found.members, key=lambda name: -found.members[name].probability)[:_MOST_MEMBERS]
