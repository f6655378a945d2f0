import pytest


@pytest.fixture(scope="session")
def demo(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, run("demo", "-o", folder)


@pytest.fixture
def folder(demo, monkeypatch):
    monkeypatch.chdir(demo[0])
    return demo[0]
