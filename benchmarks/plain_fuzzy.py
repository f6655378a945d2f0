"""The vibration paper's rules, written plainly with statsmodels and scikit-fuzzy, as the peer of `--method fuzzy`.

Run: python benchmarks/plain_fuzzy.py UNDAMAGED.csv RECORD.csv...
"""

import sys

import numpy as np
import pandas as pd
import skfuzzy
from statsmodels.tsa.ar_model import AutoReg

ORDER, WINDOW = 10, 500


def models(path):
    """For each sensor: its windows' coefficients, and their mean residual variance."""
    for _, channel in pd.read_csv(path).iloc[:, 1:].items():
        windows = [
            channel.to_numpy()[start : start + WINDOW] for start in range(0, len(channel) - WINDOW + 1, WINDOW // 2)
        ]
        fits = [AutoReg((window - window.mean()) / window.std(), ORDER, trend="n").fit() for window in windows]
        yield np.array([fit.params for fit in fits]), np.mean([fit.sigma2 for fit in fits])


def assess(undamaged, path):
    ratios, growth = [], []
    for (before, usual), (after, variance) in zip(undamaged, models(path), strict=True):
        memberships = skfuzzy.cmeans(np.vstack([before, after]).T, 2, 2, error=1e-5, maxiter=1000, seed=0)[1]
        ratios.append(memberships[:, len(before) :].mean(axis=1) / memberships[:, : len(before)].mean(axis=1))
        growth.append(variance / usual)
    return ratios, np.abs(1 - np.divide(growth[1:], growth[:-1]))


if __name__ == "__main__":
    undamaged = list(models(sys.argv[1]))
    for path in sys.argv[2:]:
        print(path, *assess(undamaged, path))
