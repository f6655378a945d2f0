"""Simulated vibration records of any model. Its gauges at nodes are the accelerometers."""

from collections.abc import Mapping

import numpy as np
import scipy.fft

from spanwatch.errors import ModelError, SettingError, check_range, suggestion
from spanwatch.frames import numbers_by_name
from spanwatch.record import Floats, Record
from spanwatch.simulation.excitation import LOADS, LoadKind
from spanwatch.structure.assembly import Assembly
from spanwatch.structure.dynamics import Modes
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Load

MODEL_TEMPERATURE = 15.0
STIFFNESS_PER_DEGREE = -0.0015  # Frequencies then move 2.3% over 30 °C.
MOST_VALUES = 200_000_000  # samples × loads and gauges
_CORNER = 0.45  # of the rate: the logger's anti-aliasing filter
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
        self.modes = Modes.of(assembly, structure.stiffness_factors(numbers_by_name(damage, "damage")))

    def record(
        self,
        seconds: float = 60,
        rate: float = 100,
        *,
        load: LoadKind = "white",
        amplitude: float = 1.0,
        damping: float = 0.02,
        temperature: float = MODEL_TEMPERATURE,
        snr: float | None = 26,
        seed: int = 0,
        load_seed: int | None = None,
    ) -> Record:
        """Simulate one record.

        Parameters
        ----------
        seconds : float, optional
            Its length.
        rate : float, optional
            The sampling rate in Hz.
        load : {"white", "coloured", "moving", "hammer"}, optional
            The kind of excitation.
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

        Returns
        -------
        Record
            Accelerations in the model's units.
        """
        check_range("rate", rate, 1e-3, 1e6)
        check_range("damping ratio", damping, 1e-4, 0.5)
        check_range("temperature in °C", temperature, -100, 200)
        check_range("signal-to-noise ratio in dB", snr or 0, -40, 300)
        most = MOST_VALUES / (self._patterns.shape[1] + len(self._names))
        check_range("length in seconds", seconds, 32 / rate, most / rate)
        samples = round(seconds * rate)
        # The load repeats, so more is simulated than kept. A replayed load needs the same length in any state.
        settling = 2 ** np.ceil(np.log2(_SETTLED * self.modes.periods[0] / (2 * np.pi * damping) * rate))
        length = scipy.fft.next_fast_len(
            samples + int(min(settling, samples) if load_seed is None else samples), real=True
        )

        forces = np.random.default_rng([0, seed] if load_seed is None else [1, load_seed])
        histories = amplitude * LOADS[load](self._patterns.shape[1], length, rate, forces)
        modes = self.modes.stiffened(1 + STIFFNESS_PER_DEGREE * (temperature - MODEL_TEMPERATURE))
        values = _band_limited(modes.accelerations(self._gauges, self._patterns, histories, rate, damping))[:samples]
        if snr is not None:
            values += (
                np.random.default_rng([2, seed]).standard_normal(values.shape) * values.std(axis=0) * 10 ** (-snr / 20)
            )
        return Record(np.ascontiguousarray(values), rate, self._names, source=f"simulated record {seed}")


def _band_limited(samples: Floats) -> Floats:
    gains = 1 / np.sqrt(1 + (scipy.fft.rfftfreq(len(samples)) / _CORNER) ** 16)
    filtered: Floats = scipy.fft.irfft(scipy.fft.rfft(samples.T) * gains, len(samples)).T
    return filtered
