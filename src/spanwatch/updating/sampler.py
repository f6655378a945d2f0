"""Markov chain Monte Carlo: which members are damaged, and by how much, under a spike-and-slab prior.

Each step flips up to three members, and draws the whole set's amplitudes afresh from their normal
posterior under a stand-in prior. Metropolis-Hastings then corrects for the real prior. Drawing them
together lets the chain jump between members whose effects look alike.
"""

import math

import numpy as np
from scipy.special import betaln

from spanwatch.numerics.compiled import kernel
from spanwatch.record import Floats, Integers
from spanwatch.updating.linearise import Linearised, to_amplitude
from spanwatch.updating.prior import LARGEST_LOSS, Prior

MOST_DAMAGED = 48
_FLIPS = (0, 1, 2, 1, 2, 3)  # in turn
_ANY_LOSS = 0.02  # This share of the prior is uniform, so that a rupture is not ruled out.


def sample_amplitudes(
    linear: Linearised,
    determinacy: Floats,
    prior: Prior,
    weight: float,
    steps: int,
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """draws × suspects, zero where undamaged. The readings' log likelihood counts `weight` times."""
    suspects, start = len(determinacy), to_amplitude(linear.losses, determinacy)
    gram = weight * linear.effects.T @ linear.effects
    projected = weight * linear.effects.T @ linear.residual + gram @ start
    typical, wide = (
        to_amplitude(np.minimum(np.asarray(prior.mean) + widths * np.asarray(prior.spread), 0.9), determinacy)
        for widths in (0, 1.2)
    )
    stand_in = np.array([np.maximum(typical, start), np.maximum(wide - typical, start - typical)])

    # Flips favour the members of the start, and those that look like them.
    norms = np.sqrt(np.diag(gram)) + 1e-30
    alike = (gram / norms / norms[:, None]) ** 4 + 0.1 / suspects
    np.fill_diagonal(alike, 1e-30)
    alike /= alike.sum(axis=1, keepdims=True)
    first = 1 / suspects + ((start > 0) + (start > 0) @ alike) / max(1, np.count_nonzero(start))
    choices = np.vstack([alike, first / first.sum()]).cumsum(axis=1)

    largest_first = np.argsort(-start)[:MOST_DAMAGED]
    by_set = prior.log_odds(suspects), prior.log_by_count(suspects)
    samples = np.empty((draws, suspects))
    start[np.setdiff1d(np.arange(suspects), largest_first)] = 0
    _run(
        gram, projected, stand_in, slab_table(prior, determinacy), *by_set, choices, start, steps // draws, rng, samples
    )
    return samples


def slab_table(prior: Prior, determinacy: Floats) -> Floats:
    """suspects × what `log_slab` needs."""
    first, second = prior.shapes(len(determinacy))
    return np.column_stack([determinacy, first, second, betaln(first, second)])


@kernel
def log_slab(amplitude: float, row: Floats) -> float:
    """The log prior density of a damaged member's amplitude."""
    divisor = 1 + row[0] * amplitude
    if amplitude <= 0 or amplitude / divisor > LARGEST_LOSS:
        return -math.inf
    loss = amplitude / divisor
    beta = math.exp((row[1] - 1) * math.log(loss) + (row[2] - 1) * math.log1p(-loss) - row[3])
    return math.log(((1 - _ANY_LOSS) * beta + _ANY_LOSS) / divisor**2)


@kernel
def _run(
    gram: Floats,
    projected: Floats,
    stand_in: Floats,
    slabs: Floats,
    log_odds: Floats,
    log_by_count: Floats,
    choices: Floats,
    state: Floats,
    thinning: int,
    rng: np.random.Generator,
    samples: Floats,
) -> None:
    members, trial = np.empty(MOST_DAMAGED + 3, np.intp), np.empty(MOST_DAMAGED + 3, np.intp)
    lower, drawn = np.empty((len(trial), len(trial))), np.empty(len(trial))
    count, current = 0, -math.inf
    for suspect in range(len(state)):
        if state[suspect] > 0:
            members[count] = suspect
            count += 1
    for step in range(-len(samples) * thinning // 4, len(samples) * thinning):  # Negative steps settle in.
        for index in range(count):
            trial[index] = members[index]
        size, first = count, _choose(choices[-1], rng)
        for flip in range(_FLIPS[step % len(_FLIPS)]):
            size = _flip(trial, size, _choose(choices[first], rng) if flip else first)
        if size <= MOST_DAMAGED:
            proposed = log_by_count[size] + _draw(gram, projected, stand_in, trial[:size], lower, rng, drawn)
            for index in range(size):
                proposed += log_odds[trial[index]] + log_slab(drawn[index], slabs[trial[index]])
            if proposed > current + math.log(1 - rng.random()):
                for index in range(count):
                    state[members[index]] = 0
                for index in range(size):
                    members[index], state[trial[index]] = trial[index], drawn[index]
                count, current = size, proposed
        if step >= 0 and step % thinning == 0:
            for suspect in range(len(state)):
                samples[step // thinning, suspect] = state[suspect]


@kernel
def _choose(cumulative: Floats, rng: np.random.Generator) -> int:
    return min(len(cumulative) - 1, np.searchsorted(cumulative, rng.random()) + 0)  # type: ignore[return-value]


@kernel
def _flip(members: Integers, size: int, suspect: int) -> int:
    for index in range(size):
        if members[index] == suspect:
            members[index] = members[size - 1]
            return size - 1
    members[size] = suspect
    return size + 1


@kernel
def _draw(
    gram: Floats,
    projected: Floats,
    stand_in: Floats,
    members: Integers,
    lower: Floats,
    rng: np.random.Generator,
    drawn: Floats,
) -> float:
    """Draw the members' amplitudes. Return their log likelihood less the log density of the draw."""
    size, score = len(members), 0.0
    for row in range(size):  # Cholesky and forward substitution, a row at a time.
        mean, spread = stand_in[0, members[row]], stand_in[1, members[row]]
        solved = projected[members[row]] + mean / spread**2
        for column in range(row + 1):
            value = gram[members[row], members[column]]
            for earlier in range(column):
                value -= lower[row, earlier] * lower[column, earlier]
            if column < row:
                lower[row, column] = value / lower[column, column]
                solved -= lower[row, column] * drawn[column]
            else:
                lower[row, row] = math.sqrt(max(value, 0.0) + 1 / spread**2)
        drawn[row] = solved / lower[row, row]
        score += (drawn[row] ** 2 - (mean / spread) ** 2 + math.log(2 * math.pi)) / 2 - math.log(lower[row, row])
    for row in range(size - 1, -1, -1):
        value = drawn[row] + rng.standard_normal()
        for later in range(row + 1, size):
            value -= lower[later, row] * drawn[later]
        drawn[row] = value / lower[row, row]
        score += ((drawn[row] - stand_in[0, members[row]]) / stand_in[1, members[row]]) ** 2 / 2
    return score
