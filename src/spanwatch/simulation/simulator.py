"""Simulated vibration records of any model. Its gauges at nodes are the accelerometers."""

from collections.abc import Mapping

import numpy as np
import scipy.fft

from spanwatch.errors import ModelError, SettingError, check_range, suggestion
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
    """One state of a structure. The loads of `case` act independently; without one, every node is loaded."""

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
        self.modes = Modes.of(assembly, structure.stiffness_factors(damage or {}))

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
        """Sensor noise lies `snr` dB below each channel's RMS (Eq. 14). One `load_seed` replays one load."""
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
