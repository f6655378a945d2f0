"""From a record to its modes, with nothing to tune."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwatch.errors import SettingError, concerning, listing
from spanwatch.modal.clustering import Cluster, distinct, physical_clusters, standard_deviation
from spanwatch.modal.correlations import Correlations
from spanwatch.modal.model_size import ModelSize
from spanwatch.modal.record_sums import RecordSums
from spanwatch.modal.results import IdentifiedModes
from spanwatch.modal.shapes import complexity, real_shapes
from spanwatch.modal.ssi import Poles, Realisation, Subspace
from spanwatch.numerics.spectra import Spectra
from spanwatch.numerics.threads import BLAS, threaded_map
from spanwatch.record import Floats, Mask
from spanwatch.recording import Recording, Stored, opened

_MOST_DAMPING, _CABLE_DAMPING = 0.15, 0.002
_OVERLAP = 0.06  # Poles are clustered this far beyond a band's range, so that no cluster is cut in two.
_STEP = 0.1
_BROKEN = 10.0  # An entry whose error is so many times the usual one does not set the scale of its shape.


def identify_modes(record: Recording | Stored, *, band: Sequence[float] | None = None) -> IdentifiedModes:
    """Identify natural frequencies, damping ratios and mode shapes from the response alone.

    The method is covariance-driven stochastic subspace identification (SSI). It chooses the bands, the decimation,
    the reference channels, the block rows and the orders from the data, and clusters the poles itself. The
    excitation may be wind, traffic, hammer blows or a single free decay. Gaps are skipped, and a long file is read
    piece by piece.

    Parameters
    ----------
    record : Record or RecordFile
        One channel or many, in any unit.
    band : (float, float), optional
        The lowest and the highest frequency of interest, in Hz. By default it is all that the record can show.

    Returns
    -------
    IdentifiedModes
        The modes with their standard deviations, and any tones of machinery.

    Examples
    --------
    >>> from spanwatch.examples.building import building_record
    >>> identify_modes(building_record(floors=2, seconds=600)).frequencies.round(1).tolist()
    [4.9, 12.9]
    """
    recording = opened(record)
    if band is not None and not (np.shape(band) == (2,) and None not in band and 0 <= band[0] < band[1]):
        raise SettingError(f"`band=` is {band}. Give the lowest and the highest frequency in Hz, in that order.")
    with concerning(recording.source):
        low, high = (0.0, math.inf) if band is None else band
        return identified(recording, low, high, with_checks=True)


def identified(
    recording: Recording,
    low: float = 0.0,
    high: float = math.inf,
    with_checks: bool = False,
    delays: Floats | None = None,
) -> IdentifiedModes:
    """As `identify_modes`. Errors do not name the record. `delays` are the channels' known lags in seconds."""
    with BLAS.on_one_thread():
        sums = RecordSums.of(recording, low, high, with_checks, delays)
        found = list(threaded_map(lambda band: _band_modes(*band), list(zip(sums.sizes, sums.bands, strict=True))))
    clusters = [
        each
        for each in distinct([c for some, _ in found for c in some if c.is_mode or c.is_tone])
        if low <= each.frequency <= high
    ]
    modes = [each for each in clusters if not each.is_tone]
    shapes, complexities = np.full((2, len(modes), len(recording.names)), np.nan), np.empty((2, len(modes)))
    scatters = np.empty(len(modes))
    for index, mode in enumerate(modes):
        shapes[:, index, sums.channels], scatters[index], complexities[:, index] = _shape_of(mode, sums.scales)
    return IdentifiedModes(
        file=recording.source,
        names=recording.names,
        tracks=np.arange(1, len(modes) + 1),
        frequencies=np.array([mode.frequency for mode in modes]),
        frequency_sd=np.array([mode.frequency_sd for mode in modes]),
        damping=np.array([mode.damping for mode in modes]),
        damping_sd=np.array([mode.damping_sd for mode in modes]),
        shapes=shapes[0],
        shape_sd=shapes[1],
        shape_scatter=scatters,
        complexity=complexities[0],
        complexity_sd=complexities[1],
        tones=np.array([each.frequency for each in clusters if each.is_tone]),
        poles=np.concatenate([poles for _, poles in found]),
        fdd=sums.fdd,
        start=sums.start,
        conditions=sums.conditions,
        notes=(*sums.notes, *_doubts(modes)),
    )


def _doubts(modes: list[Cluster]) -> list[str]:
    undamped = listing(f"{mode.frequency:.4g}" for mode in modes if mode.damping < _CABLE_DAMPING)
    cause = "Unless a cable is measured, that may be machinery which starts, stops or changes its speed."
    return [f"The damping at {undamped} Hz is under {_CABLE_DAMPING:.1%}. {cause}"] if undamped else []


def _band_modes(size: ModelSize, sums: Correlations) -> tuple[list[Cluster], Floats]:
    """The band's physical clusters, and all its poles as in `IdentifiedModes`."""
    band, sums = size.band, sums.without_empty_blocks()
    if sums.samples < 2 * size.rows * size.references or len(sums.blocks) < 3:  # Gaps have left too little.
        return [], np.empty((0, 3))
    subspace = Subspace.of(sums.blocks.sum(axis=0, dtype=float), sums.levelled)
    if not (orders := size.orders(subspace.strengths, sums.samples)):
        return [], np.empty((0, 3))

    def wanted(values: Spectra) -> Mask:
        hertz, damping = _frequency_and_damping(band.unshifted(values))
        return band.holds(hertz, _OVERLAP) & (np.abs(damping) < _MOST_DAMPING)

    realisation = Realisation.of(subspace, sums.blocks, sums.others, orders[-1])
    poles = Poles.joined([realisation.poles(order, wanted) for order in orders])
    poles = replace(poles, values=band.unshifted(poles.values), value_errors=poles.value_errors * band.rate)
    clusters = physical_clusters(poles, len(orders), size, sums)
    diagram = np.column_stack([*_frequency_and_damping(poles.values), poles.orders])
    # Two bands might each place a mode on their border in the other. If both report it, `distinct` keeps one.
    inside = [each for each in clusters if band.holds(each.frequency, _OVERLAP / 2)]
    return inside, diagram[band.holds(diagram[:, 0])]


def _frequency_and_damping(values: Spectra) -> tuple[Floats, Floats]:
    return np.abs(values) / (2 * np.pi), -values.real / np.abs(values)


def _shape_of(mode: Cluster, scales: Floats) -> tuple[Floats, float, Floats]:
    """The shape, its scatter, and its complexity. Deviations come from moving it a little along each block's error."""
    trials = np.vstack([mode.shape, mode.shape + _STEP * mode.shape_errors])
    # On the channels' own scales, a noisy one cannot set the phase or the size for the others.
    real, complexities = real_shapes(trials), complexity(trials)
    real /= (real @ real[0])[:, None]
    scatter = np.sqrt(np.mean(standard_deviation(real[1:]) ** 2)) / np.linalg.norm(real[0]) / _STEP
    real *= scales
    deviations = standard_deviation(real[1:])
    real /= real[:, [np.argmax(np.abs(real[0]) * (deviations <= _BROKEN * np.median(deviations)))]]
    shape, index = (np.array([each[0], standard_deviation(each[1:]) / _STEP]) for each in (real, complexities))
    return shape, float(scatter), index
