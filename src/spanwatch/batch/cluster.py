"""Run a function over tasks on a Dask distributed cluster."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from spanwatch.errors import SettingError
from spanwatch.numerics.threads import Mapper, in_order

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_AHEAD = 4  # tasks for each of the cluster's threads


@contextmanager
def cluster_map(scheduler: str) -> Iterator[Mapper]:
    try:
        import distributed
    except ModuleNotFoundError:
        raise SettingError('--scheduler needs Dask. Install it: pip install "spanwatch[dask]"') from None
    try:
        client: Any = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise SettingError(
            f"no Dask scheduler answers at '{scheduler}' ({error}). Give the address that `dask scheduler` prints."
        ) from None

    def mapped[Task, Result](function: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
        # As a task's result the function goes to each worker once, and is made again if its holder dies.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # A baseline is large on purpose.
            shared = client.submit(partial(_same, function), pure=False)
        submitted = (client.submit(partial(_call, task), shared, pure=False) for task in tasks)
        try:
            ahead = _AHEAD * max(1, sum(client.nthreads().values()))
            yield from in_order(submitted, ahead, partial(_awaited, client, scheduler))
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise SettingError(
                f"the cluster at '{scheduler}' gave up ({type(error).__name__}). Check its logs and its memory."
            ) from None

    with client:
        _require_worker(client, scheduler)
        yield mapped


def _require_worker(client: Any, scheduler: str) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise SettingError(f"the scheduler at '{scheduler}' has no worker. Start some with `dask worker`.") from None


def _awaited(client: Any, scheduler: str, future: Any) -> Any:
    """Without a worker, Dask would wait for ever."""
    while True:
        with suppress(TimeoutError):
            return future.result(timeout=_CONNECT_SECONDS)
        _require_worker(client, scheduler)


def _same(value: Any) -> Any:
    return value


def _call[Task, Result](task: Task, function: Callable[[Task], Result]) -> Result:
    return function(task)
