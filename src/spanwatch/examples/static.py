"""Reconstructions of the load-test paper's three structures, and simulated tests of any structure."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from spanwatch.frames import numbers_by_name
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.structure.model import Structure
from spanwatch.structure.statics import StaticState


def model_text(name: str) -> str:
    """The model file of "bridge", "beam", "frame" or "footbridge"."""
    return (files(__package__) / "models" / f"{name}.toml").read_text(encoding="utf-8")


def _shipped(name: str) -> Structure:
    return Structure.from_dict(tomllib.loads(model_text(name)))


def footbridge() -> Structure:
    return _shipped("footbridge")


@dataclass(frozen=True)
class Reconstruction:
    name: str
    patterns: tuple[dict[str, float], ...]  # the paper's three damage patterns
    model_error: dict[str, float]  # Eq. 17: how much stiffer the tested structure is than its model

    @property
    def structure(self) -> Structure:
        return _shipped(self.name)


BRIDGE = Reconstruction(
    "bridge", ({"m6": 0.1}, {"m8": 0.1, "m11": 0.2}, {"m3": 0.1, "m8": 0.1, "m11": 0.2}), {"m3": 0.03, "m11": 0.02}
)
BEAM = Reconstruction(
    "beam", ({"m9": 0.1}, {"m10": 0.1, "m11": 0.2}, {"m1": 0.1, "m3": 0.1, "m11": 0.2}), {"m4": 0.03, "m10": 0.02}
)
FRAME = Reconstruction(
    "frame", ({"m12": 0.1}, {"m4": 0.2, "m8": 0.1}, {"m5": 0.1, "m7": 0.2, "m12": 0.1}), {"m11": 0.02, "m10": 0.03}
)


def simulate_test(
    structure: Structure, damage: Mapping[str, float], *, model_error: Mapping[str, float] | None = None, seed: int = 0
) -> dict[str, dict[str, float]]:
    """Readings with the model's stated gauge noise.

    Stiffnesses are off by the shares `model_error` (Eq. 17), or else at random by the stated amount.
    """
    response, rng = ModelResponse(structure), np.random.default_rng(seed)
    if model_error is None:
        errors = np.exp(structure.uncertainty.stiffness * rng.standard_normal(len(structure.elements)))
    else:
        errors = structure.stiffness_factors({name: -share for name, share in model_error.items()})
    exact = StaticState(
        response.assembly, structure.stiffness_factors(numbers_by_name(damage, "damage")) * errors
    ).readings
    return response.by_name(response.with_noise(exact, rng))
