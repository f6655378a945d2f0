"""The rating factor of each checked section, with the model as drawn and as calibrated."""

from typing import Any

import numpy as np

from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.record import Floats
from spanwatch.structure.loading import Loading
from spanwatch.structure.rating import EFFECTS, Rating
from spanwatch.structure.trucks import Vehicle
from spanwatch.updating.posterior import TAIL

FORMULA = "RF = (C − γD × D) / (γL × L × (1 + IM))"
CAUTION = (
    "The capacities are as given: none is reduced for damage. The calibrated factor counts on the structure acting "
    "at its limit as it did in the test, which end restraint and composite action may not."
)
_DRAWS = 100
_FINER = np.linspace(-1, 1, 41)  # steps, around the worst position


def rating_factors(response: ModelResponse, rating: Rating, undamaged: Floats, damaged: Floats) -> dict[str, Any]:
    """From draws of the state without damage and with it. The worse counts, since damage sheds load from itself."""
    checks, model = list(rating.checks.values()), response.model
    sections = response.assembly.sections([(check.member, check.fraction) for check in checks])
    forces, signs = [EFFECTS[check.effect] for check in checks], np.sign([check.capacity for check in checks])
    shears = np.array([[check.effect == "shear"] for check in checks])

    def effects(state: Floats, loading: Loading) -> Floats:
        """checks × cases, positive where they use up capacity. Shear does so either way."""
        found = model.solve(model.possible(state), loading).section_forces(sections)[np.arange(len(checks)), forces]
        return np.where(shears, np.abs(found), signs[:, None] * found)

    def worst(way: list[Vehicle], step: float) -> Loading:
        """The positions near which each check is worst, as drawn."""
        coarse = effects(np.zeros(model.size), Loading(response.assembly.dofs, [each.on_mark for each in way]))
        near = [way[index].loads(step * part, 0) for index in np.unique(coarse.argmax(axis=1)) for part in _FINER]
        return Loading(response.assembly.dofs, near)

    step, lanes = response.structure.rating_trucks()
    loadings = [[worst(way, step) for way in lane] for lane in lanes]

    def live(state: Floats) -> Floats:
        by_lane = [np.max([effects(state, way).max(axis=1) for way in lane], axis=0) for lane in loadings]
        return np.asarray(np.clip(by_lane, 0, None).sum(axis=0))

    chosen = np.linspace(0, len(damaged) - 1, _DRAWS).astype(int)
    draws = [np.maximum(live(undamaged[draw, : model.size]), live(damaged[draw, : model.size])) for draw in chosen]
    lives = np.vstack([live(np.zeros(model.size)), np.quantile(draws, [0.5, 1 - TAIL, TAIL], axis=0)])
    table = {}
    for name, check, sign, by_model in zip(rating.checks, checks, signs, lives.T.tolist(), strict=True):
        spare = abs(check.capacity) - rating.dead_factor * (
            abs(check.dead) if check.effect == "shear" else sign * check.dead
        )
        drawn, calibrated, *interval = (
            float(spare / (rating.live_factor * each * (1 + rating.impact)))
            if each > 1e-9 * abs(check.capacity)
            else None
            for each in by_model
        )
        live_effects = {"drawn": float(sign * by_model[0]), "calibrated": float(sign * by_model[1])}
        table[name] = check.model_dump() | {
            "live": live_effects,
            "drawn": drawn,
            "calibrated": calibrated,
            "interval": interval,
        }
    factors = rating.model_dump(include={"truck", "dead_factor", "live_factor", "impact"})
    return {"formula": FORMULA, **factors, "checks": table, "caution": CAUTION}


def rating_rows(rating: dict[str, Any]) -> list[list[str]]:
    """Each check's name, its factor as drawn and as calibrated, and the interval, in words."""

    def worded(*factors: float | None) -> str:
        return " to ".join("not loaded" if factor is None else f"{factor:.2f}" for factor in factors)

    checks = rating["checks"].items()
    return [[name, worded(c["drawn"]), worded(c["calibrated"]), worded(*c["interval"])] for name, c in checks]
