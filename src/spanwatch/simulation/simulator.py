"""Simulated vibration records of any model. Its gauges at nodes are the accelerometers."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import numpy as np
import scipy.fft
import scipy.sparse

from spanwatch.errors import ModelError, SettingError, check_range, concerning, suggestion
from spanwatch.frames import numbers_by_name
from spanwatch.numerics.threads import BLAS
from spanwatch.record import Floats, Record
from spanwatch.simulation.excitation import LOADS, LoadKind
from spanwatch.simulation.lanes import Roughness, lanes_of
from spanwatch.simulation.logger import MOST_OFFSET, band_limited
from spanwatch.simulation.traffic import Traffic
from spanwatch.simulation.truth import TrueModes
from spanwatch.simulation.vehicles import flow_at
from spanwatch.structure.assembly import Assembly
from spanwatch.structure.dynamics import Modes
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Load

MODEL_TEMPERATURE = 15.0
STIFFNESS_PER_DEGREE = -0.0015  # Frequencies then move 2.3% over 30 °C.
MOST_VALUES = 200_000_000  # samples × loads and gauges
_DEFAULT_HOUR = 12.0
_DEFAULT_FORCE = 1e3
_SETTLED = 7.0  # time constants of the lowest mode


class Simulator:
    """Simulate accelerometer records of a model in one state of damage.

    Parameters
    ----------
    structure : Structure
        A model with densities. Its gauges at nodes are the accelerometers.
    damage : mapping or pandas series, optional
        The share of stiffness that is lost, by member, spring or group.
    case : str, optional
        The load case whose loads excite it, each independently. By default every node is excited.
        Traffic runs through the case's nodes in order, or by default along the path of each crossing.

    Attributes
    ----------
    modes : Modes
        The natural `periods` in seconds, and the `shapes`, of shape (dofs, modes).

    Examples
    --------
    >>> from spanwatch.examples.building import building
    >>> Simulator(building(floors=2), {"storey1": 0.2}).record(seconds=10)
    <Record: simulated record 0, 10 s at 100 Hz of floor1, floor2>
    """

    def __init__(
        self, structure: Structure, damage: Mapping[str, float] | None = None, *, case: str | None = None
    ) -> None:
        sensors = {name: gauge for name, gauge in structure.gauges.items() if gauge.node is not None}
        if not sensors:
            raise ModelError("no gauge is at a node, so there is no accelerometer. Add some under [gauges].")
        if case is not None and case not in structure.load_cases:
            raise SettingError(f"the model has no load case '{case}'. {suggestion(case, structure.load_cases)}")
        assembly = Assembly(structure.model_copy(update={"gauges": sensors}))
        axes = sorted({gauge.measures[1] for gauge in sensors.values() if gauge.kind == "displacement"}) or ["y"]
        everywhere = (
            Load.from_dict({"node": node, f"f{axis}": _DEFAULT_FORCE}) for node in structure.nodes for axis in axes
        )
        patterns = assembly.load_patterns(everywhere if case is None else structure.load_cases[case])
        self._patterns, self._gauges, self._names = patterns[:, patterns.any(axis=0)], assembly.gauges, list(sensors)
        if not self._patterns.size:
            raise ModelError("every load acts on a support. Choose a case that loads the structure.")
        self._assembly, self._case = assembly, case
        self._factors = structure.stiffness_factors(numbers_by_name(damage, "damage"))
        self.modes = Modes.of(assembly, self._factors)

    def record(
        self,
        seconds: float = 60,
        rate: float = 100,
        *,
        load: LoadKind | Literal["traffic"] = "white",
        amplitude: float = 1.0,
        damping: float = 0.02,
        temperature: float = MODEL_TEMPERATURE,
        snr: float | None = 26,
        seed: int = 0,
        load_seed: int | None = None,
        noise: float | None = None,
        warmer: Mapping[str, float] | None = None,
        clock_offsets: Mapping[str, float] | None = None,
        flow: float | None = None,
        hour: float | None = None,
        roughness: Roughness = "A",
        road_seed: int = 0,
    ) -> Record:
        """Simulate one record.

        Parameters
        ----------
        seconds : float, optional
            Its length.
        rate : float, optional
            The sampling rate in Hz.
        load : {"white", "coloured", "moving", "hammer", "traffic"}, optional
            The kind of excitation. Traffic is sprung vehicles coupled to the deck, and needs a model in N, m and kg.
        amplitude : float, optional
            A factor on the excitation.
        damping : float, optional
            The damping ratio of every mode.
        temperature : float, optional
            In °C. Every stiffness falls by 0.15% for each degree above 15.
        snr : float or None, optional
            How far the sensor noise lies below each channel's RMS, in dB (Eq. 14). None adds no noise.
        seed : int, optional
            The seed of the excitation and the noise.
        load_seed : int, optional
            A seed for the excitation alone, to replay it in several states.
        noise : float, optional
            The RMS of the sensor noise in the record's units, whatever the signal. It takes the place of `snr`.
        warmer : mapping or pandas series, optional
            The °C by which members, springs or groups are warmer than `temperature`. Overlapping groups add up.
        clock_offsets : mapping or pandas series, optional
            The seconds by which sensors' clocks are ahead, up to 10 either way. A positive offset delays the channel.
        flow : float, optional
            The traffic in vehicles a minute, over all lanes. By default it is 12.
        hour : float, optional
            The time of day from 0 to 24, which sets the flow: 1.5 at night, and 12 by day.
        roughness : {"A", "B", "C", "D"}, optional
            The road's class in ISO 8608. Each is twice as rough as the one before.
        road_seed : int, optional
            The seed of the road's profile, which is the same in every record that has this seed.

        Returns
        -------
        Record
            Accelerations in the model's units.
        """
        check_range("rate", rate, 1e-3, 1e6)
        check_range("rate for a model this large", rate, 0, 2 * self.modes.highest)
        check_range("damping ratio", damping, 1e-4, 0.5)
        check_range("signal-to-noise ratio in dB", snr or 0, -40, 300)
        check_range("RMS of the `noise=`", noise or 0, 0, 1e30)
        if load not in (kinds := [*LOADS, "traffic"]):
            raise SettingError(f"`load=` is '{load}', which is no kind of excitation. {suggestion(load, kinds)}")
        modes, offsets = self._modes_at(temperature, warmer), self._offsets(clock_offsets)
        forces = np.random.default_rng([0, seed] if load_seed is None else [1, load_seed])
        if load == "traffic":
            check_range("`road_seed=`", road_seed, 0, 2**64)
            check_range("rate under traffic", rate, 1, 1e4)
            traffic = Traffic(self._lanes, _flow(flow, hour), roughness, road_seed)
            check_range("length in seconds", seconds, 32 / rate, traffic.longest(rate, MOST_VALUES / len(self._names)))
            samples = round(seconds * rate)
            values = amplitude * traffic.accelerations(modes, damping, self._gauges, samples, rate, offsets, forces)
        else:
            if flow is not None or hour is not None:
                raise SettingError("`flow=` and `hour=` describe traffic. Leave them out, or set `load=` to traffic.")
            most = MOST_VALUES / (self._patterns.shape[1] + len(self._names))
            check_range("length in seconds", seconds, 32 / rate, most / rate)
            samples = round(seconds * rate)
            # The load repeats, so more is simulated than kept. A replayed load needs the same length in any state.
            settling = 2 ** np.ceil(np.log2(_SETTLED * self.modes.periods[0] / (2 * np.pi * damping) * rate))
            length = scipy.fft.next_fast_len(
                samples + int(min(settling, samples) if load_seed is None else samples), real=True
            )
            histories = amplitude * LOADS[load](self._patterns.shape[1], length, rate, forces)
            response = modes.accelerations(self._gauges, self._patterns, histories, rate, damping)
            values = band_limited(response, offsets * rate)[:samples]
        hiss = np.random.default_rng([2, seed])
        if noise is not None:
            values += hiss.standard_normal(values.shape) * noise
        elif snr is not None:
            values += hiss.standard_normal(values.shape) * values.std(axis=0) * 10 ** (-snr / 20)
        return Record(np.ascontiguousarray(values), rate, self._names, source=f"simulated record {seed}")

    def truth(
        self,
        below: float = 50,
        *,
        damping: float = 0.02,
        temperature: float = MODEL_TEMPERATURE,
        warmer: Mapping[str, float] | None = None,
    ) -> TrueModes:
        """Give the true modes of the records that have this damping and these temperatures.

        Parameters
        ----------
        below : float, optional
            The frequency in Hz up to which modes are given.
        damping, temperature, warmer : optional
            As for `record`.

        Returns
        -------
        TrueModes
            The `frequencies` in Hz and the `damping` ratios, of shape (modes,), and the `shapes`, of shape
            (modes, sensors). They are those of the structure with no vehicle on it.

        Examples
        --------
        >>> from spanwatch.examples.building import building
        >>> Simulator(building(floors=2)).truth()
        <TrueModes: 2 mode(s) at 4.92, 12.9 Hz>
        """
        check_range("frequency `below=`", below, 0, min(1e9, self.modes.highest))
        check_range("damping ratio", damping, 1e-4, 0.5)
        modes = self._modes_at(temperature, warmer)
        kept = modes.periods * below > 1
        frequencies = 1 / modes.periods[kept]
        shapes = (self._gauges @ modes.shapes[:, kept] * (2 * np.pi * frequencies)).T
        largest = np.take_along_axis(shapes, np.abs(shapes).argmax(axis=1, keepdims=True), axis=1)
        shapes = np.where(largest < 0, -shapes, shapes)
        return TrueModes(frequencies, np.full(len(frequencies), damping), shapes, tuple(self._names))

    @cached_property
    def _lanes(self) -> list[scipy.sparse.csr_array]:
        return lanes_of(self._assembly, self._case)

    def _modes_at(self, temperature: float, warmer: Mapping[str, float] | None) -> Modes:
        check_range("temperature in °C", temperature, -100, 200)
        uniform = 1 + STIFFNESS_PER_DEGREE * (temperature - MODEL_TEMPERATURE)
        if not (differences := numbers_by_name(warmer, "warmer")):
            return self.modes.stiffened(uniform)
        with concerning("`warmer=`"):
            degrees = np.array(list(differences.values()), dtype=float) @ self._assembly.structure.incidence(
                differences
            )
            check_range("largest difference in °C", np.abs(degrees).max(), 0, 100)
        with BLAS.on_one_thread():  # On busy cores, threads make this small problem many times slower.
            return Modes.of(self._assembly, self._factors * (uniform + STIFFNESS_PER_DEGREE * degrees))

    def _offsets(self, clock_offsets: Mapping[str, float] | None) -> Floats:
        given = numbers_by_name(clock_offsets, "clock_offsets")
        for name, offset in given.items():
            if name not in self._names:
                raise SettingError(f"`clock_offsets=`: there is no sensor '{name}'. {suggestion(name, self._names)}")
            check_range(f"clock offset of {name} in seconds", offset, -MOST_OFFSET, MOST_OFFSET)
        return np.array([given.get(name, 0) for name in self._names], dtype=float)


def _flow(flow: float | None, hour: float | None) -> float:
    if flow is None:
        return flow_at(_DEFAULT_HOUR if hour is None else hour)
    if hour is not None:
        raise SettingError("`flow=` and `hour=` both set the flow of traffic. Give only one.")
    check_range("`flow=` in vehicles a minute", flow, 0, 200)
    return flow
