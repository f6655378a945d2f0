"""The monitor: assess what arrives, store it, raise alerts, and keep the status page true."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC
from itertools import chain, pairwise
from pathlib import Path
from statistics import median

import filelock
import watchfiles

from spanwatch.errors import FileError, SpanwatchError
from spanwatch.io.baseline_file import load_baseline
from spanwatch.io.conditions_file import ConditionsTable
from spanwatch.io.records import read
from spanwatch.monitor.alarm import OVERALL, AlarmState
from spanwatch.monitor.alerts import Alerts
from spanwatch.monitor.inbox import Arrival, arrivals
from spanwatch.monitor.site import Site
from spanwatch.monitor.store import Line, Store, iso, opened_store
from spanwatch.record import Record
from spanwatch.report.page import sha256
from spanwatch.report.status import Status, status_page
from spanwatch.vibration.assessment import assess

_ALARM, _SILENCE = "damage alarm", "data has stopped"
_LATEST_SHOWN, _EARLIER_SHOWN, _ALERTS_SHOWN = 150, 150, 50
_RESCAN_SECONDS = 60  # Network shares send no events.
_LEAST_SILENCE = 3600


@contextmanager
def monitoring(site: Site, on_record: Callable[[Line], None] = lambda line: None) -> Iterator["Monitor"]:
    """The site's one monitor. `on_record` is told of each record once it is stored."""
    if not site.inbox.is_dir():
        raise FileError(f"{site.inbox}: the inbox is no folder. Create it, or mend `inbox`.")
    with opened_store(site.store) as store:
        try:
            with filelock.FileLock(f"{site.store.resolve()}.lock").acquire(blocking=False):
                yield Monitor(site, store, on_record)
        except filelock.Timeout:
            raise FileError(
                f"{site.store}: another monitor is using this history. Stop it, or leave it to run."
            ) from None


