"""Run a function over tasks on this machine's cores.

Threads serve a few files, or large ones. A small file is mostly Python's own work, which threads cannot share.
So once a run of those proves long, helper processes are started, and the threads hand tasks to them.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any

from spanwatch.numerics.threads import CORES, threaded_map

_TIMED_TASKS = 10
_SMALL_TASK = 0.2  # seconds
_HELPER_EARNS = 2.5  # seconds of work left for each helper, which takes about half that to start
_ONE_THREAD = dict.fromkeys(["NUMBA_NUM_THREADS", "POLARS_MAX_THREADS", "OMP_NUM_THREADS"], "1")

_adopted: list[Callable[[Any], Any]] = []  # in a helper: its function


def local_map[Task, Result](function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    with ExitStack() as stack:
        helpers, started = _Helpers(function, stack), 0.0
        for done, result in enumerate(threaded_map(helpers.run, tasks), start=1):
            if done == _TIMED_TASKS:  # The first ones pay for imports.
                started = time.perf_counter()
            elif done == 2 * _TIMED_TASKS and (each := (time.perf_counter() - started) / _TIMED_TASKS) < _SMALL_TASK:
                helpers.start(min(CORES - 1, int(each * (len(tasks) - done) / _HELPER_EARNS)), tasks[0])
            yield result


class _Helpers[Task, Result]:
    def __init__(self, function: Callable[[Task], Result], stack: ExitStack) -> None:
        self._function, self._stack = function, stack
        self._idle: deque[Any] = deque()

    def start(self, count: int, trial: Task) -> None:
        """Each is put to work once it has done a trial task, so that none keeps the others waiting."""
        for _ in range(count):
            from loky import ProcessPoolExecutor  # Unlike the standard one, it does not run the caller's script again.

            lifeline, _ = map(self._stack.enter_context, Pipe(duplex=False))
            helper = ProcessPoolExecutor(1, initializer=_end_with, initargs=[lifeline], env=_ONE_THREAD)
            self._stack.callback(helper.shutdown, kill_workers=True)
            helper.submit(_adopt, self._function, trial).add_done_callback(partial(self._enlist, helper))

    def run(self, task: Task) -> Result:
        try:
            helper = self._idle.popleft()
            result: Result = helper.submit(_run_adopted, task).result()
        except IndexError, BrokenExecutor:  # None is free, or this one has died.
            return self._function(task)
        self._idle.append(helper)
        return result

    def _enlist(self, helper: Any, trial: Future[None]) -> None:
        if not trial.cancelled() and trial.exception() is None:
            self._idle.append(helper)


def _adopt(function: Callable[[Any], Any], trial: object) -> None:
    _adopted.append(function)
    function(trial)


def _end_with(lifeline: Connection) -> None:
    """A parent that is killed cannot stop its helpers, but every system closes its end of their pipe."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _run_adopted(task: object) -> Any:
    return _adopted[0](task)
