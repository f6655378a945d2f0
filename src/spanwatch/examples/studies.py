"""Both papers' studies on our reconstructions, beside the published figures. All our records are simulated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, count

import numpy as np

from spanwatch.examples.cable_stayed import D1, D2, cable_stayed_bridge
from spanwatch.examples.static import BEAM, BRIDGE, FRAME
from spanwatch.examples.tunnel import JOINT, LOOSENING, tunnel_ring
from spanwatch.loadtest.paper import PaperEstimator
from spanwatch.numerics.ar import fit_ar
from spanwatch.numerics.cmeans import fuzzy_cmeans
from spanwatch.record import Floats, Record
from spanwatch.simulation.simulator import Simulator
from spanwatch.vibration.assessment import assess
from spanwatch.vibration.baseline.learning import learn_baseline
from spanwatch.vibration.fuzzy.indices import dsf, membership_ratio

TRIALS = 10
_LOSSES = (0.1, 0.2, 0.3, 0.4)
# By noise in dB: the table, its limits on r, and the lower r at each loss.
_BRIDGE_TABLES = {
    None: (4, (0.8376, 1.1653), (0.90, 0.79, 0.48, 0.04)),
    26: (5, (0.8668, 1.1347), (0.92, 0.64, 0.29, 0.06)),
}
_TUNNEL_LIMITS, _TUNNEL_R = (0.8503, 1.1531), (0.86, 0.21, 0.27, 0.26)
# The table, the structure, the share trained on, the gauges used, and the published test MSE and R.
_STATIC_TABLES = (
    (2, BRIDGE, 0.30, 9, 1.044e-4, 0.9854),
    (2, BRIDGE, 0.15, 9, 5.305e-4, 0.9151),
    (4, BEAM, 0.15, 9, 9.319e-4, 0.9025),
    (6, FRAME, 0.07, 12, 1.270e-4, 0.9842),
    (7, FRAME, 0.07, 9, 1.1e-3, 0.8633),
)


@dataclass(frozen=True)
class Comparison:
    study: str
    case: str
    published: str
    ours: str
    reproduces: bool | None  # None where the paper has nothing to compare with

    @property
    def outcome(self) -> str:
        return {True: "reproduces", False: "does not reproduce", None: ""}[self.reproduces]


def bridge_study(seed: int = 0) -> Iterator[Comparison]:
    """The paper's rules with its settings and limits. A finding reproduces if most trials show it."""
    structure, seeds = cable_stayed_bridge(), count(10_000 * seed)
    undamaged = Simulator(structure, case="midspan")
    baseline = learn_baseline(undamaged.record(50, seed=next(seeds)) for _ in range(20))
    for member, point in ((D1, 8), (D2, 14)):
        for step, loss in enumerate(_LOSSES):
            damaged, where = (
                Simulator(structure, {member: loss}, case="midspan"),
                f"{loss:.0%} between {point} and {point + 1}",
            )
            for snr, (table, limits, published) in _BRIDGE_TABLES.items():
                for force in ("replayed", "fresh") if member == D1 or snr is None else ():
                    trials = [
                        _two_records(undamaged, damaged, snr, next(seeds), force == "replayed") for _ in range(TRIALS)
                    ]
                    ratios, features = map(
                        np.array, zip(*(_indices(*records, 10, 500) for records in trials), strict=True)
                    )
                    study = f"Bridge, {force} force, {'no noise' if snr is None else '26 dB'}"
                    if member == D1:
                        yield _detection(
                            f"{study}: r (Table {table})", where, ratios[:, point - 1], limits, published[step]
                        )
                    placed = int(np.sum(features.argmax(axis=1) == point - 1))
                    yield Comparison(
                        f"{study}: dsf", where, "right pair", f"right pair in {placed}/{TRIALS}", 2 * placed > TRIALS
                    )
            found = [assess(baseline, damaged.record(50, seed=next(seeds))).locations for _ in range(TRIALS)]
            placed = sum(places[0].between == (f"P{point}", f"P{point + 1}") for places in found if places)
            yield Comparison(
                "Bridge, fresh force, 26 dB: Spanwatch's default",
                where,
                "",
                f"found and localised in {placed}/{TRIALS}",
                None,
            )


