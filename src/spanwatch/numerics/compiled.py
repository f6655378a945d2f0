"""Compile hot loops with numba, and run them on every core.

Kernels release the GIL and are spread over plain threads. Unlike numba's own thread pools, that is safe
when the caller has threads of its own, or forks.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")
Result = TypeVar("Result")

CORES: int = vars(numba.config)["NUMBA_NUM_THREADS"]

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning: they mark gaps.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result beside the source or in the user's cache folder."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither folder can be written.
        return cast(Function, numba.njit(**_OPTIONS)(function))


def on_all_cores(function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """`[function(task) for task in tasks]`, with a run of consecutive tasks for each core."""
    workers = min(CORES, len(tasks))

    def run(worker: int) -> list[Result]:
        share = slice(worker * len(tasks) // workers, (worker + 1) * len(tasks) // workers)
        return [function(task) for task in tasks[share]]

    if workers <= 1:
        return [function(task) for task in tasks]
    with ThreadPoolExecutor(workers - 1) as pool:
        others = pool.map(run, range(1, workers))
        return run(0) + [result for results in others for result in results]
