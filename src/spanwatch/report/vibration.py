"""The evidence on vibration records."""

from collections.abc import Iterable, Sequence

import numpy as np

from spanwatch.io.files import PathLike
from spanwatch.report.page import MOST_IN_DETAIL, URGENCY, Chart, fingerprints, write_page
from spanwatch.report.sensor_map import sensor_map
from spanwatch.report.style import (
    BLUE,
    CATEGORIES,
    GREY,
    HEAT,
    INK,
    RED,
    bars,
    dots,
    figure,
    level,
    line,
    pair_labels,
    text,
)
from spanwatch.updating.results import assessed
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.results import Assessment, sensitivity_in_words


def vibration_report(
    baseline: Baseline,
    assessments: Sequence[Assessment],
    path: PathLike,
    *,
    inputs: Iterable[PathLike] = (),
    errors: Sequence[str] = (),
    remark: str = "",
) -> None:
    """Write an HTML report on vibration records that works offline, with the most urgent record first.

    Parameters
    ----------
    baseline : Baseline
        The baseline that they were assessed with.
    assessments : sequence of Assessment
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
    ranked = sorted(assessments, key=lambda found: (URGENCY.index(found.verdict), -(found.score or 0)))
    write_page(
        "vibration",
        path,
        baseline=baseline,
        assessments=assessments,
        details=[(found, vibration_charts(baseline, found)) for found in ranked[:MOST_IN_DETAIL]],
        assessed=assessed,
        usual_frequencies=baseline.modes.usual_frequencies.tolist(),
        sensitivity=sensitivity_in_words(baseline.sensitivity),
        order_chart=_order_chart(baseline),
        inputs=fingerprints([*inputs, *(found.file for found in assessments)]),
        errors=errors,
        remark=remark,
    )


def vibration_charts(baseline: Baseline, found: Assessment) -> dict[str, Chart]:
    """Give the charts of the report on one record.

    Parameters
    ----------
    baseline : Baseline
        The baseline that it was assessed with.
    found : Assessment
        The result.

    Returns
    -------
    dict of Chart
        There is always `layout`, for a long record `timeline`, and with a model `structure` and `losses`.
        A record that could be assessed also has
        `scores`, `spectra`, `memberships`, `r`, `distance` and `dsf`. Each shows in a notebook, and its `figure`
        is Plotly's.
    """
    charts = {"layout": sensor_map(baseline.layout, found, baseline.geometry)}
    if baseline.model:
        from spanwatch.report.members import loss_chart, loss_drawing  # It is slow to import.

        seen = assessed(found.members or {}, found.unobservable)
        charts["structure"] = loss_drawing(baseline.model.structure, seen)
        charts |= {"losses": loss_chart(found.members, seen)} if found.members and seen else {}
    if found.stretches:
        charts["timeline"] = _timeline(found)
    if found.spectrum is None or found.threshold is None or found.fuzzy.memberships is None:
        return charts
    fuzzy, sensors = found.fuzzy, list(map(text, found.fuzzy.sensors))
    by_pair = found.pairs if baseline.settings.method != "fuzzy" else ()
    scores = [found.overall_score or 0, *(pair.score for pair in by_pair)]
    tests = bars(
        ["overall", *pair_labels(pair.between for pair in by_pair)],
        scores,
        "score",
        [RED if s > found.threshold else BLUE for s in scores],
    )
    charts["scores"] = Chart(
        "Score against threshold",
        "The test of overall change"
        + ", and each pair of neighbours. Pairs beside a damaged one rise too" * bool(by_pair)
        + ".",
        figure(
            [tests], "", "Score (standard deviations)", xaxis=CATEGORIES, shapes=[level(found.threshold, "threshold")]
        ),
    )
    hertz = (np.arange(len(found.spectrum)) * baseline.rate / baseline.settings.segment)[1:].round(4).tolist()
    spectra = (("baseline", baseline.spectrum, GREY), ("record", found.spectrum, BLUE))
    curves = [
        line(hertz, (10 * np.log10(power[1:] + 1e-30)).round(2).tolist(), name, colour)
        for name, power, colour in spectra
    ]
    band = {"range": [0, baseline.settings.bands[0] * baseline.rate / 2]}
    charts["spectra"] = Chart(
        "Spectra", "The mean over the sensors.", figure(curves, "Frequency (Hz)", "Share of the power (dB)", xaxis=band)
    )

    windows = list(range(1, found.fuzzy.memberships.shape[1] + 1))
    heat = {
        "type": "heatmap",
        "x": windows,
        "y": sensors,
        "z": found.fuzzy.memberships.round(2).tolist(),
        "zmin": 0,
        "zmax": 1,
    }
    divide = {
        "type": "line",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "x0": fuzzy.healthy_windows + 0.5,
        "x1": fuzzy.healthy_windows + 0.5,
    }
    charts["memberships"] = Chart(
        "Memberships per window",
        "Of the record's own cluster, with the baseline's windows left of the line. An even 0.5 means one cloud.",
        figure(
            [heat | {"colorscale": HEAT, "colorbar": {"thickness": 10}}],
            "Window (number)",
            "",
            yaxis=CATEGORIES,
            shapes=[divide | {"line": {"color": INK}}],
        ),
    )
    twice, indices = [name for name in sensors for _ in range(2)], fuzzy.sensors.values()
    ratios = [
        dots(twice, [limit for each in indices for limit in each.limits], "limits", INK, "line-ew-open", 14),
        dots(twice, [r for each in indices for r in each.r], "r", BLUE),
    ]
    charts["r"] = Chart(
        "Index r and its limits",
        "The published test, for both clusters.",
        figure(ratios, "", "r (ratio)", xaxis=CATEGORIES),
    )
    distances = bars(sensors, [each.centroid_distance for each in indices], "l")
    charts["distance"] = Chart(
        "Centroid distance",
        "The published measure of severity.",
        figure([distances], "", "l (no unit)", xaxis=CATEGORIES),
    )
    if fuzzy.dsf:
        features = bars(pair_labels(fuzzy.dsf), list(fuzzy.dsf.values()), "dsf")
        charts["dsf"] = Chart(
            "dsf", "The published measure of location.", figure([features], "", "dsf (ratio)", xaxis=CATEGORIES)
        )
    return charts


def _timeline(found: Assessment) -> Chart:
    times = [each.time.isoformat() if each.time else each.start / 60 for each in found.stretches]
    traces = [
        line(times, [each.threshold for each in found.stretches], "threshold", INK, 1),
        dots(times, [each.score for each in found.stretches], "score", BLUE),
    ]
    traces[1]["marker"]["color"] = [RED if each.verdict == "damaged" else BLUE for each in found.stretches]
    axis = "Time" if found.stretches[0].time else "Time since the start (min)"
    caption = "Each block, at its start. The threshold is raised for their number."
    return Chart("Score over time", caption, figure(traces, axis, "Score (standard deviations)"), wide=True)


def _order_chart(baseline: Baseline) -> Chart:
    fpe, order = list(baseline.settings.fpe), baseline.settings.order
    traces = [
        line(list(range(1, len(fpe) + 1)), fpe, "FPE", BLUE),
        dots([order], fpe[order - 1 : order], "order used", RED, size=10),
    ]
    return Chart(
        "Order selection", "For the published AR models.", figure(traces, "Order (lags)", "FPE (share of variance)")
    )
