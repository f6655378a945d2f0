"""The force in a stay cable, from its harmonics.

A taut beam with pinned ends has (fₙ / n)² = T / (4 m L²) + n² π² EI / (4 m L⁴). We write that as
fₙ = n f₀ √(1 + B n²), with the taut string's fundamental f₀ and the inharmonicity B = π² EI / (T L²).
Clamped ends give the same series as a pinned cable that is shorter by 2 √(EI / T), so the frequencies cannot tell
the two apart.
"""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import RecordError, SettingError
from spanwatch.modal.results import IdentifiedModes
from spanwatch.modal.sensors import Sensors
from spanwatch.record import Floats, Integers, Mask
from spanwatch.tabular import Columns, Tabular

_FEWEST = 3  # harmonics
_SEEDS = 12  # Each of so many lowest frequencies is tried as each of so many lowest harmonics.
_REFINED = 12  # of those trials
_INHARMONICITIES = np.r_[0, np.geomspace(1e-5, 0.03, 48)]  # from a long stay to a short hanger
_MISFIT, _LEAST_ERROR = 0.002, 0.0005  # of a real cable's frequency to the formula: in matching, and in fitting
_SAG, _MOST_SAG = 0.02, 0.3  # the usual and the largest share by which it raises the first harmonic
_FOUND, _FOUND_LOW = 0.75, 0.3  # the chance that a harmonic is identified, and that one below all the others is
_CONVINCING, _CLEAR_LEAD = 3.5, 3.0  # log odds: against chance, and against another numbering
_SUSPICIOUS = 2.0  # the log odds of a second series
_SAME_FUNDAMENTAL = 0.02
_OVER_OTHERS, _OVER_SAME_CABLE = 2.0, 0.3  # how far a sensor must move in a harmonic, against other sensors


