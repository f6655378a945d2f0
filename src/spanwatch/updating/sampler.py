"""Markov chain Monte Carlo: which causes are present, and how large they are, under a spike-and-slab prior.

Each step flips up to three causes, may change the hypothesis on the errors, and draws the whole set's amplitudes
afresh from their normal posterior under a stand-in prior. Metropolis-Hastings then corrects for the real prior.
Drawing them together lets the chain jump between causes whose effects look alike.
"""

import math
from collections.abc import Sequence

import numpy as np

from spanwatch.numerics.compiled import kernel
from spanwatch.record import Floats, Integers
from spanwatch.updating.causes import to_amplitude
from spanwatch.updating.hypotheses import Hypothesis
from spanwatch.updating.prior import LARGEST_LOSS

MOST_PRESENT = 48
_FLIPS = (0, 1, 2, 1, 2, 3)  # in turn
_SWITCH = 0.3  # the share of steps that try any hypothesis
_PROMISING = 24  # So many causes that would improve the fit are tried more often.


def sample_amplitudes(
    hypotheses: Sequence[Hypothesis], first: Hypothesis, weight: float, steps: int, draws: int, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """draws × causes, zero where absent; and the hypothesis of each draw. The misfit counts `weight` times."""
    causes, start = first.linear.problem.causes, first.linear.amplitudes
    effects = np.zeros((len(hypotheses), len(causes), max(len(each.target) for each in hypotheses)))
    for into, each in zip(effects, hypotheses, strict=True):
        into[:, : len(each.target)] = np.sqrt(weight) * each.effects.T
    projected = weight * np.array([each.target @ each.effects for each in hypotheses])
    if_none = np.array([-(weight * each.target @ each.target + each.cost) / 2 for each in hypotheses])
    widest = causes.mean + np.minimum(1.2 * causes.spread, 0.75 * (1 - causes.mean))
    typical, wide = (to_amplitude(losses, causes.determinacy) for losses in (causes.mean, widest))
    stand_in = np.array([np.maximum(typical, start), np.maximum(wide - typical, start - typical)])
    start[np.argsort(-start)[MOST_PRESENT:]] = 0

    samples, drawn = np.empty((draws, len(causes))), np.empty(draws, dtype=np.intp)
    readings = effects, np.zeros((len(hypotheses), len(causes), len(causes))), projected, if_none
    prior = causes.slabs.T.copy(), *causes.by_set
    proposal = stand_in, *_choices(first, start)
    _run(*readings, *prior, *proposal, start, hypotheses.index(first), steps // draws, rng, samples, drawn)
    return samples, drawn


def _choices(hypothesis: Hypothesis, start: Floats) -> tuple[Floats, Integers]:
    """Rows of cumulative chances of flipping each cause, and the row that follows each. The last row begins a step.

    Flips favour the causes of the start, those that would improve on it, and those that look like either.
    """
    unit = hypothesis.effects / (np.linalg.norm(hypothesis.effects, axis=0) + 1e-30)
    gains = (hypothesis.target - hypothesis.effects @ start) @ unit
    leading = np.union1d(np.flatnonzero(start), np.argsort(-gains)[:_PROMISING])
    alike = (unit[:, leading].T @ unit) ** 4 + 0.1 / len(start)
    alike[np.arange(len(leading)), leading] = 1e-30
    alike /= alike.sum(axis=1, keepdims=True)
    favour = (start[leading] > 0) / max(1, int(np.count_nonzero(start))) + 0.5 / len(leading)
    first = 1 / len(start) + favour @ alike
    first[leading] += favour
    following = np.full(len(start), len(leading))
    following[leading] = np.arange(len(leading))
    return np.vstack([alike, first / first.sum()]).cumsum(axis=1), following


def log_slab(amplitude: Floats, slab: Floats) -> Floats:
    """The log prior density of a cause's amplitude, for a loss between 0 and 1."""
    divisor = 1 + slab[0] * amplitude
    loss = amplitude / divisor
    beta = np.exp((slab[1] - 1) * np.log(loss) + (slab[2] - 1) * np.log1p(-loss) - slab[3])
    log_density: Floats = np.log(((1 - slab[4]) * beta + slab[4]) / divisor**2)
    return log_density


_log_slab = kernel(log_slab)


@kernel
def _run(
    effects: Floats,
    grams: Floats,
    projected: Floats,
    if_none: Floats,
    slabs: Floats,
    log_odds: Floats,
    owners: Integers,
    log_by_suspect: Floats,
    log_by_count: Floats,
    stand_in: Floats,
    choices: Floats,
    following: Integers,
    state: Floats,
    hypothesis: int,
    thinning: int,
    rng: np.random.Generator,
    samples: Floats,
    hypotheses: Integers,
) -> None:
    present, trial = np.empty(MOST_PRESENT + 3, np.intp), np.empty(MOST_PRESENT + 3, np.intp)
    lower, drawn = np.empty((len(trial), len(trial))), np.empty(len(trial))
    count, current = 0, -math.inf
    for cause in range(len(state)):
        if state[cause] > 0:
            present[count] = cause
            count += 1
    for step in range(-len(samples) * thinning // 4, len(samples) * thinning):  # Negative steps settle in.
        for index in range(count):
            trial[index] = present[index]
        size, first = count, _choose(choices[-1], rng)
        started = current > -math.inf  # The start is weighed before anything can replace it.
        for flip in range(_FLIPS[step % len(_FLIPS)] if started or step >= 0 else 0):
            size = _flip(trial, size, _choose(choices[following[first]], rng) if flip else first)
        tried = int(rng.random() * len(if_none)) if started and rng.random() < _SWITCH else hypothesis
        if size <= MOST_PRESENT:
            chosen = trial[:size]
            proposed = if_none[tried] + log_prior(chosen, log_odds, owners, log_by_suspect, log_by_count)
            proposed += _draw(effects[tried], grams[tried], projected[tried], stand_in, chosen, lower, rng, drawn)
            for index in range(size):
                slab = slabs[trial[index]]
                possible = 0 < drawn[index] < LARGEST_LOSS / (1 - slab[0] * LARGEST_LOSS)
                proposed += _log_slab(drawn[index], slab) if possible else -math.inf
            if proposed > current + math.log(1 - rng.random()):
                for index in range(count):
                    state[present[index]] = 0
                for index in range(size):
                    present[index], state[trial[index]] = trial[index], drawn[index]
                count, current, hypothesis = size, proposed, tried
        if step >= 0 and step % thinning == 0:
            hypotheses[step // thinning] = hypothesis
            for cause in range(len(state)):
                samples[step // thinning, cause] = state[cause]


@kernel
def _choose(cumulative: Floats, rng: np.random.Generator) -> int:
    return min(len(cumulative) - 1, np.searchsorted(cumulative, rng.random()) + 0)  # type: ignore[return-value]


@kernel
def _flip(present: Integers, size: int, cause: int) -> int:
    for index in range(size):
        if present[index] == cause:
            present[index] = present[size - 1]
            return size - 1
    present[size] = cause
    return size + 1


@kernel
def log_prior(
    present: Integers, log_odds: Floats, owners: Integers, log_by_suspect: Floats, log_by_count: Floats
) -> float:
    """Of a set of causes. A suspect counts once, however many of them it holds."""
    total, damaged = 0.0, 0
    for index, cause in enumerate(present):
        new = owners[cause] >= 0
        for earlier in range(index):
            new &= owners[present[earlier]] != owners[cause]
        total += log_odds[cause] + (log_by_suspect[owners[cause]] if new else 0.0)
        damaged += new
    return total + log_by_count[damaged]  # type: ignore[no-any-return]


@kernel
def _draw(
    effects: Floats,
    gram: Floats,
    projected: Floats,
    stand_in: Floats,
    present: Integers,
    lower: Floats,
    rng: np.random.Generator,
    drawn: Floats,
) -> float:
    """Draw the causes' amplitudes. Return their log likelihood less the log density of the draw."""
    size, score = len(present), 0.0
    for row in range(size):  # Cholesky and forward substitution, a row at a time.
        mean, spread = stand_in[0, present[row]], stand_in[1, present[row]]
        solved = projected[present[row]] + mean / spread**2
        for column in range(row + 1):
            one, other = max(present[row], present[column]), min(present[row], present[column])
            value = gram[one, other]
            if value == 0:  # Few pairs are ever tried, so each product is made when it is first needed.
                for reading in range(effects.shape[1]):
                    value += effects[one, reading] * effects[other, reading]
                gram[one, other] = value or 1e-300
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
        score += ((drawn[row] - stand_in[0, present[row]]) / stand_in[1, present[row]]) ** 2 / 2
    return score
