"""Which files in the inbox are new and complete. Nothing here changes a file.

The folder is polled, which works alike on every system and on network shares, and outlives the folder's removal.
"""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from stat import S_ISREG

from spanwatch.monitor.dates import Span, date_of
from spanwatch.monitor.site import Site

_IDLE_SHARE = 20  # times as long between two scans as one takes
_LONGEST_IDLE = 60  # seconds


@dataclass(frozen=True)
class Arrival:
    path: Path
    name: str  # within the inbox
    status: os.stat_result

    @property
    def signature(self) -> str:
        return _signature(self.status)

    @property
    def came(self) -> float:
        """A copy may keep an old time of writing, but not of change (or on Windows, of creation)."""
        return self.status.st_ctime

    @property
    def date(self) -> datetime:
        return date_of(self.path.name, self.status.st_mtime)

    def has_changed(self) -> bool:
        with suppress(OSError):
            return _signature(self.path.stat()) != self.signature
        return False


class Inbox:
    """`signature_of` gives the signature with which a name was last taken in."""

    def __init__(self, site: Site, signature_of: Callable[[str], str | None]) -> None:
        self._site, self._signature_of, self._folder = site, signature_of, site.inbox.resolve()
        self._own = {path.resolve() for path in (site.page, site.baseline, site.conditions) if path}
        self._store = str(site.store.resolve())
        self._waiting: dict[Path, tuple[Arrival, float]] = {}  # and since when it has stood still
        self._watched, self._listed, self._next_scan = False, 0, 0.0
        self.fault = ""  # why the folder cannot be read

    @property
    def seconds_to_settle(self) -> float | None:
        """None if no file is waiting."""
        if not self._waiting:
            return None
        return max(0, max(since for _, since in self._waiting.values()) + self._site.settle_seconds - time.monotonic())

    def look(self, thoroughly: bool = False) -> None:
        """Note which files are new or have changed. A large folder is scanned less often, unless its list changes."""
        began = time.monotonic()
        try:
            os.scandir(self._folder).close()  # A pattern would find nothing, and not say why.
            listed = self._folder.stat().st_mtime_ns
            scan = thoroughly or listed != self._listed or began >= self._next_scan
            self._note(self._folder.glob(self._site.pattern) if scan else list(self._waiting))
        except OSError as error:
            self.fault, self._waiting, self._next_scan = error.strerror or str(error), {}, 0.0
            return
        self.fault, self._watched, self._listed = "", True, listed
        if scan:
            self._next_scan = began + min(_IDLE_SHARE * (time.monotonic() - began), _LONGEST_IDLE)

    def settled(self) -> list[Arrival]:
        """The files that have stood still for long enough, in the order in which to take them."""
        until = time.monotonic() - self._site.settle_seconds
        ready = [each for each, since in self._waiting.values() if since <= until]
        for each in ready:
            del self._waiting[each.path]
        if not self._site.read_dates:
            return sorted(ready, key=lambda each: (each.status.st_mtime, each.name))
        return _in_order({each: Span.of(each.date, 0, self._site.time_zone).start for each in ready})

    def find(self, name: str) -> Arrival | None:
        """The file that was taken in under this name, whose undecodable bytes are spelled out."""
        spelled = re.sub(r"\\u(d[89a-f][0-9a-f]{2})", lambda escape: chr(int(escape[1], 16)), name)
        return next(self._arrivals([self._folder / spelled]), None)

    def _note(self, paths: Iterable[Path]) -> None:
        waiting = {}
        for each in self._arrivals(paths):
            if each.signature != self._signature_of(each.name) and not self._is_own(each.path):
                before, since = self._waiting.get(each.path, (None, 0.0))
                if not before or before.signature != each.signature:
                    # A file's own times come from another clock, or lag. They only tell of the time before the watch.
                    age = 0 if self._watched else max(0, time.time() - max(each.status.st_mtime, each.came))
                    since = time.monotonic() - age
                waiting[each.path] = each, since
        self._waiting = waiting

    def _is_own(self, path: Path) -> bool:
        return path in self._own or str(path).startswith(self._store)

    def _arrivals(self, paths: Iterable[Path]) -> Iterator[Arrival]:
        inside = len(str(self._folder).rstrip(os.sep)) + 1
        for path in paths:
            with suppress(OSError):  # It has gone again.
                if S_ISREG((status := path.stat()).st_mode) and not path.name.startswith("."):
                    name = str(path)[inside:].replace(os.sep, "/")
                    yield Arrival(path, name.encode(errors="backslashreplace").decode(), status)


def _signature(status: os.stat_result) -> str:
    return f"{status.st_size} {status.st_mtime_ns}"


def _in_order(dates: dict[Arrival, float]) -> list[Arrival]:
    """By date, as a backlog may be copied in any order. But the last to come stay last, from any step back in time."""
    files = sorted(dates, key=lambda each: (each.came, dates[each], each.name))
    last_run = max((at for at in range(1, len(files)) if dates[files[at]] < dates[files[at - 1]]), default=0)
    return sorted(files[:last_run], key=lambda each: (dates[each], each.name)) + files[last_run:]
