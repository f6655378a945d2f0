"""From a record to its modes, with nothing to tune."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import add
from typing import Any

import numpy as np
import scipy.fft

from spanwatch.errors import RecordError, SettingError, concerning, listing
from spanwatch.modal.bands import Band, Transform, ladder
from spanwatch.modal.clustering import Cluster, distinct, physical_clusters, standard_deviation
from spanwatch.modal.correlations import Correlations
from spanwatch.modal.fdd import Decomposition
from spanwatch.modal.model_size import ModelSize
from spanwatch.modal.results import IdentifiedModes
from spanwatch.modal.shapes import complexity, real_shapes
from spanwatch.modal.ssi import Poles, Realisation, Subspace
from spanwatch.numerics.spectra import Spectra
from spanwatch.numerics.threads import BLAS, threaded_map
from spanwatch.record import Floats, Integers, Mask, Record
from spanwatch.recording import Recording, Stored, opened

_VALUES_IN_A_PIECE, _SHORTEST_PIECE = 1 << 22, 1 << 15
_MOST_DAMPING = 0.15
_OVERLAP = 1.06  # Poles are clustered this far beyond a band's range, so that none is cut in two.
_MOST_NOTES = 12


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
    if band is not None and not (np.shape(band) == (2,) and 0 <= band[0] < band[1]):
        raise SettingError(f"`band=` is {band}. Give the lowest and the highest frequency in Hz, in that order.")
    with concerning(recording.source):
        return identified(recording, *(() if band is None else band), with_fdd=True)


def identified(
    recording: Recording, low: float = 0.0, high: float = math.inf, with_fdd: bool = False
) -> IdentifiedModes:
    """As `identify_modes`. Errors do not name the record."""
    count = -(-recording.length // max(_SHORTEST_PIECE, _VALUES_IN_A_PIECE // len(recording.names)))
    length = 2 * scipy.fft.prev_fast_len(max(1, recording.length // count // 2))
    if not (bands := ladder(recording.rate, length, low, high)):
        raise RecordError(
            f"{recording.length} samples at {recording.rate:g} Hz can show no mode between {low:g} and "
            f"{min(high, recording.rate / 2):g} Hz. Give a longer record, or another `band=`."
        )
    # The middle piece goes first, since it chooses the channels and the sizes of the models.
    starts = np.roll(np.arange(count) * (recording.length // count), -(count // 2)).tolist()
    sums, sizes, fdd, notes, start, slow = [], [], None, {}, None, []
    with BLAS.on_one_thread():
        for first in starts:
            piece = recording.rows(first, first + length)
            notes |= dict.fromkeys(piece.notes)
            start, slow = start if first else piece.start, [*slow, piece.conditions]
            if not sizes and not len((live := _live_channels(piece))[0]):
                continue
            transform = Transform.of(piece, *live)
            sizes = sizes or [_size(transform, each, count) for each in bands[::-1]]
            if count == 1:  # Each band goes from start to end on one core.
                break
            own = list(threaded_map(partial(_correlations, transform), sizes))
            sums = list(map(add, sums, own)) if sums else own
            fdd = _with(fdd, transform, sizes) if with_fdd else None
        if not sizes:
            raise RecordError("every channel is constant or mostly missing. Check the logger.")
        if count == 1:
            found = list(threaded_map(lambda size: _band_modes(size, _correlations(transform, size)), sizes))
            fdd = _with(None, transform, sizes) if with_fdd else None
        else:
            found = list(threaded_map(lambda pair: _band_modes(*pair), list(zip(sizes, sums, strict=True))))
    clusters = [each for each in distinct([c for some, _ in found for c in some]) if low <= each.frequency <= high]
    modes = _described(clusters, recording, *live)
    left_out = listing(np.delete(np.array(recording.names, dtype=object), live[0]))
    remarks = [f"Left out, being constant or mostly missing: {left_out}."] * bool(left_out)
    names = dict.fromkeys(name for each in slow for name in each)
    return replace(
        modes,
        poles=np.concatenate([poles for _, poles in found]),
        fdd=fdd,
        start=start,
        conditions={name: float(np.mean([each[name] for each in slow if name in each])) for name in names},
        notes=(*list(notes)[:_MOST_NOTES], *remarks),
    )


def _live_channels(piece: Record) -> tuple[Integers, Floats]:
    """Those that move and are mostly present, and the usual size of each one's steps, which drift leaves alone."""
    rows = np.arange(0, piece.length - 1, 1 + piece.length // 4096)
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.abs(piece.samples[rows + 1].astype(float) - piece.samples[rows])
    known = np.isfinite(steps)
    counts, steps = known.sum(axis=0), np.where(known, steps, 0)
    live = np.flatnonzero((2 * counts > counts.max()) & steps.any(axis=0))
    return live, steps.sum(axis=0)[live] / counts[live]


def _size(transform: Transform, band: Band, pieces: int) -> ModelSize:
    return ModelSize.of(band, transform.covariance(band), round(band.rate / transform.spacing), pieces)


def _correlations(transform: Transform, size: ModelSize) -> Correlations:
    return Correlations.of(*transform.series(size.band, size.projection), size.references, size.rows, size.blocks)


def _with(fdd: Decomposition | None, transform: Transform, sizes: list[ModelSize]) -> Decomposition:
    own = Decomposition.of(transform, [size.band for size in sizes[::-1]], [size.restoration for size in sizes[::-1]])
    return fdd + own if fdd else own


def _band_modes(size: ModelSize, sums: Correlations) -> tuple[list[Cluster], Floats]:
    """The band's physical clusters, and all its poles as in `IdentifiedModes`."""
    band = size.band
    if sums.samples < 2 * size.rows * size.references:  # Gaps have left too little.
        return [], np.empty((0, 3))
    subspace = Subspace.of(sums.blocks.sum(axis=0, dtype=float), sums.levelled)
    if not (orders := size.orders(subspace.strengths, sums.samples)):
        return [], np.empty((0, 3))

    def unshifted(values: Spectra) -> Spectra:
        return values * band.rate + 2j * np.pi * band.bottom

    def wanted(values: Spectra) -> Mask:
        hertz, damping = _frequency_and_damping(unshifted(values))
        return (hertz > band.low / _OVERLAP) & (hertz < band.high * _OVERLAP) & (np.abs(damping) < _MOST_DAMPING)

    realisation = Realisation.of(subspace, sums.blocks, sums.others, orders[-1])
    poles = Poles.joined([realisation.poles(order, wanted) for order in orders])
    poles = replace(poles, values=unshifted(poles.values), value_errors=poles.value_errors * band.rate)
    clusters = physical_clusters(poles, len(orders), size.chance(sums.samples), size.restoration)
    diagram = np.column_stack([*_frequency_and_damping(poles.values), poles.orders])
    # Two bands may place a mode on their border each in the other. `distinct` keeps one if both have it.
    inside = [
        each
        for each in clusters
        if band.low <= each.frequency * (1 + max(each.damping, 0.004) / 2)
        and each.frequency * (1 - max(each.damping, 0.004) / 2) < band.high
    ]
    return inside, diagram[(diagram[:, 0] >= band.low) & (diagram[:, 0] < band.high)]


def _frequency_and_damping(values: Spectra) -> tuple[Floats, Floats]:
    return np.abs(values) / (2 * np.pi), -values.real / np.abs(values)


def _described(clusters: list[Cluster], recording: Recording, live: Integers, scales: Floats) -> IdentifiedModes:
    tones = [each for each in clusters if each.is_tone(recording.length / recording.rate)]
    modes = [each for each in clusters if each not in tones]
    shapes, complexities = np.full((2, len(modes), len(recording.names)), np.nan), np.empty((2, len(modes)))
    for index, mode in enumerate(modes):
        # The shape as found, and then as it would be without each block of time.
        trials = np.vstack([mode.shape, mode.shape - mode.shape_errors * (len(mode.shape_errors) > 0) * 0.1]) * scales
        real, indices = real_shapes(trials), complexity(trials)
        real /= real[:, [np.abs(real[0]).argmax()]]
        shapes[:, index, live] = real[0], standard_deviation(real[1:]) / 0.1
        complexities[:, index] = indices[0], standard_deviation(indices[1:]) / 0.1
    scalars: dict[str, Any] = {
        name: np.array([getattr(mode, name) for mode in modes]) for name in ("frequency_sd", "damping", "damping_sd")
    }
    return IdentifiedModes(
        file=recording.source,
        names=recording.names,
        tracks=np.arange(1, len(modes) + 1),
        frequencies=np.array([mode.frequency for mode in modes]),
        shapes=shapes[0],
        shape_sd=shapes[1],
        complexity=complexities[0],
        complexity_sd=complexities[1],
        tones=np.array([tone.frequency for tone in tones]),
        poles=np.empty((0, 3)),
        **scalars,
    )
