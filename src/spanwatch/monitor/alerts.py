"""Send stored alerts through Apprise. The addresses hold secrets, so they are never stored, logged or shown."""

import logging
import os

import apprise

from spanwatch.errors import SettingError
from spanwatch.monitor.store import Store


class Alerts:
    def __init__(self, variable: str) -> None:
        logging.getLogger("apprise").disabled = True
        self._targets = [apprise.Apprise(address) for address in os.environ.get(variable, "").split()]
        for number, target in enumerate(self._targets, start=1):
            if not len(target):
                raise SettingError(f"address {number} in {variable} is not one that Apprise knows. Check its spelling.")

    def __len__(self) -> int:
        return len(self._targets)

    def deliver(self, store: Store, site: str) -> int:
        """Each target gets its alerts in order, and waits at the first failure. Return how many targets wait."""
        failed: set[int] = set()
        for alert, target, title, body in store.unsent():
            if target < len(self._targets) and target not in failed:
                if self._targets[target].notify(
                    title=f"{site}: {title}", body=body, body_format=apprise.NotifyFormat.TEXT
                ):
                    store.mark_sent(alert, target)
                else:
                    failed.add(target)
        return len(failed)
