"""NumPy .npy and .npz files. Pickles are never loaded."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from spanwatch.errors import FileError, RecordError
from spanwatch.io.contents import Contents, Found
from spanwatch.io.packing import zip_members
from spanwatch.io.variables import flattened, variable_contents
from spanwatch.record import as_samples

NAME = "a NumPy file"


def recognises(head: bytes, path: Path) -> bool:
    return head.startswith(np.lib.format.MAGIC_PREFIX) or any(name.endswith(".npy") for name in zip_members(path))


def read(path: Path, part: str | None) -> Found:
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError) as error:
        raise FileError(
            f"it is cut short, or holds more than plain numbers ({error}). Save a samples × channels array again."
        ) from None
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
    values = as_samples(loaded)
    return Contents(values, [""] * values.shape[1], [""] * values.shape[1])
