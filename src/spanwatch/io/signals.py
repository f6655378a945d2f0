"""End a process in good order when it is asked to stop."""

import signal
import sys


def exit_on_signals() -> None:
    """Raise `SystemExit`, so that half-written and temporary files are removed. A signal that is ignored stays so."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, frame: sys.exit(128 + number))
