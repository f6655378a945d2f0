"""The plan of a load test: what the present layout shows, and the best one of a given size."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from spanwatch.errors import SettingError, listing
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.planning.candidates import with_candidates, with_limits
from spanwatch.planning.detection import Coverage, StaticCoverage
from spanwatch.planning.effects import candidate_effects
from spanwatch.planning.objectives import Aim, objective_for
from spanwatch.planning.resolution import assumed_resolutions, with_resolutions
from spanwatch.planning.search import choose
from spanwatch.structure.model import Structure
from spanwatch.structure.trucks.crossing import position_name
from spanwatch.tabular import Columns, Tabular


@dataclass(frozen=True, repr=False)
class Plan(Tabular):
    """What a load test or a layout of accelerometers would detect, with the present gauges and the planned ones.

    `to_frame()` has a row for each `member`, with the smallest detectable loss under `present` and `planned`.

    Attributes
    ----------
    present : Coverage or None
        Its `structure` is the model, and `detectable` gives each member's smallest detectable loss as a share
        of its stiffness, or None. `with_reference` gives the same after a reference test. It is None if the model
        has no gauge or no load yet.
    planned : Coverage or None
        The same for the chosen layout. It is None if no size was asked for.
    notes : tuple of str
        What was assumed.
    """

    present: Coverage | None
    planned: Coverage | None
    notes: tuple[str, ...]

    @property
    def layouts(self) -> dict[str, Coverage]:
        return {name: layout for name, layout in (("present", self.present), ("planned", self.planned)) if layout}

    def least_seen(self) -> list[str]:
        """The members, starting with those in which the last layout would miss the largest loss."""
        detectable = [*self.layouts.values()][-1].detectable
        return sorted(detectable, key=lambda name: -(detectable[name] or 1))

    def to_dict(self) -> dict[str, Any]:
        """What `loadtest plan --json` prints."""
        layouts = {name: layout.to_dict() for name, layout in self.layouts.items()}
        return {"present": None, "planned": None, **layouts, "notes": self.notes}

    def _headline(self) -> str:
        return " ".join(f"{name.capitalize()}: {layout.summary}" for name, layout in self.layouts.items())

    def _columns(self) -> Columns:
        members = self.least_seen()
        return {"member": members} | {
            name: list(map(layout.detectable.get, members)) for name, layout in self.layouts.items()
        }


def plan_test(
    structure: Structure,
    gauges: int | None = None,
    cases: int | None = None,
    *,
    candidates: Mapping[str, Any] | None = None,
    minimise: Aim = "variance",
    seed: int = 0,
) -> Plan:
    """Say what a load test would detect, and choose its gauges and load cases.

    It counts the ways in which the structure as built and the test as run may differ from the model.

    Parameters
    ----------
    structure : Structure
        The model.
    gauges, cases : int, optional
        How many gauges and load cases to choose. What is not given stays as it is in the model.
    candidates : mapping, optional
        Keys of the model's `[candidates]`, in place of its own.
    minimise : {"variance", "worst"}, optional
        The summed variance of the losses (Bayesian A-optimal design), or the worst member's detectable loss.
    seed : int, optional
        The seed of the search.

    Returns
    -------
    Plan
        What the present layout and the planned one detect.

    Examples
    --------
    >>> from spanwatch.examples.static import footbridge
    >>> len(plan_test(footbridge(), gauges=4).planned.structure.gauges)
    4
    """
    objective, structure = objective_for(minimise, len(structure.suspect_names)), with_limits(structure, candidates)
    if gauges is None and cases is None:
        return Plan(StaticCoverage.of(structure), None, ())
    offered = with_candidates(structure, more_gauges=gauges is not None, more_cases=cases is not None)
    assumed = assumed_resolutions(offered)
    offered, structure = with_resolutions(offered, assumed), with_resolutions(structure, assumed)
    response = ModelResponse(offered, limited=False)
    kept = [index for index, name in enumerate(response.gauges) if name in structure.candidates.keep]
    for name, count, least, most in (
        ("gauges", gauges, len(kept), len(response.gauges)),
        ("cases", cases, 1, len(response.cases)),
    ):
        if count is not None and not max(1, least) <= count <= most:
            raise SettingError(
                f"{count} {name} were asked for. With these candidates, ask for {max(1, least)} to {most}, or list "
                "more `nodes`, `measures` or `forces` under [candidates]."
            )
    sizes = cases or len(response.cases), gauges or len(response.gauges)
    loaded, read = choose(candidate_effects(response, objective.spread), objective, *sizes, kept, seed)
    planned = only(offered, [response.cases[i] for i in loaded], [response.gauges[i] for i in read])
    present = StaticCoverage.of(structure) if structure.gauges and structure.load_cases else None
    return Plan(present, StaticCoverage.of(planned), tuple(_notes(planned, assumed)))


def only(structure: Structure, cases: Collection[str], gauges: Collection[str]) -> Structure:
    """The model with these load cases and gauges alone. A crossing keeps the positions that are among the cases."""
    crossings = {}
    for name, crossing in structure.crossings.items():
        every = structure.positions(name)
        if positions := tuple(position for position in every if position_name(name, position) in cases):
            fewer = crossing.model_copy(update={"step": None, "positions": positions})
            crossings[name] = crossing if len(positions) == len(every) else fewer
    tables = {
        "cases": {name: loads for name, loads in structure.cases.items() if name in cases},
        "crossings": crossings,
        "gauges": {name: structure.gauges[name] for name in gauges},
    }
    return structure.model_copy(update=tables)


def _notes(planned: Structure, assumed: Mapping[str, float]) -> list[str]:
    used = {gauge.kind for gauge in planned.gauges.values()}
    floors = listing(f"{value:g} for {kind}" for kind, value in assumed.items() if kind in used)
    note = f"Where no `absolute` noise was stated, the plan assumes and writes {floors}. State your own if it differs."
    return [note] * bool(floors)
