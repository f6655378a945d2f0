import json
import os
from pathlib import Path

import hypothesis
import pytest
from typer.testing import CliRunner

import spanwatch
from spanwatch.cli import app
from spanwatch.examples.building import building_record

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def measured():
    folder = os.environ.get("SPANWATCH_DATA")
    if not folder:
        pytest.skip("SPANWATCH_DATA does not name the folder of measured data")
    return Path(folder)


@pytest.fixture(scope="session")
def undamaged_records():
    return [building_record(seed=seed) for seed in range(1000, 1012)]


@pytest.fixture(scope="session")
def baseline(undamaged_records):
    return spanwatch.learn_baseline(undamaged_records)


@pytest.fixture(scope="session")
def run():
    """Run the command. Any exception but an exit fails the test, as it would be a traceback."""

    def invoke(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        if "--json" in arguments:
            result.lines = [json.loads(line, parse_constant=pytest.fail) for line in result.stdout.splitlines()]
        return result

    return invoke
