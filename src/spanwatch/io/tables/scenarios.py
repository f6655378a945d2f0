"""Write the scenarios for another solver to run, and read the table of its results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from spanwatch.errors import SettingError, concerning
from spanwatch.frames import columns_by_name
from spanwatch.io.files import PathLike, source_name
from spanwatch.io.tables.named_table import read_named_table
from spanwatch.io.tables.writer import write_rows
from spanwatch.loadtest.forward.scenario_columns import LOSS, scenarios_in
from spanwatch.loadtest.forward.scenarios import ScenarioTable
from spanwatch.record import Floats, as_names, name_key
from spanwatch.tabular import labels_of


def write_scenarios(
    members: Sequence[str], losses: Floats | Any, path: PathLike, cases: Sequence[str] = (), gauges: Sequence[str] = ()
) -> None:
    """Write the damage scenarios for another solver to run, as CSV.

    Parameters
    ----------
    members : sequence of str
        The parts that may be damaged.
    losses : array_like or data frame, shape (scenarios, members)
        The shares of stiffness lost, as from `propose_scenarios`. A frame's columns are found by name.
    path : path
        The file to write.
    cases, gauges : sequence of str, optional
        An empty column is added for each case and gauge.
    """
    members, cases, gauges = map(as_names, (members, cases, gauges))
    for kind, names in (("members", members), ("cases", cases), ("gauges", gauges)):
        if len(set(map(name_key, names))) < len(names):
            raise SettingError(f"two {kind} have the same name. Give each its own.")
    if unfit := [case for case in cases if ":" in case or name_key(case) == LOSS]:
        raise SettingError(f"a load case called '{unfit[0]}' cannot head a column <case>:<gauge>. Rename it.")
    if labels_of(losses):
        losses = columns_by_name(losses, members, f"{LOSS}:")
    if np.shape(losses)[1:] != (len(members),):
        raise SettingError(f"`losses=` has the shape {np.shape(losses)}. Give scenarios × {len(members)} members.")
    readings = [f"{case}:{gauge}" for case in cases for gauge in gauges]
    rows = ([number, *row, *[None] * len(readings)] for number, row in enumerate(np.asarray(losses).tolist(), start=1))
    write_rows([["scenario", *(f"{LOSS}:{name}" for name in members), *readings], *rows], path)


def read_scenarios(source: PathLike | Any) -> ScenarioTable:
    """Read another solver's results for a list of damage scenarios.

    Parameters
    ----------
    source : path or data frame
        A row for each scenario, with the columns `loss:<member>` and `<case>:<gauge>`. Others are skipped.

    Returns
    -------
    ScenarioTable
        For `Estimator.from_scenarios`. Its `losses` have the shape (scenarios, members), and its `readings`
        (scenarios, cases, gauges). `to_frame()` gives the table again.
    """
    with concerning(source_name(source)):
        return scenarios_in(read_named_table(source, anchor=f"{LOSS}:", text=()))
