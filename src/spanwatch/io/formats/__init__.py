"""A module per format, each with `recognises(head, path)` and `read(path, part)`. The extension never counts."""

from pathlib import Path

from spanwatch.errors import FileError, SpanwatchError
from spanwatch.io.contents import Found
from spanwatch.io.formats import excel, hdf5, matlab, mseed, numpy_file, parquet, tdms, text, toa5, uff, wav
from spanwatch.io.limits import check_size
from spanwatch.io.packing import head_of, unpacked

FORMATS = (numpy_file, parquet, excel, matlab, hdf5, wav, tdms, mseed, uff, toa5)  # Any other file is text.
_EXTRAS = {"h5py": "hdf5", "nptdms": "tdms", "pymatreader": "matlab", "pymseed": "mseed", "pyuff": "uff"}


def read_any(path: Path, part: str | None) -> Found:
    with unpacked(path, part) as (plain, inner_part):
        head = head_of(plain)
        reader = next((module for module in FORMATS if module.recognises(head, plain)), text)
        if reader is not numpy_file:  # An array is mapped, not loaded.
            check_size(plain.stat().st_size)
        try:
            found: Found = reader.read(plain, inner_part)
        except SpanwatchError:
            raise
        except ModuleNotFoundError as error:
            if error.name not in _EXTRAS:
                raise
            extra = "matlab" if reader is matlab else _EXTRAS[error.name]
            raise FileError(f'{reader.NAME} needs {error.name}. Install it: pip install "spanwatch[{extra}]"') from None
        except Exception as error:  # Each library fails in its own ways on a damaged file, and documents few.
            if reader in (text, toa5):
                raise
            cause = str(error).partition("\n")[0][:200] or type(error).__name__
            raise FileError(
                f"it begins as {reader.NAME}, but is cut short or damaged ({cause}). Copy or export it again."
            ) from error
        return found