@dataclass(frozen=True, repr=False, kw_only=True)
class CableForce(Tabular):
    """The force in one stay cable. The units are those for a length in m and a mass in kg/m.

    `to_frame()` has a row for each harmonic, with the columns `harmonic` and `frequency`.

    Attributes
    ----------
    sensor : str
        The channel on the cable.
    force, force_sd : float or None
        The force midway between those for pinned and for clamped ends, and its standard deviation, in N. That
        covers both kinds of end and the frequencies' errors. The length and the mass are taken as exact.
    force_pinned, force_clamped : float or None
        The force if the ends are known to be so, in N.
    bending_stiffness, bending_stiffness_sd : float or None
        EI and its standard deviation, in N m².
    fundamental : float or None
        The first frequency of a taut string with the force `force_pinned`, in Hz.
    harmonics : tuple of int
        The numbers of the harmonics that were used.
    frequencies : tuple of float
        Their frequencies in Hz.
    reason : str or None
        Why there is no force.
    """

    sensor: str = "cable"
    force: float | None = None
    force_sd: float | None = None
    force_pinned: float | None = None
    force_clamped: float | None = None
    bending_stiffness: float | None = None
    bending_stiffness_sd: float | None = None
    fundamental: float | None = None
    harmonics: tuple[int, ...] = ()
    frequencies: tuple[float, ...] = ()
    reason: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give the result as it stands under `cables` in `spanwatch modes --json`.

        Returns
        -------
        dict
            The attributes by name.
        """
        return asdict(self)

    def _headline(self) -> str:
        if self.force is None:
            return f"{self.sensor} gives no force: {self.reason}"
        return f"{self.sensor} carries {self.force:.4g} ± {self.force_sd:.2g}, by {len(self.harmonics)} harmonics"

    def _columns(self) -> Columns:
        return {"harmonic": self.harmonics, "frequency": self.frequencies}


def cable_force(
    frequencies: ArrayLike, length: float, mass: float, frequency_sd: ArrayLike | None = None
) -> CableForce:
    """Estimate a stay cable's force and bending stiffness from its natural frequencies.

    It numbers the harmonics itself, and fits (fₙ / n)² = T / (4 m L²) + n² π² EI / (4 m L⁴). Some harmonics may be
    missing, some frequencies may be the deck's, and sag may have raised the first.

    Parameters
    ----------
    frequencies : array_like, shape (modes,)
        In Hz, in any order.
    length : float
        The free length between the anchorages, in m.
    mass : float
        The mass per length, in kg/m.
    frequency_sd : float or array_like of shape (modes,), optional
        The frequencies' standard deviations, in Hz.

    Returns
    -------
    CableForce
        The force in N, and the harmonics that gave it.

    Raises
    ------
    SpanwatchError
        If the harmonics are too few, or can be numbered in two ways.

    Examples
    --------
    >>> found = cable_force([2.0, 2.37, 3.0, 5.0, 6.0], length=100, mass=50)
    >>> found.harmonics, round(found.force_pinned)
    ((2, 3, 5, 6), 2000000)
    """
    for name, value in (("length", length), ("mass", mass)):
        if not (isinstance(value, int | float | np.number) and 0 < value < math.inf):
            raise SettingError(f"`{name}=` is {value}. Give a positive number.")
    try:
        hertz = np.atleast_1d(np.asarray(frequencies, dtype=float))
        deviations = np.broadcast_to(np.asarray(0 if frequency_sd is None else frequency_sd, dtype=float), hertz.shape)
    except TypeError, ValueError:
        raise SettingError("give `frequencies=` as numbers, and `frequency_sd=` as one number for each.") from None
    if hertz.ndim != 1 or not (np.isfinite(hertz) & (hertz > 0)).all() or (deviations < 0).any():
        raise SettingError("give `frequencies=` as a list of positive numbers in Hz, and no negative `frequency_sd=`.")
    order = np.argsort(hertz)
    series = _clearest_series(hertz[order], np.nan_to_num(deviations[order] / hertz[order], posinf=1))
    return _force(series, hertz[order], float(length), float(mass))


def cable_forces(modes: IdentifiedModes, sensors: Sensors | Any) -> list[CableForce]:
    """Estimate the force at each of a record's sensors that is on a stay cable.

    A mode counts for a sensor only if that moves far more than the sensors on the deck and on other cables.

    Parameters
    ----------
    modes : IdentifiedModes
        The record's modes.
    sensors : Sensors or data frame
        The sensors table. Those on a cable give its `length` in m and its `mass` in kg/m.

    Returns
    -------
    list of CableForce
        In the order of the channels. Where the harmonics give no `force`, it is None and there is a `reason`.
    """
    table, found = Sensors.of(sensors).select(modes.names), []
    for channel in np.flatnonzero(table.on_cable).tolist():
        own, cable = _belonging(modes, table, channel), (table.lengths[channel], table.masses[channel])
        try:
            force = cable_force(modes.frequencies[own], *cable, modes.frequency_sd[own])
        except RecordError as error:
            force = CableForce(reason=str(error))
        found.append(replace(force, sensor=modes.names[channel]))
    return found


def _belonging(modes: IdentifiedModes, table: Sensors, channel: int) -> Mask:
    same_cable = (table.lengths == table.lengths[channel]) & (table.masses == table.masses[channel])
    # The noise of a strong channel must not hide a quiet cable.
    surely = np.nan_to_num(np.abs(modes.shapes) - 2 * np.nan_to_num(modes.shape_sd))
    needed = (surely * np.where(same_cable, _OVER_SAME_CABLE, _OVER_OTHERS)).max(axis=1, initial=0)
    own: Mask = np.abs(modes.shapes[:, channel]) > needed
    return own


@dataclass(frozen=True, eq=False)
class _Series:
    """Frequencies that are taken as harmonics, and the line (fₙ / n)² = a + b n² through them."""

    members: Integers
    numbers: Floats
    line: Floats  # a and b
    covariance: Floats
    odds: float = 0.0  # their log, against frequencies that lie at random

    @property
    def fundamental(self) -> float:
        return math.sqrt(self.line[0])

    @property
    def inharmonicity(self) -> float:
        return float(self.line[1] / self.line[0])


def _clearest_series(hertz: Floats, errors: Floats) -> _Series:
    """`errors` are shares of the rising frequencies."""
    remedy = "Give a longer record, or a wider `band=`."
    if len(hertz) < _FEWEST:
        raise RecordError(f"the cable shows {len(hertz)} mode(s), and {_FEWEST} harmonics are needed. {remedy}")
    ranked = sorted(_candidates(hertz, errors), key=lambda series: -series.odds)
    if not ranked or (best := ranked[0]).odds < _CONVINCING:
        raise RecordError(f"too few of the cable's {len(hertz)} modes form a series of harmonics. {remedy}")
    rivals = [series for series in ranked[1:] if series.odds > best.odds - _CLEAR_LEAD]
    # A second series among the other modes is another cable's, and the longer of the two need not be this one's.
    if len(rest := np.delete(np.arange(len(hertz)), best.members)) >= _FEWEST:
        rivals += [series for series in _candidates(hertz[rest], errors[rest]) if series.odds > _SUSPICIOUS]
    for rival in rivals:
        if abs(rival.fundamental / best.fundamental - 1) > _SAME_FUNDAMENTAL:
            raise RecordError(
                f"the harmonics are ambiguous: fundamentals of {best.fundamental:.4g} and {rival.fundamental:.4g} Hz "
                "both fit. Give a longer record, or one with a sensor on the deck or the next cable too."
            )
    return best


def _candidates(hertz: Floats, errors: Floats) -> list[_Series]:
    """The best trials with different fundamentals, each refined."""
    grids = np.meshgrid(hertz[:_SEEDS], np.arange(1, _SEEDS + 1), _INHARMONICITIES)
    seeds, numbers, inharmonicities = (grid.ravel().astype(float) for grid in grids)
    fundamentals = seeds / (numbers * np.sqrt(1 + inharmonicities * numbers**2))
    odds = _matched(hertz, errors, fundamentals, inharmonicities)[1]
    found = []
    for _ in range(_REFINED):
        if odds[best := odds.argmax()] <= 0:
            break
        found.append(_refined(hertz, errors, fundamentals[best], inharmonicities[best]))
        odds[np.abs(fundamentals / fundamentals[best] - 1) < _SAME_FUNDAMENTAL] = 0
    return [series for series in found if series]


def _matched(hertz: Floats, errors: Floats, fundamentals: Floats, inharmonicities: Floats) -> tuple[Floats, Floats]:
    """For each trial series: every frequency's harmonic number or else 0, and the log odds of the whole."""
    ratios, bending = hertz / fundamentals[:, None], inharmonicities[:, None]
    numbers = np.maximum(np.rint(ratios * np.sqrt(2 / (1 + np.sqrt(1 + 4 * bending * ratios**2)))), 1)
    misfits, widths = np.log(ratios / (numbers * np.sqrt(1 + bending * numbers**2))), np.hypot(errors, _MISFIT)
    density = np.exp(-0.5 * (misfits / widths) ** 2) / (math.sqrt(2 * math.pi) * widths)
    sagging = (numbers == 1) & (misfits > 0) & (misfits < _MOST_SAG)
    density = np.where(sagging, np.maximum(density, 0.1 / _MOST_SAG), density)
    by_chance = np.maximum(len(hertz) * hertz / hertz[-1], 1)  # frequencies in a unit of log frequency
    gains = np.log(_FOUND * density / by_chance + 1e-300)
    # Of several frequencies near one harmonic, as in and out of the cable's plane, only the nearest counts.
    places = np.arange(len(numbers))[:, None], np.minimum(numbers, 4 * len(hertz) + _SEEDS).astype(int)
    best = np.zeros((len(numbers), places[1].max() + 1))
    np.maximum.at(best, places, gains)
    # A series runs from its lowest harmonic, and ends where going on would lose more than it gains.
    begun = np.maximum.accumulate(best > 0, axis=1)
    steps = np.where(best > 0, best, np.where(begun, math.log(1 - _FOUND), math.log(1 - _FOUND_LOW)))
    totals = steps[:, 1:].cumsum(axis=1)
    taken = (gains == best[places]) & (numbers <= 1 + totals.argmax(axis=1)[:, None])
    return np.where(taken, numbers, 0), totals.max(axis=1)


