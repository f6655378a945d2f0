import hashlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import spanwatch
from spanwatch.examples.building import building_record
from spanwatch.examples.static import footbridge, simulate_test
from spanwatch.io.text.writer import write_csv
from spanwatch.simulation.sensor_faults import with_fault

NAMES = ("<script>alert(1)</script>", "</script>", "=1+1", "<b>bold</b>", "<img src=//x onerror=alert(1)>", "a & b")


def hostile(seed, losses=None):
    return replace(building_record(losses, seed=seed), names=NAMES, source=f"<i>{seed}</i></script>")


@pytest.fixture(scope="module")
def hostile_baseline():
    return spanwatch.learn_baseline(map(hostile, range(8)))


def chart_words(page):
    return " | ".join(page.locator(".chart text").all_text_contents())


@pytest.mark.parametrize("width", [1100, 375])
def test_the_vibration_report_keeps_names_as_text(opened, hostile_baseline, tmp_path, width):
    records = hostile(20), with_fault(hostile(21, {3: 0.3}), NAMES[5], "dead"), hostile(22).rows(0, 100)
    found = [spanwatch.assess(hostile_baseline, record) for record in records]
    (source := tmp_path / "input.txt").write_text("x")
    spanwatch.vibration_report(hostile_baseline, found, tmp_path / "page.html", inputs=[source], errors=["<u>lost</u>"])
    page = opened(tmp_path / "page.html", width)
    assert page.locator("h1").inner_text() == "Damaged"
    assert f"most between {NAMES[1]} and {NAMES[2]}" in page.locator(".verdict").first.inner_text()
    assert all(name in chart_words(page) for name in NAMES)
    body = page.locator("body").inner_text()
    assert all(words in body for words in ("<u>lost</u>", hashlib.sha256(b"x").hexdigest(), "no certificate of safety"))


@pytest.mark.parametrize("width", [pytest.param(1100, marks=pytest.mark.long), 375])
def test_the_load_test_report_keeps_names_as_text(opened, tmp_path, width):
    structure = footbridge()
    renamed = dict(zip([*NAMES, *list(structure.members)[6:]], structure.members.values(), strict=True))
    structure = structure.model_copy(update={"members": renamed})
    estimator = spanwatch.PaperEstimator.train(structure, share=1e-4)
    found = estimator.estimate(simulate_test(structure, {NAMES[0]: 0.2}))
    spanwatch.loadtest_report(estimator, [found], tmp_path / "page.html")
    assert all(chart.figure.data for chart in spanwatch.loadtest_charts(estimator, found).values())
    page = opened(tmp_path / "page.html", width)
    assert all(name in chart_words(page) for name in NAMES)
    assert "Measured against fitted strain" in page.locator("body").inner_text()

    spanwatch.plan_report(spanwatch.plan_test(structure, gauges=6), tmp_path / "plan.html")
    page = opened(tmp_path / "plan.html", width)
    assert all(words in page.locator("body").inner_text() for words in (*NAMES, "The planned layout", "not seen"))


@pytest.mark.parametrize("width", [pytest.param(1100, marks=pytest.mark.long), 375])
def test_the_status_page_and_the_export_keep_names_as_text(opened, run, hostile_baseline, tmp_path, width):
    spanwatch.save_baseline(hostile_baseline, tmp_path / "baseline")
    for index in range(5):
        write_csv(
            with_fault(hostile(30 + index, {4: 0.3}), NAMES[0], "dead"),
            tmp_path / "in" / f"=1+1<b>2026-01-0{index + 1}.csv",
        )
    (site := tmp_path / "site.toml").write_text(
        f"name = '{NAMES[0]}'\nbaseline = 'baseline'\ninbox = 'in'\nsettle_seconds = 0"
    )
    assert run("monitor", site, "--once").exit_code == 3
    page = opened(tmp_path / "status.html", width)
    assert (page.title(), page.locator("h1").inner_text()) == (NAMES[0], "Alarm")
    assert all(name in chart_words(page) for name in NAMES)
    run("history", site, "--csv", tmp_path / "history.csv")
    assert ",'=1+1<b>2026-01-01.csv,damaged," in (tmp_path / "history.csv").read_text()


@pytest.mark.long
def test_the_studies_report_opens(opened, run, tmp_path):
    run("reproduce", "--only", "tunnel", "--report", tmp_path / "page.html")
    assert "of 7 published findings reproduce" in opened(tmp_path / "page.html", 375).locator("h1").inner_text()


def test_a_chart_shows_in_a_notebook(hostile_baseline):
    charts = spanwatch.vibration_charts(hostile_baseline, spanwatch.assess(hostile_baseline, hostile(40)))
    assert list(charts) == ["layout", "scores", "spectra", "memberships", "r", "distance", "dsf"]
    assert all("Plotly.newPlot" in chart._repr_html_() for chart in charts.values())


@pytest.mark.parametrize(
    ("losses", "fresh", "lapsed"), [(None, "Healthy", "Out of date"), ({4: 0.3}, "Alarm", "Alarm")]
)
@pytest.mark.long
def test_the_page_of_a_dead_monitor_shows_its_age(opened, run, baseline, tmp_path, losses, fresh, lapsed):
    spanwatch.save_baseline(baseline, tmp_path / "baseline")
    for index in range(4):
        write_csv(building_record(losses, seed=index), tmp_path / "in" / f"{index}.csv")
    (site := tmp_path / "site.toml").write_text("name = 'x'\nbaseline = 'baseline'\ninbox = 'in'\nsettle_seconds = 0")
    run("monitor", site, "--once")
    page = opened(tmp_path / "status.html")
    assert page.locator("h1").inner_text() == fresh
    for days, words in ((3, "written 3 days ago, so the monitor may have stopped"), (-3, "a clock is wrong")):
        page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=days))
        page.reload()
        assert page.locator("h1").inner_text() == lapsed
        assert words in page.locator(".verdict").inner_text()
