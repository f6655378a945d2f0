"""Save and load a baseline. docs/files.md describes the format."""

from dataclasses import asdict

import numpy as np

from spanwatch.io.archive import opened_archive, write_archive
from spanwatch.io.files import PathLike
from spanwatch.vibration.baseline import Baseline
from spanwatch.vibration.features import Features
from spanwatch.vibration.healthy import FEWEST_STRETCHES, HealthyStretches
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.settings import Settings

FORMAT_VERSION = 1


def save_baseline(baseline: Baseline, path: PathLike) -> None:
    stretches = baseline.healthy.stretches
    header = {
        "settings": asdict(baseline.settings),
        "channels": baseline.names,
        "pairs": baseline.layout.named_pairs,
        "notes": baseline.notes,
    }
    arrays = {
        "origins": np.array(baseline.healthy.origins),
        "segments": np.array([stretch.segments for stretch in stretches]),
        "windows": np.array([stretch.coefficients.shape[1] for stretch in stretches]),
        "measured_pairs": baseline.layout.measured_pairs,
        "spectra": np.array([stretch.spectra for stretch in stretches]),
        "coefficients": np.concatenate([stretch.coefficients for stretch in stretches], axis=1),
        "residual_variance": np.array([stretch.residual_variance for stretch in stretches]),
    }
    write_archive(path, "baseline", FORMAT_VERSION, header, arrays)


def load_baseline(path: PathLike) -> Baseline:
    with opened_archive(path, "baseline", FORMAT_VERSION, "spanwatch baseline") as (header, arrays):
        settings, layout = Settings(**header["settings"]), Layout.of(header["channels"], header["pairs"])
        count, channels = len(arrays["origins"]), len(layout.names)
        shapes = {
            "spectra": (count, len(layout.measured_pairs), settings.segment // 2 + 1),
            "coefficients": (channels, arrays["windows"].sum(), settings.order),
            "residual_variance": (count, channels),
        }
        if not (
            count >= FEWEST_STRETCHES
            and min(arrays["segments"].min(), arrays["windows"].min()) > 0
            and np.array_equal(arrays["measured_pairs"], layout.measured_pairs)
            and all(arrays[name].shape == shape and np.isfinite(arrays[name]).all() for name, shape in shapes.items())
        ):
            raise ValueError("the arrays do not fit the header")
        coefficients = np.split(arrays["coefficients"], arrays["windows"].cumsum()[:-1], axis=1)
        parts = zip(
            arrays["segments"].tolist(), arrays["spectra"], coefficients, arrays["residual_variance"], strict=True
        )
        healthy = HealthyStretches(tuple(Features(*part) for part in parts), tuple(arrays["origins"].tolist()))
        return Baseline(settings, layout, healthy, tuple(header["notes"]))
