"""From evidence to a verdict, and the sentence that explains it."""

from collections.abc import Sequence

from spanwatch.errors import listing
from spanwatch.vibration.results import Evidence, Location, SensorFault, Verdict

NO_SENSOR = (
    "No sensor shows the structure moving, without gaps or faults: check the sensors, the logger and the excitation."
)
NOT_FINITE = "The samples are too large or small to compute with: check their unit."
BLIND = (
    "Even a gross loss of stiffness would pass this threshold unseen: the baseline or the record is too short, "
    "or the sensors show too little of the structure. Give more or longer records."
)
_MOST_WEATHER_FALL = 0.05  # of every frequency. Heat does less; ice can raise them by more.


def too_little(samples: int, needed: int, rate: float, gaps: bool) -> str:
    cause = (
        "is too short" if samples < needed else "has too many gaps" if gaps else "is quiet for too much of its length"
    )
    need = f"{needed} unbroken samples ({needed / rate:.3g} s) in which the structure is excited"
    return f"The record {cause}: a verdict needs {need}, and it has {samples} in all."


def too_weak(amplitude: float, evidence: Evidence) -> str:
    return (
        f"The structure moves only {amplitude:.2g} times as much as in the baseline, so the sensors' noise counts for "
        f"more. That may be all that has changed ({_figures(evidence)}). Add such records to the baseline."
    )


def _figures(evidence: Evidence) -> str:
    return f"score {evidence.score:.1f}, threshold {evidence.threshold:.1f}"


def conclude(
    evidence: Evidence,
    places: Sequence[Location],
    faults: Sequence[SensorFault],
    unseen: Sequence[str],
    shift: float | None,
    weather_possible: bool,
) -> tuple[Verdict, str]:
    """`shift` is the share by which all frequencies moved, where nothing else happened."""
    figures = _figures(evidence)
    faulty = listing(f"{fault.name} ({fault.fault})" for fault in faults)
    if unseen:
        return (
            "inconclusive",
            f"The conditions are new: {'; '.join(unseen)} ({figures}). Add such records to the baseline.",
        )
    if evidence.score <= evidence.threshold:
        if faults:
            return "sensor_fault", f"Check {faulty}; the remaining sensors show no damage ({figures})."
        return "healthy", f"The vibration is within what the baseline covers ({figures})."
    aside = f"; also check {faulty}" if faults else ""
    if shift is not None:
        moved = f"Every frequency has {'risen' if shift > 0 else 'fallen'} by about {abs(shift):.1%}"
        if shift > 0 or (weather_possible and shift > -_MOST_WEATHER_FALL):
            cause = "cold or ice" if shift > 0 else "heat, added weight or an even loss of stiffness"
            return "inconclusive", f"{moved}, more than the baseline has seen, as with {cause} ({figures}){aside}."
        return "damaged", f"{moved}, with no one place standing out ({figures}){aside}."
    where = "overall, with no one place standing out"
    if any(place.distinct for place in places):
        where = "most between " + ", and between ".join(" and ".join(p.between) for p in places[:3] if p.distinct)
    return "damaged", f"The structure's vibration has changed, {where} ({figures}){aside}."
