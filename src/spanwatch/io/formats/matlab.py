"""MATLAB files: version 5 to 7 through SciPy, and 7.3, which is HDF5, through pymatreader."""

import math
import warnings
from pathlib import Path

from spanwatch.io.contents import Found
from spanwatch.io.formats import hdf5
from spanwatch.io.limits import check_size
from spanwatch.io.variables import flattened, variable_contents

NAME = "a MATLAB file"


def recognises(head: bytes, path: Path) -> bool:
    return head.startswith(b"MATLAB") and head[126:128] in (b"IM", b"MI")


def read(path: Path, part: str | None) -> Found:
    from scipy.io import matlab

    if matlab.matfile_version(str(path), appendmat=False)[0] < 2:
        sizes = [math.prod(map(int, shape)) for _, shape, _ in matlab.whosmat(str(path), appendmat=False)]
        check_size(8 * sum(sizes))
        return variable_contents(flattened(matlab.loadmat(str(path), appendmat=False, simplify_cells=True)), part)
    import h5py
    import pymatreader

    with h5py.File(path) as store:
        check_size(sum(value.nbytes for value in hdf5.variables_of(store).values()))
    with warnings.catch_warnings(action="ignore"):  # It warns of each object that is no array.
        return variable_contents(flattened(pymatreader.read_mat(path)), part)
