"""Simulated accelerations of a linear structure under random load."""

import numpy as np
import scipy.fft
import scipy.linalg

from spanwatch.record import Floats

_PASSBAND = 0.45  # of the rate: the corner of the logger's anti-aliasing filter


def ambient_response(
    stiffness: Floats,
    mass: Floats,
    loads: Floats,
    sensors: Floats,
    *,
    samples: int,
    rate: float,
    damping: float,
    snr: float,
    rng: np.random.Generator,
) -> Floats:
    """samples × sensors, with independent white noise driving each row of `loads`.

    The rows of `loads` and `sensors` are weights on the degrees of freedom. Sensor noise is `snr` dB
    below each channel's RMS (Eq. 14). The modes are summed in the frequency domain, so nothing aliases.
    """
    squares, shapes = scipy.linalg.eigh(stiffness, mass)
    natural = np.sqrt(squares)[:, None]
    length = scipy.fft.next_fast_len(2 * samples, real=True)  # The response repeats, so only half is kept.
    angular = 2 * np.pi * scipy.fft.rfftfreq(length, 1 / rate)
    gain = -(angular**2) / (natural**2 - angular**2 + 2j * damping * natural * angular)
    gain /= np.sqrt(1 + (angular / (2 * np.pi * rate * _PASSBAND)) ** 16)
    forces = (loads @ shapes).T @ scipy.fft.rfft(rng.standard_normal((len(loads), length)))
    clean = scipy.fft.irfft(sensors @ shapes @ (gain * forces), length).T[:samples]
    measured: Floats = clean + rng.standard_normal(clean.shape) * clean.std(axis=0) * 10 ** (-snr / 20)
    return measured
