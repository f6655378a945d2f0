"""The status page of a monitored site."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from spanwatch.io.overwriting import PAGE_MARK, check_output
from spanwatch.report.page import Chart, write_page
from spanwatch.report.style import (
    BLUE,
    CATEGORIES,
    GREY,
    HEAT,
    INK,
    RED,
    SERIES,
    dots,
    figure,
    level,
    line,
    moment,
    pair_labels,
    text,
)

_MOST_ROWS = 64  # of the map


@dataclass(frozen=True)
class Status:
    """`lines` are those of `history --json`, in order of time, and `arrivals` and `alerts` begin with the newest."""

    site: str
    state: str
    sentence: str
    as_of: datetime | None  # the newest record's date
    written: datetime
    expires: datetime  # From then on, the browser says that the state is not known.
    warning: str
    records: int
    lines: Sequence[dict[str, Any]]
    arrivals: Sequence[dict[str, Any]]
    alerts: Sequence[dict[str, Any]]
    baseline: tuple[str, str]  # its file and hash
    years_between_false_alarms: float


def check_status_page(path: Path) -> None:
    """Refuse a file that is there already, unless it is an earlier status page."""
    with suppress(OSError):  # It is held open, and writing it will say so.
        check_output(path, [], PAGE_MARK, b'<meta http-equiv="refresh"')


def status_page(status: Status, path: Path) -> None:
    check_status_page(path)
    write_page("status", path, status=status, charts=status_charts(status.lines))


def status_charts(lines: Sequence[dict[str, Any]]) -> dict[str, Chart]:
    judged = [each for each in lines if each.get("score") is not None]
    if not judged:
        return {}
    times, time = [each["time"][:19] for each in judged], "Time (UTC)"
    alarm = [line(times, [round(each["alarm_level"], 2) for each in judged], "evidence", BLUE)]
    scores = [
        dots(
            [t for t, each in zip(times, judged, strict=True) if (each["verdict"] == "damaged") == high],
            [round(each["score"], 1) for each in judged if (each["verdict"] == "damaged") == high],
            name,
            colour,
            symbol,
            5,
        )
        for high, name, colour, symbol in (
            (False, "record", GREY, "circle"),
            (True, "record called damaged", RED, "diamond"),
        )
    ]
    restarts = [later["time"][:19] for earlier, later in pairwise(judged) if later["baseline"] != earlier["baseline"]]
    marks = [moment(when, "new baseline", first=when == restarts[0]) for when in restarts]
    limit, threshold = level(1, "limit"), level(judged[-1]["threshold"], "threshold")
    charts = {
        "control": Chart(
            "Control chart",
            "Evidence adds up over records, and the alarm rises at 1.",
            figure(
                alarm,
                time,
                "Evidence (share of the limit)",
                yaxis={"rangemode": "tozero"},
                shapes=[limit, *marks],
            ),
        ),
        "scores": Chart(
            "Each record's score",
            "One high score is no alarm.",
            figure(
                scores,
                time,
                "Score (standard deviations)",
                shapes=[threshold, *marks],
            ),
        ),
    }
    by_pair = [{tuple(pair["between"]): round(pair["score"], 1) for pair in each["pairs"]} for each in judged]
    if pairs := list(dict.fromkeys(pair for row in reversed(by_pair) for pair in row)):
        worst = set(sorted(pairs, key=lambda pair: -max(row.get(pair, 0) for row in by_pair))[:_MOST_ROWS])
        pairs = [pair for pair in pairs if pair in worst]
        heat = {
            "type": "heatmap",
            "x": times,
            "y": pair_labels(pairs),
            "z": [[row.get(pair) for row in by_pair] for pair in pairs],
        }
        scale = {
            "colorscale": HEAT,
            "zmin": 1,
            "zmax": 3 * judged[-1]["threshold"],
            "colorbar": {"title": {"text": "Score"}, "thickness": 10},
        }
        drawn = figure([heat | scale], time, "", height=120 + 20 * len(pairs), yaxis=CATEGORIES)
        charts["map"] = Chart("Where, over time", "The score of each pair of neighbouring sensors.", drawn, wide=True)
    # Another baseline numbers its modes in another way.
    tracked = [_tracked(each) if each["baseline"] == judged[-1]["baseline"] else {} for each in judged]
    trends = [
        line(times, [row.get(track) for row in tracked], f"mode {track}", colour)
        | {"mode": "lines+markers", "marker": {"size": 3}}
        for track, colour in zip(sorted({track for row in tracked for track in row}), SERIES, strict=False)
    ]
    if trends:
        caption = "The lowest modes. They move with the weather too, and a gap is a record that does not show one."
        charts["frequencies"] = Chart("Natural frequencies", caption, figure(trends, time, "Frequency (Hz)"))
    faults = [
        (each["time"][:19], text(fault["name"]), fault["fault"])
        for each in lines
        for fault in each.get("faulty_sensors", ())
    ]
    faults += [(each["time"][:19], "whole file", "not read") for each in lines if "error" in each]
    if faults:
        when, sensors, kinds = map(list, zip(*faults, strict=True))
        crosses = [dots(when, sensors, "fault", INK, "x", text=kinds, showlegend=False)]
        span = (
            {"range": [lines[0]["time"][:19], lines[-1]["time"][:19]]} if lines[0]["time"] < lines[-1]["time"] else {}
        )
        height = 130 + 22 * len(set(sensors))
        charts["health"] = Chart(
            "Sensor health",
            "Each fault that was named.",
            figure(crosses, time, "", height=height, yaxis=CATEGORIES, xaxis=span),
        )
    return charts


def _tracked(line: dict[str, Any]) -> dict[int, float]:
    """The first release stored spectral peaks, which are no tracks."""
    frequencies = line["frequencies"] if "modes" in line else ()
    return {track: round(frequency, 4) for track, frequency in enumerate(frequencies, 1) if frequency}