class Monitor:
    def __init__(self, site: Site, store: Store, on_record: Callable[[Line], None]) -> None:
        self._site, self._store, self._on_record, self._inbox = site, store, on_record, site.inbox.resolve()
        self._baseline, self._baseline_hash = load_baseline(site.baseline), sha256(site.baseline)
        self._alerts, self._waiting = Alerts(site.alerts_variable), set[Path]()
        self.undelivered = 0  # addresses that an alert has yet to reach

    def once(self) -> dict[str, str]:
        """Clear the backlog, but for files still being written. Return what is wrong at the site."""
        self._take(self._inbox.glob(self._site.pattern))
        if self._waiting:
            time.sleep(self._site.settle_seconds)
            self._take(self._waiting)
        return self._publish()

    def forever(self, on_trouble: Callable[[str], None]) -> None:
        """A failure, such as a full disk, goes to `on_trouble`, and is tried again."""
        scanned = -float("inf")
        for changes in watchfiles.watch(self._inbox, watch_filter=None, rust_timeout=1000, yield_on_timeout=True):
            due = time.monotonic() - scanned > _RESCAN_SECONDS
            scanned = time.monotonic() if due else scanned
            changed = [Path(path) for _, path in changes]
            try:
                self.step(self._inbox.glob(self._site.pattern) if due else filter(self._matches, changed), publish=due)
                if due and self.undelivered:
                    on_trouble(f"{self.undelivered} alert address(es) could not be reached, and will be tried again.")
            except (SpanwatchError, OSError, sqlite3.Error) as error:
                on_trouble(f"{error}. It will be tried again.")

    def step(self, paths: Iterable[Path], publish: bool = False) -> None:
        """Take in these files and any that were waiting."""
        if self._take(chain(paths, self._waiting)) or publish:
            self._publish()

    def _matches(self, path: Path) -> bool:
        """Only a plain pattern is matched here. Any other waits for the next scan."""
        return path.parent == self._inbox and path.match(self._site.pattern)

    def _take(self, paths: Iterable[Path]) -> int:
        own = {path.resolve() for path in (self._site.page, self._site.baseline, self._site.conditions) if path}
        store = self._site.store.resolve()
        new = {
            each.path: each
            for each in arrivals(self._inbox, paths)
            if not self._store.holds(each.name, each.signature)
            and each.path not in own
            and not str(each.path).startswith(str(store))
        }
        self._waiting = {
            path for path, each in new.items() if abs(time.time() - each.changed) < self._site.settle_seconds
        }
        ready = sorted(
            (each for each in new.values() if each.path not in self._waiting), key=lambda each: (each.time, each.name)
        )
        for arrival in ready:
            when, line = self._assess(arrival)
            with self._store.transaction:
                self._store.put(arrival.signature, when, time.time(), self._baseline_hash, line, self._advance)
                alerted = self._note_concerns()
            self._on_record(line)
            if alerted:
                self.undelivered = self._alerts.deliver(self._store, self._site.name)
        return len(ready)

    def _assess(self, arrival: Arrival) -> tuple[float, Line]:
        site, baseline, when = self._site, self._baseline, arrival.time
        try:
            record = read(arrival.path, site.rate, assumed_rate=baseline.rate)
            if record.start:
                when = record.start.replace(tzinfo=record.start.tzinfo or UTC).timestamp()
            line = assess(
                baseline, record, channels=site.channels, conditions=self._conditions(arrival, record)
            ).to_dict()
        except Exception as error:  # Whatever one file does, the watch goes on.
            cause = str(error) if isinstance(error, SpanwatchError) else f"{arrival.name}: {error!r}"
            line = {"error": cause.replace(f"{arrival.path}", arrival.name)}
        return when, line | {"file": arrival.name, "method": baseline.settings.method}

    def _conditions(self, arrival: Arrival, record: Record) -> dict[str, float] | None:
        """A table may lag behind the records. One without its conditions is judged without them, and says so."""
        if self._site.conditions and self._baseline.condition_names:
            with suppress(SpanwatchError):
                return ConditionsTable(self._site.conditions).of(arrival.name)
        return None

    def _advance(self, state: AlarmState, line: Line, when: float, gap: float) -> AlarmState:
        return state.after(line, when, gap, self._site.years_between_false_alarms)

    def _concerns(self) -> dict[str, str]:
        """By title, a sentence on each thing that is wrong now."""
        concerns = {}
        if latest := self._store.latest(self._baseline_hash):
            state, line = latest
            if state.raised:
                where = "overall" if state.place == OVERALL else f"between {state.place}"
                concerns[_ALARM] = f"The structure has changed {where}. It began about {_clock(state.began)}."
            cause = line.get("reason") or line["error"]
            concerns |= {
                trouble: f"{trouble[0].upper()}{trouble[1:]}. The latest record: {cause}" for trouble in state.troubles
            }
        times, arrived = self._store.latest_times(21), self._store.last_arrival()
        usual = median(later - earlier for later, earlier in pairwise(times)) if len(times) > 1 else 86_400
        allowed = 60 * self._site.silence_minutes if self._site.silence_minutes else max(3 * usual, _LEAST_SILENCE)
        if arrived is not None and time.time() - arrived > allowed:
            concerns[_SILENCE] = f"No record has arrived since {_clock(arrived)}."
        return concerns

    def _note_concerns(self) -> bool:
        """Store an alert if the set of concerns has changed."""
        now, before = self._concerns(), self._store.announced()
        begun, ended = [title for title in now if title not in before], [title for title in before if title not in now]
        if begun or ended:
            title = ", ".join([*begun, *(f"no longer: {title}" for title in ended)])
            self._store.add_alert(
                time.time(), title, " ".join(now.values()) or "All is well again.", now, len(self._alerts)
            )
        return bool(begun or ended)

    def _publish(self) -> dict[str, str]:
        site, store = self._site, self._store
        with store.transaction:
            self._note_concerns()
        self.undelivered, concerns = self._alerts.deliver(store, site.name), self._concerns()
        latest = store.latest(self._baseline_hash)
        if concerns:
            state, sentence = "alarm" if _ALARM in concerns else "needs attention", " ".join(concerns.values())
        elif latest is None:
            state, sentence = "waiting", "No record has been judged against this baseline yet."
        else:
            verdict = latest[1].get("verdict")
            state = "healthy" if verdict == "healthy" else "no alarm yet"
            sentence = f"The latest record: {latest[1].get('reason') or latest[1]['error']}"
        lines, baseline = store.overview(_LATEST_SHOWN, _EARLIER_SHOWN), (site.baseline.name, self._baseline_hash)
        status = Status(
            site.name,
            state,
            sentence,
            store.count(),
            lines,
            store.alerts(_ALERTS_SHOWN),
            baseline,
            site.years_between_false_alarms,
        )
        status_page(status, site.page)
        return concerns


def _clock(seconds: float) -> str:
    return iso(seconds)[:16].replace("T", " ") + " UTC"
