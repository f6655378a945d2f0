import numpy as np
import pytest
import scipy.linalg
import scipy.signal

from spanwatch import Simulator, SpanwatchError, Structure
from spanwatch.examples.building import building
from spanwatch.examples.cable_stayed import cable_stayed_bridge
from spanwatch.examples.tunnel import tunnel_ring
from spanwatch.structure import dynamics
from spanwatch.structure.assembly import Assembly
from spanwatch.structure.dynamics import Modes, mass_matrix
from spanwatch.vibration.model.drawn import DrawnModel

E, AREA, INERTIA, DENSITY, SPAN = 200e9, 0.01, 3e-4, 7850, 12.0


def simple_beam(elements=24, **material):
    nodes = [f"n{index}" for index in range(elements + 1)]
    return Structure.from_dict(
        {
            "materials": {"steel": {"E": E, **material}},
            "sections": {"tube": {"A": AREA, "I": INERTIA}},
            "nodes": {node: [SPAN * index / elements, 0] for index, node in enumerate(nodes)},
            "members": {
                f"m{i}": {"nodes": nodes[i : i + 2], "material": "steel", "section": "tube"} for i in range(elements)
            },
            "supports": {"n0": ["ux", "uy"], nodes[-1]: ["uy"]},
            "cases": {"knock": [{"node": "n1", "fy": 1.0}]},
            "gauges": {"g": {"node": "n2", "measures": "uy"}},
        }
    )


def test_a_beams_frequencies_are_eulers():
    expected = np.pi / 2 * (np.arange(1, 3) / SPAN) ** 2 * np.sqrt(E * INERTIA / DENSITY / AREA)
    np.testing.assert_allclose(1 / Modes.of(Assembly(simple_beam(density=DENSITY))).periods[:2], expected, rtol=1e-5)


def test_a_shear_buildings_frequencies_follow_the_closed_form():
    expected = np.sqrt(5e8 / 2e5) / np.pi * np.sin((2 * np.arange(1, 7) - 1) * np.pi / 26)
    np.testing.assert_allclose(1 / Modes.of(Assembly(building(6))).periods[:6], expected, rtol=1e-7)


def test_a_ring_with_hinged_ends_weighs_what_it_should():
    assembly = Assembly(tunnel_ring())
    slide = np.array([direction == "ux" for _, direction in assembly.dofs.labels], dtype=float)
    length = sum(beam.length for beam in assembly.dofs.beams.values())
    assert slide @ mass_matrix(assembly) @ slide == pytest.approx(2500 * 0.3 * length)


def test_the_response_agrees_with_scipy_on_a_finer_time_step():
    assembly, rate, times = Assembly(building(2)), 100, np.arange(0, 40, 1 / 4000)
    modes, floors = Modes.of(assembly), assembly.gauges.toarray()
    mass, stiffness, shapes = 2e5 * np.eye(2), 5e8 * np.array([[2, -1], [-1, 1]]), floors @ modes.shapes
    pulse = np.exp(-(((times - 1) / 0.04) ** 2))
    ours = modes.accelerations(assembly.gauges, floors[1:].T, pulse[None, ::40], rate, damping=0.02)

    viscous = stiffness @ shapes * (0.02 * modes.periods / np.pi) @ shapes.T @ stiffness
    lower, forced = -np.linalg.solve(mass, np.hstack([stiffness, viscous])), np.linalg.inv(mass)[:, 1:]
    system = np.vstack([np.eye(2, 4, 2), lower]), np.vstack([np.zeros((2, 1)), forced]), lower, forced
    expected = scipy.signal.lsim(system, pulse, times)[1][::40]
    np.testing.assert_allclose(ours, expected, atol=2e-4 * np.abs(expected).max())


def test_modes_above_half_the_rate_do_not_alias():
    """The beam's second mode is at 38 Hz. Sampled at 50 Hz, it would fold to 12 Hz."""
    samples = Simulator(simple_beam(6, density=DENSITY), case="knock").record(400, 50, snr=None).samples[:, 0]
    frequencies, power = scipy.signal.welch(samples, 50, nperseg=256)
    peaks, _ = scipy.signal.find_peaks(np.log(power[frequencies < 20]), prominence=1)
    assert frequencies[peaks] == pytest.approx([9.54], abs=0.2)


def test_noise_follows_equation_14_and_a_load_can_be_replayed():
    simulator = Simulator(building())
    clean, noisy = (simulator.record(snr=snr, seed=seed, load_seed=5).samples for seed, snr in ((1, None), (2, 26)))
    np.testing.assert_allclose(20 * np.log10(clean.std(axis=0) / (noisy - clean).std(axis=0)), 26, atol=0.3)


def test_a_turned_gauge_reads_along_its_angle():
    ring = tunnel_ring()
    gauges = {
        name: {"node": "n5", "measures": d, "angle": a}
        for name, d, a in (("x", "ux", 0), ("y", "uy", 0), ("t", "ux", 30))
    }
    x, y, turned = (
        Simulator(Structure.from_dict(ring.model_dump() | {"gauges": gauges})).record(1, 1000, snr=None).samples.T
    )
    np.testing.assert_allclose(turned, x * 3**0.5 / 2 + y / 2, atol=1e-9)


def test_dynamics_needs_a_density():
    with pytest.raises(SpanwatchError, match=r"materials\.steel: dynamics needs its `density`"):
        Simulator(simple_beam())


def test_a_large_model_gets_its_lowest_modes_and_the_same_response(monkeypatch):
    bridge = cable_stayed_bridge()
    whole = Simulator(bridge, case="midspan")
    monkeypatch.setattr(dynamics, "_MOST_COMPLETE", 100)
    monkeypatch.setattr(dynamics, "_LOWEST", 80)
    lowest = Simulator(bridge, case="midspan")
    np.testing.assert_allclose(lowest.modes.periods[:80], whole.modes.periods[:80], rtol=1e-6)
    exact, found = (each.record(100, 10, snr=None).samples for each in (whole, lowest))
    assert np.std(found - exact) < 0.002 * exact.std()
    with pytest.raises(SpanwatchError, match="rate for a model this large"):
        lowest.record(10, 200)


def test_the_modes_in_any_state_and_their_derivatives_are_those_of_the_whole_model():
    drawn = DrawnModel.of(cable_stayed_bridge(), 3)
    model, rng, modes = drawn.vibrating, np.random.default_rng(0), np.arange(5)
    state, way = rng.normal(0, 0.05, (2, drawn.spread.shape[0]))
    state[38] = np.log(0.2)
    factors, found = np.exp(model.by_row @ state), model.solve(state)
    stiffness, mass = (model.matrix(factors, part).toarray() for part in np.s_[: model.strains, model.strains :])
    np.testing.assert_allclose(found.squares[modes], 1 / scipy.linalg.eigvalsh(mass, stiffness)[::-1][modes], rtol=1e-4)

    def measured(each):
        return np.column_stack([np.log(each.frequencies[modes]), each.felt[modes] / each.felt[modes, 3:4]])

    slopes, felt = found.sensitivity(modes) @ way, found.felt[modes]
    slopes[:, 1:] = (slopes[:, 1:] - felt * slopes[:, 4:5] / felt[:, 3:4]) / felt[:, 3:4]
    differences = (measured(model.solve(state + 1e-4 * way)) - measured(model.solve(state - 1e-4 * way))) / 2e-4
    np.testing.assert_allclose(slopes[:, 0], differences[:, 0], rtol=0.01, atol=1e-5)
    assert np.linalg.norm(slopes - differences) < 0.02 * np.linalg.norm(differences)
