"""Save and load an estimator, with its model. docs/models.md describes the format."""

from dataclasses import asdict
from typing import Any

import numpy as np

from spanwatch.errors import SettingError
from spanwatch.io.files import PathLike
from spanwatch.io.saved.archive import opened_archive, write_archive
from spanwatch.loadtest.estimator import Estimator
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.forward.scenarios import ScenarioTable
from spanwatch.loadtest.forward.table_response import TableResponse
from spanwatch.loadtest.paper import PaperEstimator, Score
from spanwatch.numerics.lssvm.solver import LSSVM
from spanwatch.record import Floats
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Uncertainty
from spanwatch.updating.prior import Prior

FORMAT_VERSION = 2
_LSSVM = "lssvm."


def save_estimator(estimator: Estimator | PaperEstimator, path: PathLike) -> None:
    """Save an estimator with its model, in a file that holds no pickle.

    Parameters
    ----------
    estimator : Estimator or PaperEstimator
        A reference is not saved, so save it before calling `calibrated`.
    path : path
        The file to write.
    """
    header, arrays = _describe(estimator.response)
    if isinstance(estimator, PaperEstimator):
        header |= {"method": "paper", "training": asdict(estimator.training), "testing": asdict(estimator.testing)}
        arrays |= {"errors": estimator.errors} | {_LSSVM + name: each for name, each in vars(estimator.lssvm).items()}
    elif estimator.reference or estimator.vibration:
        raise SettingError("a reference is not saved with an estimator. Save it before calibrated() and joined().")
    else:
        prior = {name: np.asarray(value).tolist() for name, value in vars(estimator.prior).items()}
        header |= {"method": "refined", "prior": prior, "seed": estimator.seed}
        arrays |= {"determinacy": estimator.determinacy}
    write_archive(path, "estimator", FORMAT_VERSION, header, arrays)


def load_estimator(path: PathLike) -> Estimator | PaperEstimator:
    """Load an estimator that this or any earlier release saved.

    Parameters
    ----------
    path : path
        A file from `save_estimator` or `spanwatch loadtest train`.

    Returns
    -------
    Estimator or PaperEstimator
        Whichever was saved.
    """
    with opened_archive(path, "estimator", FORMAT_VERSION, "spanwatch loadtest train") as (header, arrays):
        response = _restore(header, arrays)
        suspects = len(response.suspects)
        if header["method"] != "paper" or not isinstance(response, ModelResponse):
            return Estimator(
                response, Prior(**header["prior"]), arrays["determinacy"].reshape(suspects), header["seed"]
            )
        lssvm = LSSVM(**{name.removeprefix(_LSSVM): values for name, values in arrays.items() if _LSSVM in name})
        if not np.isfinite(lssvm.predict(np.zeros((1, len(response.kinds)))).reshape(suspects)).all():
            raise ValueError("the LS-SVM does not fit the model")
        scores = Score(**header["training"]), Score(**header["testing"])
        return PaperEstimator(response, lssvm, arrays["errors"].reshape(suspects), *scores)


def _describe(response: Response) -> tuple[dict[str, Any], dict[str, Floats]]:
    if not isinstance(response, TableResponse):
        return {"model": response.structure and response.structure.model_dump(mode="json", exclude_none=True)}, {}
    table = {
        "names": [response.suspects, response.cases, response.gauges],
        "uncertainty": response.uncertainty.model_dump(),
        "absolute": dict(zip(response.gauges, response.absolute.tolist(), strict=False)),
        "tuned": [response.surrogate.coupling, response.surrogate.nugget],
    }
    return {"table": table}, {"losses": response.table.losses, "readings": response.table.readings}


def _restore(header: dict[str, Any], arrays: dict[str, Floats]) -> Response:
    if "model" in header:
        return ModelResponse(Structure.from_dict(header["model"]))
    about = header["table"]
    members, cases, gauges = map(tuple, about["names"])
    table = ScenarioTable(members, cases, gauges, arrays["losses"], arrays["readings"])
    return TableResponse(table, Uncertainty.from_dict(about["uncertainty"]), about["absolute"], about["tuned"])
