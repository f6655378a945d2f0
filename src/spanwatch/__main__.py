"""The process that runs the `spanwatch` command."""

import atexit
import gc
import os
import sys
from pathlib import Path

from spanwatch.io.signals import exit_on_signals


def main() -> None:
    # Importing makes a million objects that all stay. Searching them for garbage would take a fifth of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    exit_on_signals()
    from spanwatch.cli import app

    # On Windows, Typer would take run[1].csv for a pattern, and put run1.csv in its place. `Files` expands patterns.
    app([_at_home(argument) for argument in sys.argv[1:]], prog_name="spanwatch", windows_expand_args=False)


def _at_home(argument: str) -> str:
    """Windows' shells leave ~ to the program."""
    return str(Path(argument).expanduser()) if argument.startswith(("~/", f"~{os.sep}")) else argument


if __name__ == "__main__":
    main()
