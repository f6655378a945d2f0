"""NumPy .npy and .npz files. Pickles are never loaded."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from spanwatch.errors import FileError, RecordError
from spanwatch.io.contents import Contents, Found, Sliced
from spanwatch.io.formats.named_arrays import flattened, variable_contents
from spanwatch.io.packing import zip_members
from spanwatch.record import as_samples

NAME = "a NumPy file"


def recognises(head: bytes, path: Path) -> bool:
    return head.startswith(np.lib.format.MAGIC_PREFIX) or any(name.endswith(".npy") for name in zip_members(path))


def read(path: Path, part: str | None) -> Found:
    loaded = _mapped(path)
    if not isinstance(loaded, np.ndarray):
        arrays = {}
        with loaded:
            for name in loaded.files:
                with suppress(ValueError):  # Only a pickle could load an array of objects.
                    arrays[name] = loaded[name]
        return variable_contents(flattened(arrays), part)
    if loaded.dtype.names:
        return variable_contents(flattened(loaded), part)
    if loaded.ndim == 2 and loaded.shape[1] > max(loaded.shape[0], 64):
        raise RecordError(f"it has {loaded.shape[0]} samples of {loaded.shape[1]} channels. Save its transpose.")
    return _unnamed(loaded)


def sliced(path: Path, part: str | None) -> Sliced | None:
    """Each block maps the file anew, so that its pages are let go with it."""
    if zip_members(path) or (loaded := _mapped(path)).dtype.names or loaded.ndim not in (1, 2):
        return None
    return Sliced(len(loaded), loaded[:1].size, lambda start, stop: _unnamed(_mapped(path)[start:stop]))


def _mapped(path: Path) -> Any:
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError) as error:
        raise FileError(
            f"it is cut short, or holds more than plain numbers ({error}). Save a samples × channels array again."
        ) from None


def _unnamed(array: Any) -> Contents:
    values = as_samples(array)
    return Contents(values, [""] * values.shape[1], [""] * values.shape[1])
