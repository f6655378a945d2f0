"""Add up the evidence of one record after another, so that a lasting change raises the alarm and chance does not."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

_YEAR = 365.25 * 86_400
# A pair's score is about a standard normal. It only counts above the reference, of which weather that
# persists may use up a part. What remains is taken to be correlated from record to record.
_REFERENCE, _PERSISTENT, _VARIANCE = 2.0, 1.0, 1.5
_LARGEST_STEP, _CEILING = 0.4, 2.0  # of the limit: it takes three records to rise, and not for ever to fall
_RECORDS_OF_TROUBLE = 3
OVERALL = "overall"


def limit(seconds_per_record: float, tests: int, years_between_false_alarms: float) -> float:
    """Siegmund's approximation: the run length of a CUSUM with drift −k is v exp(2 k h / v) / (2 k²)."""
    drift, run_length = _REFERENCE - _PERSISTENT, tests * years_between_false_alarms * _YEAR / seconds_per_record
    return _VARIANCE / (2 * drift) * math.log(max(math.e, 2 * drift**2 * run_length / _VARIANCE))


@dataclass(frozen=True)
class AlarmState:
    """After one record. The sums are shares of the limit, by place; each began at a time."""

    sums: dict[str, tuple[float, float]] = field(default_factory=dict)
    raised: bool = False
    streaks: dict[str, int] = field(default_factory=dict)  # how far each trouble is towards beginning or ending
    troubles: tuple[str, ...] = ()

    @property
    def level(self) -> float:
        return max((share for share, _ in self.sums.values()), default=0.0)

    @property
    def place(self) -> str:
        return max(self.sums, key=lambda place: (self.sums[place][0], -self.sums[place][1]))

    @property
    def began(self) -> float:
        return self.sums[self.place][1]

    def after(
        self, line: Mapping[str, Any], time: float, seconds_since: float, years_between_false_alarms: float
    ) -> Self:
        """`line` is the record's assessment, or its error. One that could not be judged leaves the sums alone."""
        state = self._with_troubles(line)
        if line.get("verdict", "inconclusive") == "inconclusive":
            return state
        steps = {OVERALL: line["overall_score"] - line["threshold"]}  # It feels the seasons, so it gets no credit.
        if line["method"] != "fuzzy":
            steps |= {" and ".join(pair["between"]): pair["score"] - _REFERENCE for pair in line["pairs"]}
        bound = limit(min(max(seconds_since, 60), 86_400), len(steps), years_between_false_alarms)
        # Scaling all steps down together keeps the order of the places.
        scale = max(bound, max(steps.values()) / _LARGEST_STEP)
        # A pair that a lost sensor hides is not cleared by that, unless the alarm is down anyway.
        sums = {
            place: kept
            for place, kept in self.sums.items()
            if place not in steps and self.raised and line["faulty_sensors"]
        }
        for place, step in steps.items():
            share, began = self.sums.get(place, (0.0, time))
            if (share := share + step / (scale if step > 0 else bound)) > 0:
                sums[place] = share, began
        shrink = max(1.0, *(share / _CEILING for share, _ in sums.values())) if sums else 1.0
        state = replace(state, sums={place: (share / shrink, began) for place, (share, began) in sums.items()})
        return replace(state, raised=state.level >= 1 or (self.raised and state.level > _LARGEST_STEP / 2))

    def _with_troubles(self, line: Mapping[str, Any]) -> Self:
        """A trouble begins once records with it outnumber those without by three, and ends likewise."""
        now = {f"sensor {fault['name']} is at fault" for fault in line.get("faulty_sensors", ())}
        if line.get("verdict", "inconclusive") == "inconclusive":
            now |= {"records cannot be judged", *self.troubles}
        streaks = {trouble: count - 1 for trouble, count in self.streaks.items() if count > 1}
        streaks |= {trouble: self.streaks.get(trouble, 0) + 1 for trouble in now.symmetric_difference(self.troubles)}
        turned = {trouble for trouble, count in streaks.items() if count >= _RECORDS_OF_TROUBLE}
        return replace(
            self,
            streaks={trouble: count for trouble, count in streaks.items() if trouble not in turned},
            troubles=tuple(sorted(turned.symmetric_difference(self.troubles))),
        )
