"""Tracked frequencies and cable forces over many records, each on its own scale."""

import math
import re
from collections.abc import Sequence
from datetime import UTC
from pathlib import PureWindowsPath
from typing import Any

from spanwatch.modal.cables import CableForce
from spanwatch.modal.results import IdentifiedModes
from spanwatch.report.modes.summary import Collection
from spanwatch.report.page import Chart
from spanwatch.report.style import BLUE, GREY, dots, figure, text

MOST_TRACKS = 30
_MOST_WITH_BARS = 100  # records

Point = tuple[int, float, float]  # the record's position, the value and its standard deviation


def trend_charts(kept: Collection, cables: Sequence[Sequence[CableForce]]) -> dict[str, Chart]:
    """`cables` holds each record's."""
    tracks = kept.usual_tracks()
    most_found = sorted(tracks, key=lambda track: -len(tracks[track]))[:MOST_TRACKS]
    series: dict[tuple[str, str, str], list[Point]] = {}
    for track in filter(most_found.__contains__, tracks):
        values = (kept.values(name, tracks[track]) for name in ("frequencies", "frequency_sd"))
        records = [record for record, _ in tracks[track]]
        series[str(track), f"Track {track}", "Frequency (Hz)"] = list(zip(records, *values, strict=True))
    for record, found in enumerate(cables):
        for cable in found:
            if cable.force and len(cables) > 1:
                # The doubt about the ends is the same in every record, so as a bar it would hide a real change.
                key = f"cable:{cable.sensor}", f"Cable {cable.sensor}", "Force (kN)"
                series.setdefault(key, []).append((record, cable.force / 1000, math.nan))
    files = [text(PureWindowsPath(modes.file).name) for modes in kept.records]
    axes = _axes(kept.records)
    return {
        f"{kind}:{key}": _chart(f"{name} against {words}", points, places, files, (title, quantity), kind == "time")
        for (key, name, quantity), points in series.items()
        for kind, (words, title, places) in axes.items()
    }


def _axes(records: Sequence[IdentifiedModes]) -> dict[str, tuple[str, str, list[Any]]]:
    """For time and for temperature: the words in a title, the axis' title, and each record's place."""
    starts = [modes.start for modes in records if modes.start]
    axes: dict[str, tuple[str, str, list[Any]]]
    if len(starts) == len(records) and len(set(starts)) > 1:
        naive = [start.astimezone(UTC).replace(tzinfo=None) if start.tzinfo else start for start in starts]
        axes = {"time": ("time", "Time", [start.isoformat(timespec="seconds") for start in naive])}
    else:
        axes = {"time": ("time", "Record (in the order given)", list(range(1, len(records) + 1)))}
    names = list(dict.fromkeys(name for modes in records for name in modes.conditions))
    if names:  # If none is called a temperature, the first condition serves.
        name = next((name for name in names if re.search("(?i)temp|therm", name)), names[0])
        axes["temperature"] = name, text(name), [modes.conditions.get(name) for modes in records]
    return axes


def _chart(
    title: str, points: list[Point], places: list[Any], files: list[str], titles: tuple[str, str], in_time: bool
) -> Chart:
    records, values, deviations = zip(*points, strict=True)
    few = len(places) <= _MOST_WITH_BARS
    trace = dots(
        [places[at] for at in records], [float(f"{value:.6g}") for value in values], "", BLUE, size=6 if few else 3
    )
    trace |= {"text": [files[at] for at in records], "hoverinfo": "x+y+text"}
    if few:
        bars = [float(f"{each:.3g}") if math.isfinite(each) else 0 for each in deviations]
        trace["error_y"] = {"array": bars, "color": GREY, "thickness": 1, "width": 0}
    axis: dict[str, Any] = {}
    if in_time and isinstance(places[0], int):  # Every chart spans all the records, so that gaps show.
        margin = max(0.5, len(places) / 50)
        axis = {"range": [1 - margin, len(places) + margin], "dtick": 1 if len(places) < 10 else None}
    caption = f"Found in {len(records)} of {len(places)} records."
    return Chart(title, caption, figure([trace], *titles, height=210, showlegend=False, xaxis=axis))
