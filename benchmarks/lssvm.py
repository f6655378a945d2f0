"""Tuning and fitting the LS-SVM, beside himalaya's search at one kernel width."""

import numpy as np
from himalaya.kernel_ridge import KernelRidgeCV
from timing import best_seconds

from spanwatch.numerics.lssvm.tuning import fit_lssvm

SAMPLES, TESTS = 2177, 2000
SIGMA_SQUARED = 716  # The paper's, for its frame. himalaya is told it, and Spanwatch is not.


def member_stiffness(start, end, area, inertia):
    """Over all 30 dofs of the frame: nodes 0 to 4 go up the left column, and 5 to 9 up the right."""
    run, rise = 6 * (end // 5 - start // 5), 3 * (end % 5 - start % 5)
    length = np.hypot(run, rise)
    along, across = np.array([run, rise, 0]) / length, np.array([-rise, run, 0]) / length**2
    strains = np.zeros((3, 10, 3))  # The block, and each end's turn from the chord.
    strains[:, start], strains[:, end] = [-along, across, across], [along, -across, -across]
    strains[1, start, 2] = strains[2, end, 2] = 1
    rigidity = np.array([[area, 0, 0], [0, 4 * inertia, 2 * inertia], [0, 2 * inertia, 4 * inertia]])
    return 200e9 / length * strains.reshape(3, 30).T @ rigidity @ strains.reshape(3, 30)


def frame(count):
    """Exact readings of 12 gauges on a four-storey frame, for distinct patterns from the paper's grid."""
    columns = [member_stiffness(foot + up, foot + up + 1, 1.5e-2, 3.3e-4) for up in range(4) for foot in (0, 5)]
    beams = [member_stiffness(floor, floor + 5, 1.52e-2, 3.69e-4) for floor in range(1, 5)]
    free = np.r_[3:15, 18:30]
    members = np.array(columns + beams)[:, free][:, :, free]
    loads = np.repeat([[50e3, -150e3, -150e3], [0, -150e3, 150e3]], 4, axis=0).ravel()
    levels = [3, 2, 2, 3, 2, 2, 3, 2, 2, 3, 2, 3]
    patterns = np.random.default_rng(0).choice(np.prod(levels), count, replace=False)
    losses = np.column_stack(np.unravel_index(patterns, levels)) / 10
    return np.linalg.solve(np.tensordot(1 - losses, members, 1), loads)[:, :12], losses


def mixture(count, members=300, gauges=2000):
    """Readings with 2% noise that mix the compliances of many members, a few of them damaged."""
    rng = np.random.default_rng(0)
    influence = rng.normal(size=(members, gauges)) * rng.lognormal(size=(members, 1)) / 30
    losses = rng.uniform(0.05, 0.5, (count, members)) * (rng.random((count, members)) < 0.02)
    return (1 + losses / (1 - losses) @ influence) * rng.normal(1, 0.02, (count, gauges)), losses


def spanwatch(inputs, targets):
    return fit_lssvm(inputs[:SAMPLES], targets[:SAMPLES]).predict(inputs[SAMPLES:])


def himalaya(inputs, targets):
    points = (inputs - inputs[:SAMPLES].mean(axis=0)) / inputs[:SAMPLES].std(axis=0)
    kernel = {"kernel": "rbf", "kernel_params": {"gamma": 0.5 / SIGMA_SQUARED}}
    model = KernelRidgeCV(alphas=np.logspace(-13, 0, 14), cv=10, **kernel)
    level = targets[:SAMPLES].mean(axis=0)  # Its own intercept is unstable at these penalties.
    return model.fit(points[:SAMPLES], targets[:SAMPLES] - level).predict(points[SAMPLES:]) + level


def main():
    small, large = frame(SAMPLES + TESTS), mixture(SAMPLES + TESTS)
    runs = {
        "Spanwatch, 12 features, 12 outputs": (spanwatch, small),
        "himalaya, 12 features, 12 outputs": (himalaya, small),
        "Spanwatch, 2,000 features, 300 outputs": (spanwatch, large),
    }
    errors = {}

    def rival(name):
        method, (inputs, targets) = runs[name]
        return lambda: errors.update({name: np.mean((method(inputs, targets) - targets[SAMPLES:]) ** 2)})

    seconds = best_seconds(*map(rival, runs), rounds=2)
    print(f"{f'{SAMPLES:,} samples':40} seconds  times the first  test MSE")
    for name, taken in zip(runs, seconds, strict=True):
        print(f"{name:40} {taken:7.1f} {taken / seconds[0]:16.1f} {errors[name]:9.1e}")