def _refined(hertz: Floats, errors: Floats, fundamental: float, inharmonicity: float) -> _Series | None:
    """Each fit may bring higher harmonics within reach."""
    for _ in range(4):
        (numbers,), (odds,) = _matched(hertz, errors, np.array([fundamental]), np.array([inharmonicity]))
        members = np.unique(np.r_[0, numbers], return_index=True)[1][1:] - 1
        if len(members) < _FEWEST or (fitted := _fitted(members, numbers[members], hertz, errors)) is None:
            return None
        series, fundamental, inharmonicity = fitted, fitted.fundamental, fitted.inharmonicity
    # Two free parameters can fit any two frequencies. This is the share of their ranges that fits all.
    width = 2 * _MISFIT / series.numbers[-1] ** 2
    share = _MISFIT / math.sqrt(len(members)) * width / (width + inharmonicity * 3) / 2
    return replace(series, odds=odds + math.log(share))


def _fitted(members: Integers, numbers: Floats, hertz: Floats, errors: Floats) -> _Series | None:
    """Weighted least squares, in which the first harmonic counts for little. The bending stiffness is not negative."""
    squares = (hertz[members] / numbers) ** 2
    # Sag raises only the odd harmonics, by a share that falls as n⁻⁴.
    sag = max(_SAG, math.sqrt(squares[0] / squares[1]) - 1 if numbers[0] == 1 else 0) * (numbers % 2) / numbers**4
    deviations = 2 * squares * np.sqrt(errors[members] ** 2 + _LEAST_ERROR**2 + sag**2)
    design, wanted = np.column_stack([np.ones(len(numbers)), numbers**2]) / deviations[:, None], squares / deviations
    line = np.linalg.lstsq(design, wanted)[0]
    if line[1] < 0:
        line = np.array([design[:, 0] @ wanted / (design[:, 0] @ design[:, 0]), 0])
    scatter = max(1, np.sum((design @ line - wanted) ** 2) / (len(numbers) - 2))
    return _Series(members, numbers, line, scatter * np.linalg.inv(design.T @ design)) if line[0] > 0 else None


