"""The time stepping, against closed forms and SciPy's ODE solver."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from spanwatch.simulation.interaction import GRAVITY, deck_displacements
from spanwatch.simulation.lanes import APPROACH, SPACING, lanes_of
from spanwatch.simulation.logger import sampled_accelerations
from spanwatch.simulation.vehicles import Axles
from spanwatch.structure.assembly import Assembly
from spanwatch.structure.dynamics import Modes

SPAN, RIGIDITY, MASS, GAUGES = 30, 2e10, 5000, np.array([7.5, 15])
STEP = 1 / 800


def sine_modes(count):
    waves = np.arange(1, count + 1) * np.pi / SPAN
    return waves, waves**2 * np.sqrt(RIGIDITY / MASS)


def stepped(beam, rows, seconds, damping, road=np.zeros_like, step=STEP):
    assembly = Assembly(beam)
    (lane,) = lanes_of(assembly, None)
    profile = road(np.arange(lane.shape[0]) * SPACING - APPROACH)
    arrival, *others = np.array(rows, dtype=float).T.copy()
    axles = Axles(arrival, np.zeros(len(rows), dtype=int), *others)
    steps = round(seconds / step)
    motion = deck_displacements(Modes.of(assembly), damping, assembly.gauges, [lane], [profile], axles, step, steps)
    return np.arange(steps) * step, motion


@pytest.mark.parametrize("velocity", [25, -25])
def test_a_light_axle_is_a_moving_force(beam, velocity):
    # Each undamped sine mode, driven from rest by sin(Ω t), moves as (sin Ω t − Ω/ω sin ω t) / (ω² − Ω²).
    times, motion = stepped(beam, [(0, velocity, 0.9, 0.1, 100, 3, 400)], (APPROACH + SPAN) / 25, damping=0)
    (waves, omega), since = sine_modes(30), np.maximum(times - APPROACH / 25, 0)[:, None]
    passing = waves * 25
    modal = (np.sin(passing * since) - passing / omega * np.sin(omega * since)) / (omega**2 - passing**2)
    places = GAUGES if velocity > 0 else SPAN - GAUGES
    exact = -2 * GRAVITY / (MASS * SPAN) * np.sin(np.outer(places, waves)) @ modal.T
    assert np.abs(motion - exact).max() < 1e-3 * np.abs(exact).max()


def test_modes_too_high_to_step_still_bend(beam):
    # At ten steps a second no mode is stepped, and the deflection is the influence line P a (3 L² − 4 a²) / 48 EI.
    times, motion = stepped(beam, [(0, 10, 0.9, 0.1, 1, 0.1, 4)], 7.5, damping=0.02, step=0.1)
    along = np.maximum(10 * times - APPROACH, 0)
    exact = -GRAVITY * along * (3 * SPAN**2 - 4 * along**2) / (48 * RIGIDITY)
    np.testing.assert_allclose(motion[1], exact, atol=1e-9 * np.abs(exact).max())


def test_a_lorry_on_a_wavy_road_matches_an_ode_solver(beam):
    speed, damping, arrivals = 24, 0.02, np.array([0.0, 0.21])
    sprung, unsprung, spring, damper, tyre = np.array([[11e3, 17e3], [1200, 2500], [2e6, 7e6], [4e4, 9e4], [4e6, 1e7]])
    waves, omega = sine_modes(4)

    def road(x):
        return (np.abs(x - 15) < 24) * 0.002 * np.sin(2 * np.pi * (x + 9) / 8) ** 3

    def slopes(time, state):
        modal, modal_rate, body, wheel, body_rate, wheel_rate = np.split(state, [4, 8, 10, 12, 14])
        x = speed * (time - arrivals) - APPROACH
        shapes = np.sin(np.outer(x, waves)) * ((x > 0) & (x < SPAN))[:, None]
        contact = tyre * (shapes @ modal + road(x) - wheel)
        suspension = spring * (wheel - body) + damper * (wheel_rate - body_rate)
        loads = -(GRAVITY * (sprung + unsprung) + contact) @ shapes * 2 / (MASS * SPAN)
        deck = loads - 2 * damping * omega * modal_rate - omega**2 * modal
        return np.concatenate(
            [modal_rate, deck, body_rate, wheel_rate, suspension / sprung, (contact - suspension) / unsprung]
        )

    rows = list(zip(arrivals, [speed] * 2, sprung, unsprung, spring, damper, tyre, strict=True))
    times, motion = stepped(beam, rows, 5, damping, road)
    solved = solve_ivp(slopes, (2, 5), np.zeros(16), t_eval=times[times >= 2], rtol=1e-6, atol=1e-9, max_step=0.01)
    exact = np.zeros_like(motion)
    exact[:, times >= 2] = np.sin(np.outer(GAUGES, waves)) @ solved.y[:4]
    ours, theirs = (sampled_accelerations(each, STEP, 8, np.full(2, 2.0), 290) for each in (motion, exact))
    assert np.abs(motion - exact).max() < 0.005 * np.abs(exact).max()
    assert np.std(ours - theirs) < 0.01 * np.std(theirs)


def test_the_logger_passes_its_band_and_lets_a_little_alias():
    times, frequencies = np.arange(8000) * STEP, np.array([[10], [45], [70]])
    unit = np.sin(2 * np.pi * frequencies * times) / (2 * np.pi * frequencies) ** 2
    logged = sampled_accelerations(unit, STEP, 8, np.full(3, 2.0004), 400)
    np.testing.assert_allclose(np.sqrt(2) * logged.std(axis=0), [1, 0.707, 0.025], rtol=0.02, atol=1e-3)