def tunnel_study(seed: int = 0) -> Iterator[Comparison]:
    structure, seeds = tunnel_ring(), count(10_000 * seed)
    undamaged, pairs = Simulator(structure, case="hammer"), np.array(list(combinations(range(4), 2)))
    across = (pairs < 2).sum(axis=1) == 1  # The first two sensors are on one side of the joint.

    def hits(state: Simulator) -> Record:
        return state.record(20, 1000, load="hammer", seed=next(seeds))

    baseline = learn_baseline(hits(undamaged) for _ in range(10))
    undamaged_passes: bool | None = None
    for loss, published in zip((0.0, *LOOSENING), _TUNNEL_R, strict=True):
        state, case = Simulator(structure, {JOINT: loss}, case="hammer"), f"joint {loss:.0%} looser"
        records = [hits(state) for _ in range(TRIALS)]
        ratios, features = map(
            np.array, zip(*(_indices(hits(undamaged), each, 35, 2000, pairs) for each in records), strict=True)
        )
        row = _detection("Tunnel: r at MP1 (Table 2)", case, ratios[:, 1], _TUNNEL_LIMITS, published)
        undamaged_passes = undamaged_passes if loss else row.reproduces  # An alarm that is always on detects nothing.
        yield replace(row, reproduces=row.reproduces and undamaged_passes)
        if loss:
            apart = int(np.sum(features[:, across].min(axis=1) > features[:, ~across].max(axis=1)))
            yield Comparison(
                "Tunnel: dsf", case, "largest across the joint", f"so in {apart}/{TRIALS}", 2 * apart > TRIALS
            )
        alarms = sum(assess(baseline, each).verdict == "damaged" for each in records)
        yield Comparison("Tunnel: Spanwatch's default", case, "", f"damaged in {alarms}/{TRIALS}", None)


def static_study(seed: int = 0) -> Iterator[Comparison]:
    """A table reproduces if our test MSE is no larger."""
    for table, example, share, gauges, mse, r in _STATIC_TABLES:
        structure = example.structure
        structure = structure.model_copy(update={"gauges": dict(list(structure.gauges.items())[:gauges])})
        ours = PaperEstimator.train(structure, share=share, seed=seed).testing
        case = f"Table {table}: {example.name}, {share:.0%} of the grid, {gauges} gauges"
        yield Comparison(
            "Load tests, no noise",
            case,
            f"MSE {mse:.1e}, R {r:.3f}",
            f"MSE {ours.mse:.1e}, R {ours.r:.3f}",
            ours.mse <= mse,
        )


def _two_records(
    undamaged: Simulator, damaged: Simulator, snr: float | None, seed: int, replayed: bool
) -> tuple[Record, Record]:
    load_seed = seed if replayed else None
    return (
        undamaged.record(50, snr=snr, seed=seed, load_seed=load_seed),
        damaged.record(50, snr=snr, seed=seed + 2**40, load_seed=load_seed),
    )


def _indices(
    healthy: Record, tested: Record, order: int, window: int, pairs: Floats | None = None
) -> tuple[Floats, Floats]:
    """Both r of each sensor, and the dsf of each pair."""
    before, after = (fit_ar(record.samples, order, window) for record in (healthy, tested))
    memberships = fuzzy_cmeans(np.concatenate([before.coefficients, after.coefficients], axis=1)).memberships
    variances = before.residual_variance.mean(axis=1), after.residual_variance.mean(axis=1)
    return membership_ratio(*np.split(memberships, 2, axis=1)), dsf(*variances, pairs)


def _detection(study: str, case: str, ratios: Floats, limits: tuple[float, float], published: float) -> Comparison:
    outside, expected = int(np.sum((ratios[:, 0] < limits[0]) | (ratios[:, 1] > limits[1]))), published < limits[0]
    ours = f"{np.median(ratios[:, 0]):.2f}, detected in {outside}/{TRIALS}"
    return Comparison(
        study,
        case,
        f"{published:.2f}, {'detected' if expected else 'not detected'}",
        ours,
        (2 * outside > TRIALS) == expected,
    )
