"""Spread work over every core, on plain threads.

Kernels, LAPACK and Polars all release the GIL. Unlike numba's own thread pools, plain threads are safe when
the caller has threads of its own, or forks.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import islice
from typing import Any, Protocol

_AVAILABLE = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CORES = int(os.environ.get("NUMBA_NUM_THREADS", _AVAILABLE))

_thread = threading.local()  # A worker knows its share of the cores, so that nested work does not crowd them.


class _BlasThreads:
    """BLAS's own threads would crowd ours. Their number is set for the whole process, so its users are counted."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()
        self._libraries: Any = None
        self._modules = 0

    @contextmanager
    def on_one_thread(self) -> Iterator[None]:
        from threadpoolctl import ThreadpoolController

        if not self._users and self._modules != len(sys.modules):  # The search is slow, and only imports bring more.
            self._libraries, self._modules = ThreadpoolController(), len(sys.modules)
        with self._changed_by(0 if hasattr(_thread, "cores") else 1):  # A worker of `threaded_map` is counted already.
            yield

    def unrestricted(self) -> AbstractContextManager[None]:
        """For a user of `on_one_thread` that hands control to its caller."""
        return self._changed_by(-min(self._users, 1))

    @contextmanager
    def _changed_by(self, users: int) -> Iterator[None]:
        self._add(users)
        try:
            yield
        finally:
            self._add(-users)

    def _add(self, users: int) -> None:
        with self._lock:
            before, self._users = self._users, self._users + users
            if before <= 0 < self._users:
                self._limit.enter_context(self._libraries.limit(limits=1))
            elif self._users <= 0 < before:
                self._limit.close()


BLAS = _BlasThreads()


class Mapper(Protocol):
    """Like `map`: results come in the order of the tasks."""

    def __call__[Task, Result](
        self, function: Callable[[Task], Result], tasks: Sequence[Task], /
    ) -> Iterator[Result]: ...


def on_all_cores[Task](function: Callable[[Task], None], tasks: Sequence[Task]) -> None:
    """For many short tasks that fill in arrays, with a run of consecutive ones for each core."""
    workers = max(1, min(_cores(), len(tasks)))

    def run(worker: int) -> None:
        for task in tasks[worker * len(tasks) // workers : (worker + 1) * len(tasks) // workers]:
            function(task)

    if workers == 1:
        run(0)
        return
    with ThreadPoolExecutor(workers - 1) as pool:
        others = pool.map(run, range(1, workers))
        run(0)
        list(others)  # for their errors


def threaded_map[Task, Result](function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """For long tasks. Only a few run ahead of the caller, so memory does not grow with their number."""
    workers = min(_cores(), len(tasks))
    if workers <= 1:
        yield from map(function, tasks)
        return
    share = _thread, "cores", _cores() // workers
    with BLAS.on_one_thread(), ThreadPoolExecutor(workers, initializer=setattr, initargs=share) as pool:
        yield from in_order((pool.submit(function, task) for task in tasks), ahead=3 * workers)


def in_order[Result](
    submitted: Iterable[Future[Result]], ahead: int, awaited: Callable[[Future[Result]], Result] = Future.result
) -> Iterator[Result]:
    """The results of futures that are submitted as they are asked for, with so many under way."""
    waiting = iter(submitted)
    running = deque(islice(waiting, ahead))
    try:
        while running:
            result = awaited(running.popleft())
            running.extend(islice(waiting, 1))
            yield result
    finally:
        for future in running:
            future.cancel()


def _cores() -> int:
    return getattr(_thread, "cores", CORES)
