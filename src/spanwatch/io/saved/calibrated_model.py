"""A baseline's model, as a header and plain arrays."""

from dataclasses import asdict
from typing import Any

import numpy as np
import scipy.sparse

from spanwatch.structure.as_built.vibrating import Vibrating
from spanwatch.updating.causes import Cause
from spanwatch.vibration.model.calibrated import CalibratedModel, ModePair

_SPARSE, _DENSE, _PARTS = (
    ("rows", "by_row"),
    ("sensors", "basis", "corrections"),
    ("data", "indices", "indptr", "shape"),
)


def described(model: CalibratedModel) -> tuple[dict[str, Any], dict[str, Any]]:
    header = {
        "tables": model.tables,
        "causes": [asdict(cause) | {"quantities": cause.quantities.tolist()} for cause in model.causes],
        "determinacy": model.determinacy.tolist(),
        "sensors": model.sensors,
        "modes": model.modes.tolist(),
        "pairs": list(map(asdict, model.pairs)),
        "strains": model.vibrating.strains,
    }
    arrays = {f"model/{name}": getattr(model.vibrating, name) for name in _DENSE}
    for name in _SPARSE:
        arrays |= {f"model/{name}.{part}": getattr(getattr(model.vibrating, name), part) for part in _PARTS}
    return header, arrays


def restored(header: dict[str, Any], arrays: dict[str, Any]) -> CalibratedModel:
    matrices = {name: arrays[f"model/{name}"] for name in _DENSE}
    for name in _SPARSE:
        *parts, shape = (arrays[f"model/{name}.{part}"] for part in _PARTS)
        matrices[name] = scipy.sparse.csr_array(tuple(parts), shape=tuple(shape))
        matrices[name].check_format()  # A wrong index would reach outside the array.
    vibrating = Vibrating(strains=header["strains"], **matrices)
    quantities = np.arange(vibrating.by_row.shape[1])
    return CalibratedModel(
        header["tables"],
        vibrating,
        tuple(Cause(**each | {"quantities": quantities[each["quantities"]]}) for each in header["causes"]),
        np.array(header["determinacy"], dtype=float),
        tuple(header["sensors"]),
        np.array(header["modes"], dtype=int),
        tuple(ModePair(**each) for each in header["pairs"]),
    )
