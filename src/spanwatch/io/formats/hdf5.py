"""HDF5, of any layout, and so NetCDF-4 too."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from spanwatch.errors import FileError
from spanwatch.io.contents import Found, Sliced
from spanwatch.io.formats.named_arrays import SCALING, flattened, sliced_variables, variable_contents

NAME = "an HDF5 file"


def recognises(head: bytes, path: Path) -> bool:
    """The signature may follow a block of the writer's own."""
    return not head.startswith(b"MATLAB") and any(
        head.startswith(b"\x89HDF\r\n\x1a\n", at) for at in (0, 512, 1024, 2048)
    )


def read(path: Path, part: str | None) -> Found:
    import h5py

    with h5py.File(path) as store:
        return variable_contents(variables_of(store), part)


def sliced(path: Path, part: str | None) -> Sliced:
    """The file closes when its datasets are let go."""
    import h5py

    return sliced_variables(variables_of(h5py.File(path)), part)


def variables_of(store: Any) -> dict[str, Any]:
    """Every dataset, still on the disk, and every attribute. Links to other files are not followed."""
    import h5py

    variables: dict[str, Any] = {}

    def visit(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape is not None:
            if item.external or item.is_virtual:
                raise FileError(f"the dataset {name} is stored in another file. Save it in this one.")
            variables.update(flattened(item, name))
        for key in item.attrs:
            with suppress(OSError, TypeError):  # h5py has no array type for some attributes.
                found = flattened(item.attrs[key], f"{name}/{key}".lstrip("/"))
                variables.update(
                    {n: v for n, v in found.items() if v.size == 1 or v.dtype.kind in "USO" or key in SCALING}
                )

    visit("", store)
    store.visititems(visit)
    return variables
