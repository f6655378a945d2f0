"""Saved results: a zip of plain arrays beside a JSON header that names its kind and format version."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spanwatch.errors import FileError, concerning
from spanwatch.io.files import PathLike, written_whole

LARGEST_ARCHIVE = 16 << 30
_HEADER = "header.json"


def write_archive(
    path: PathLike, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, ArrayLike]
) -> None:
    """The same values always give the same bytes: no member carries the time."""
    with written_whole(path) as file, zipfile.ZipFile(file, "w") as archive:
        described = {"kind": f"spanwatch {kind}", "format_version": version, **header}
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(described, indent=1, default=np.generic.item))
        for name, values in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                _write_array(member, values)


def _write_array(file: IO[bytes], values: ArrayLike) -> None:
    """A list of equal arrays is written as their stack, which would double the memory if it were made."""
    if not (isinstance(values, list) and values and isinstance(first := values[0], np.ndarray)):
        np.save(file, values, allow_pickle=False)
        return
    header = {"descr": first.dtype.str, "fortran_order": False, "shape": (len(values), *first.shape)}
    np.lib.format.write_array_header_1_0(file, header)
    file.writelines(np.asarray(each, first.dtype).tobytes() for each in values)


@contextmanager
def opened_archive(
    path: PathLike, kind: str, version: int, made_by: str
) -> Iterator[tuple[dict[str, Any], dict[str, NDArray[Any]]]]:
    """Its header and arrays. Anything found wrong with them, here or by the caller, becomes one plain error."""
    with concerning(path):
        try:
            with zipfile.ZipFile(path) as archive:
                header = _header(archive, kind, version)
                names = [name for name in archive.namelist() if name != _HEADER]
                arrays = {name.removesuffix(".npy"): np.load(archive.open(name), allow_pickle=False) for name in names}
            yield header, arrays
        except FileError:
            raise
        except (
            zipfile.BadZipFile,
            zlib.error,
            ValueError,
            LookupError,
            TypeError,
            EOFError,
            RuntimeError,
            MemoryError,
        ):
            raise FileError(
                f"it is not a Spanwatch {kind}, or it is cut short or corrupt. "
                f"Copy it again, or make it with `{made_by}`."
            ) from None


def _header(archive: zipfile.ZipFile, kind: str, version: int) -> dict[str, Any]:
    if sum(member.file_size for member in archive.infolist()) > LARGEST_ARCHIVE:
        raise ValueError("too large")
    header: dict[str, Any] = json.loads(archive.read(_HEADER))
    if header["kind"] != f"spanwatch {kind}":
        raise ValueError("another kind")
    if header["format_version"] not in range(1, version + 1):
        raise FileError(
            f"it has format version {header['format_version']}, and this Spanwatch reads {version}. Upgrade Spanwatch."
        )
    return header
