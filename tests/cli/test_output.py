import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.parametrize("redirection", ["", "2>&1", ">&- 2>&-"])
@pytest.mark.long
def test_a_closed_output_loses_neither_the_report_nor_the_exit_status(folder, tmp_path, redirection):
    reader, writer = os.pipe()
    os.close(reader)
    page = tmp_path / "page.html"
    arguments = ["assess", "simulated.baseline", "simulated_new_a.csv", "simulated_new_c.csv", "--report", page]
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "spanwatch", *arguments]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (3, b"")
    assert "simulated_new_c.csv" in page.read_text(encoding="utf-8")
