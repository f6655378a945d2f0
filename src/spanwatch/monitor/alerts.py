"""Send alerts through Apprise. The addresses hold secrets, so they are never stored, logged or shown.

Each recipient is served apart from the others and from the monitor, so that a slow or dead one holds up nothing.
"""

import copy
import logging
import os
import threading
import time
from concurrent import futures
from dataclasses import dataclass, field
from typing import Any

from spanwatch.errors import SettingError, listing
from spanwatch.monitor.storage.alert_log import Alert, AlertLog

_FIRST_WAIT, _LONGEST_WAIT = 60.0, 900.0  # seconds between tries
_ANSWER_SECONDS = 30.0  # Apprise gives up after 4, though a slow service has the alert by then.


@dataclass
class _Recipient:
    service: Any
    key: str = ""
    queue: list[Alert] = field(default_factory=list)  # The first is on its way.
    sending: futures.Future[bool] | None = None
    tried_up_to: int = 0
    failed: bool = False
    wait: float = 0.0
    due: float = 0.0


class Alerts:
    def __init__(self, variable: str, site: str, log: AlertLog) -> None:
        self._variable, self._site, self._log = variable, site, log
        given = [_services(address) for address in os.environ.get(variable, "").split()]
        self._services = {url: service for services in given for url, service in services.items()}
        self._unknown = [str(number) for number, services in enumerate(given, start=1) if not services]
        if self._unknown and not self._services:  # One mistyped address must not silence the others.
            raise SettingError(self.warning)
        self.enrol()

    def enrol(self) -> None:
        """Make the addresses known to the history, and start afresh with what it owes them."""
        self._recipients = [_Recipient(service, self._log.key_of(url)) for url, service in self._services.items()]
        self._log.enrol(self.keys)

    @property
    def keys(self) -> list[str]:
        return [recipient.key for recipient in self._recipients]

    @property
    def undelivered(self) -> int:
        """How many addresses could not be reached at the last try."""
        return sum(recipient.failed for recipient in self._recipients) + len(self._unknown)

    @property
    def warning(self) -> str:
        if self._unknown:
            return f"Apprise does not know address {listing(self._unknown)} in {self._variable}. Check its spelling."
        if not self._recipients:
            return f"No alert address is set in {self._variable}, so nobody is told of an alarm."
        if self.undelivered:
            return f"{self.undelivered} alert address(es) could not be reached, and will be tried again."
        return ""

    def send(self, retry: bool = True) -> bool:
        """Note what has arrived, and start on what is owed, without waiting. Return whether an answer came."""
        last, answered = self._log.last_number(), False
        for recipient in self._recipients:
            if recipient.sending and recipient.sending.done():
                self._note_answer(recipient, recipient.sending.result())
                answered = True
            due = retry and recipient.failed and time.monotonic() >= recipient.due
            if not recipient.queue and (last > recipient.tried_up_to or due):
                recipient.queue, recipient.tried_up_to, recipient.failed = self._log.owed(recipient.key), last, False
            if recipient.queue and not recipient.sending:
                recipient.sending = self._started(recipient, recipient.queue[0].title, recipient.queue[0].body)
        return answered

    def finish(self) -> bool:
        """As `send`, but wait until every address has been tried."""
        answered = self.send()
        while under_way := [recipient.sending for recipient in self._recipients if recipient.sending]:
            futures.wait(under_way, timeout=1, return_when=futures.FIRST_COMPLETED)
            answered |= self.send(retry=False)
        for recipient in self._recipients:
            recipient.due = 0.0  # The next run tries again.
        return answered

    def send_unlogged(self, title: str, body: str) -> None:
        """One try, for when the history itself cannot be written."""
        for recipient in self._recipients:
            self._started(recipient, title, body)

    def _note_answer(self, recipient: _Recipient, arrived: bool) -> None:
        if arrived:
            self._log.mark_sent(recipient.key, recipient.queue[0])
            recipient.wait *= recipient.failed
        elif not recipient.failed:
            recipient.failed, recipient.wait = True, min(max(2 * recipient.wait, _FIRST_WAIT), _LONGEST_WAIT)
        recipient.sending, recipient.due, rest = None, time.monotonic() + recipient.wait, recipient.queue[1:]
        # One alert that is refused must not hold back news of damage, or of the present.
        recipient.queue = [alert for alert in rest if arrived or alert.damage or alert is rest[-1]]

    def _started(self, recipient: _Recipient, title: str, body: str) -> futures.Future[bool]:
        import apprise

        def notify() -> None:
            arrived = False
            try:
                sender = apprise.Apprise(recipient.service)
                arrived = bool(sender.notify(body, f"{self._site}: {title}", body_format=apprise.NotifyFormat.TEXT))
            finally:
                answer.set_result(arrived)

        answer: futures.Future[bool] = futures.Future()
        threading.Thread(target=notify, daemon=True).start()  # A pool's threads would hold up the exit.
        return answer


def _services(address: str) -> dict[str, Any]:
    """An Apprise service for each recipient, by its own address. Apprise gives one answer for all of a service's."""
    import apprise  # It is slow to import.

    logging.getLogger("apprise").disabled = True
    services = {}
    for service in apprise.Apprise(address):
        targets = getattr(service, "targets", None)
        for target in targets if isinstance(targets, list) and len(targets) > 1 else [None]:
            single: Any = copy.copy(service)
            if target is not None:
                single.targets = [target]
            services[single.url()] = single
            if "rto=" not in address:
                single.socket_read_timeout = _ANSWER_SECONDS
    return services
