import pytest

import spanwatch
from spanwatch.examples.static import footbridge


@pytest.fixture(scope="session")
def structure():
    return footbridge()


@pytest.fixture(scope="session")
def estimator(structure):
    return spanwatch.Estimator.train(structure)
