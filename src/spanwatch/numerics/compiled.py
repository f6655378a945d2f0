"""Compile hot loops with numba, once."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from numba.core import caching, event

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning: they mark gaps.
# A kernel that calls another takes it in whole. Otherwise a fresh and a cached one would round differently.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "forceinline": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}
_COMPILING = "Compiling numerical kernels. That takes some seconds, and they are kept for later runs."


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, and keep the result beside the source or in the user's cache folder."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # Neither folder can be written.
        compiled._cache = _DispensableCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)


class _DispensableCache(caching.FunctionCache):
    """A power cut leaves empty cache files, and a full disk refuses new ones. Either costs only a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # A damaged file fails in many ways.
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


class _Announcer(event.Listener):
    """Says once, on standard error, why the first run is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("spanwatch"):
            self.said = True
            logging.getLogger("spanwatch").warning(_COMPILING)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]
