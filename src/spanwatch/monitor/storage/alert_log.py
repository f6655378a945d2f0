"""The alerts in the history: what has been announced, and which address has had which."""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from spanwatch.monitor.concerns import ALARM, FURTHER, OF_THE_FEED, Concerns
from spanwatch.monitor.dates import iso, to_the_minute
from spanwatch.monitor.episode import Episode
from spanwatch.monitor.storage.database import Database

_MOST_BEHIND = 10  # alerts, beside those of damage


@dataclass(frozen=True)
class Alert:
    number: int
    title: str
    body: str
    damage: bool


class AlertLog:
    def __init__(self, database: Database) -> None:
        self._database, self._execute, self._value = database, database.execute, database.value

    def announce(self, concerns: Concerns, baseline: str, now: float, in_backlog: bool) -> bool:
        """Add an alert if the concerns have changed. Within a backlog, it is too soon to say that the data is old."""
        row = self._execute("SELECT state, baseline FROM alerts ORDER BY id DESC LIMIT 1").fetchone()
        before, standing, body = json.loads(row[0]) if row else {}, concerns.standing, concerns.alert_text
        if in_backlog:
            standing = {title: text for title, text in standing.items() if title not in OF_THE_FEED}
            standing |= {title: text for title, text in before.items() if title in OF_THE_FEED}
        reset = [title for title in before if title not in OF_THE_FEED] if row and row[1] != baseline else []
        if reset:
            body = f"A new baseline has reset these concerns, which is no sign of recovery: {', '.join(reset)}. {body}"
            before = {title: text for title, text in before.items() if title in OF_THE_FEED}
        begun = [t for t, text in standing.items() if t not in before or (t == FURTHER and text != before[t])]
        ended = [f"no longer: {title}" for title in before if title not in standing and title != FURTHER]
        if changes := [*["new baseline"] * bool(reset), *begun, *ended]:
            self._add(now, ", ".join(changes), body, standing, baseline, damage=ALARM in begun or FURTHER in begun)
        return bool(changes)

    def announce_past(self, episode: Episode, baseline: str, now: float) -> None:
        body = f"Records that came late or are wrongly dated show damage, though later ones do not. {episode.sentence}"
        standing = json.loads(self._value("SELECT state FROM alerts ORDER BY id DESC LIMIT 1") or "{}")
        self._add(now, f"{ALARM} in earlier records", body, standing, baseline, damage=True)

    def _add(self, now: float, title: str, body: str, standing: Mapping[str, str], baseline: str, damage: bool) -> None:
        self._execute(
            "INSERT INTO alerts (time, title, body, state, baseline, damage) VALUES (?, ?, ?, ?, ?, ?)",
            (now, title, body, json.dumps(standing), baseline, damage),
        )

    def key_of(self, address: str) -> str:
        """An address holds a password, so its hash is slow to guess from."""
        salt = self._value("SELECT salt FROM site")
        return hashlib.scrypt(address.encode(errors="replace"), salt=salt, n=1 << 13, r=8, p=1, dklen=16).hex()

    def enrol(self, keys: Collection[str]) -> None:
        """A new address is owed the alerts since all was last well, and those since anyone was last reached."""
        clear = self._value("SELECT max(id) FROM alerts WHERE state = '{}'") or 0
        since = 1 + min(clear, self._value("SELECT max(alert) FROM sent") or 0)
        with self._database.transaction:
            for key in keys:
                self._execute("INSERT OR IGNORE INTO addresses VALUES (?, ?)", (key, since))

    def last_number(self) -> int:
        return int(self._value("SELECT max(id) FROM alerts") or 0)

    def owed(self, key: str) -> list[Alert]:
        """Oldest first. Each tells of all that stands, so only news of damage is worth sending after a later one."""
        reached = self._value("SELECT max(alert) FROM sent WHERE address = ?", (key,)) or 0
        rows = self._execute(
            "SELECT id, time, title, body, damage FROM alerts JOIN addresses ON address = ? AND id >= since "
            "WHERE (damage OR id > ?) AND id NOT IN (SELECT alert FROM sent WHERE address = ?) ORDER BY id",
            (key, max(reached, self.last_number() - _MOST_BEHIND), key),
        )
        return [
            Alert(number, title, f"{body} (Alert {number}, of {to_the_minute(time)}.)", damage)
            for number, time, title, body, damage in rows
        ]

    def mark_sent(self, key: str, alert: Alert) -> None:
        with self._database.transaction:
            self._execute("INSERT OR IGNORE INTO sent VALUES (?, ?)", (key, alert.number))

    def latest(self, most: int, keys: Collection[str]) -> list[dict[str, Any]]:
        """Newest first, for the page."""
        owed = {alert.number for key in keys for alert in self.owed(key)}
        sent = {number for (number,) in self._execute("SELECT DISTINCT alert FROM sent")}
        unsent = "no" if keys else "no address is set"
        rows = self._execute("SELECT id, time, title, body FROM alerts ORDER BY id DESC LIMIT ?", (most,))
        return [
            {
                "time": iso(time),
                "title": title,
                "body": body,
                "sent": "not yet to every address" if number in owed else "yes" if number in sent else unsent,
            }
            for number, time, title, body in rows
        ]