def _force(series: _Series, hertz: Floats, length: float, mass: float) -> CableForce:
    scales = 4 * mass * length**2 * np.array([1, (length / math.pi) ** 2])
    pinned, stiffness = (scales * series.line).tolist()
    pinned_sd, stiffness_sd = (scales * np.sqrt(np.diag(series.covariance))).tolist()

    def clamped_share(bending_stiffness: float) -> float:
        """Of the pinned force. The bending stiffness falls by its square."""
        return 1 / (1 + 2 * math.sqrt(bending_stiffness / pinned) / length) ** 2

    share = clamped_share(stiffness)
    force, middle = pinned * (1 + share) / 2, (1 + share**2) / 2
    # Either kind of end is one standard deviation away, also where the bending stiffness is hardly known.
    ends = force - pinned * clamped_share(stiffness + stiffness_sd)
    return CableForce(
        force=force,
        force_sd=math.hypot(pinned_sd, ends),
        force_pinned=pinned,
        force_clamped=pinned * share,
        bending_stiffness=stiffness * middle,
        bending_stiffness_sd=math.hypot(stiffness_sd, stiffness * (1 - middle)),
        fundamental=series.fundamental,
        harmonics=tuple(series.numbers.astype(int).tolist()),
        frequencies=tuple(hertz[series.members].tolist()),
    )
