import inspect
import re
from importlib.metadata import version
from pathlib import Path

import pytest

import spanwatch

PACKAGE = Path(spanwatch.__file__).parent


@pytest.mark.parametrize("name", spanwatch.__all__)
def test_a_public_name_is_in_the_reference_and_documents_its_parameters(name):
    public = getattr(spanwatch, name)
    assert f"::: spanwatch.{name}\n" in (Path(__file__).parents[1] / "docs" / "reference.md").read_text("utf-8")
    assert re.search(r"^(Parameters|Attributes)\n---", public.__doc__ and inspect.getdoc(public), re.MULTILINE)
    if inspect.isfunction(public):
        listed = re.findall(r"^\**([\w, ]+)(?: : |$)", inspect.getdoc(public), re.MULTILINE)
        assert set(inspect.signature(public).parameters) <= set(", ".join(listed).split(", "))


def test_the_version_is_that_of_the_package():
    assert spanwatch.__version__ == version("spanwatch")


def test_no_folder_has_over_16_modules():
    assert max(len(list(init.parent.glob("*.py"))) for init in PACKAGE.rglob("__init__.py")) <= 16


def test_the_library_names_an_argument_and_the_command_its_flag(tmp_path, run):
    (path := tmp_path / "bare.csv").write_text("a,b\n1,2\n3,1\n2,5\n")
    with pytest.raises(spanwatch.SpanwatchError, match=r"Give it with `rate=`\.$"):
        spanwatch.read(path)
    assert run("inspect", path, "--json").lines[0]["error"].endswith("Give it with --rate.")
