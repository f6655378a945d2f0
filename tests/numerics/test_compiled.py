import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import spanwatch

PROGRAM = (
    "import numpy; from spanwatch.numerics.windows import Windows; Windows(4).series(numpy.ones((9, 2)), slice(0, 2))"
)


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache folder is set in another way")
def test_kernels_compile_once_with_a_message_though_the_install_cannot_be_written(tmp_path):
    shutil.copytree(Path(spanwatch.__file__).parent, tmp_path / "spanwatch", ignore=shutil.ignore_patterns("__py*"))
    (tmp_path / "spanwatch/numerics/__pycache__").touch()  # A file in its place stops even root.
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    first, second = (
        subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=environment, capture_output=True, check=True)
        for _ in range(2)
    )
    assert (first.stderr.count(b"Compiling"), second.stderr) == (1, b"")
    assert any((tmp_path / "cache").rglob("*.nbc"))


@pytest.mark.parametrize("spoiled", ["*.nb?", "*.nbc"])
@pytest.mark.long
def test_cache_files_that_a_power_cut_left_empty_are_made_again(tmp_path, spoiled):
    def messages():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, check=True).stderr

    messages()
    for path in tmp_path.rglob(spoiled):
        path.write_bytes(b"")
    assert (messages().count(b"Compiling"), messages()) == (1, b"")
