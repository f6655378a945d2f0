"""A logger whose buffer loops writes old samples again. Find those, and mark them as gaps."""

import numpy as np

from spanwatch.numerics.compiled import kernel
from spanwatch.record import Floats, Integers

_ONE_IN = 32  # samples is looked up. The values choose which, so a repeat chooses the same ones.
_RARE = 2**64 // _ONE_IN
_FEWEST_CHANGES = 48  # in a repeat. A quiet, coarsely quantised channel repeats fewer by chance.
_MOST_REPEATS = 4096


def mark_repeats(samples: Floats) -> Floats:
    """NaN wherever a channel exactly repeats its own earlier samples. They are copied only if one does."""
    samples = np.ascontiguousarray(samples)
    bits = samples.view(f"u{samples.itemsize}")
    bits.flags.writeable = False  # One compiled version then serves mapped and ordinary arrays.
    seen = np.zeros(1 << (2 * samples.size // _ONE_IN).bit_length(), dtype=np.intp)
    repeats = np.empty((_MOST_REPEATS, 3), dtype=np.intp)
    found = repeats[: _find_repeats(bits, seen, repeats)].tolist()
    marked = samples.copy() if found else samples
    for channel, start, stop in found:
        marked[start:stop, channel] = np.nan
    return marked


@kernel
def _find_repeats(bits: Integers, seen: Integers, repeats: Integers) -> int:
    """`seen` is a hash table of the rows at which short runs of values stood."""
    length, channels = bits.shape
    count, checked = 0, np.zeros(channels, dtype=np.intp)
    mixer, rare = np.uint64(0x9E3779B97F4A7C15), np.uint64(_RARE)
    for row in range(1, length - 3):
        for channel in range(channels):
            key = (np.uint64(bits[row, channel]) * mixer ^ np.uint64(bits[row + 1, channel] >> 7)) * mixer
            if key >= rare or row < checked[channel] or bits[row, channel] == bits[row + 1, channel]:
                continue
            for later in (bits[row + 2, channel], bits[row + 3, channel]):
                key = ((key ^ (key >> np.uint64(29))) + np.uint64(later) + np.uint64(channel)) * mixer
            slot = np.intp(key >> np.uint64(33)) & (len(seen) - 1)
            lag, seen[slot] = row - seen[slot], row
            if lag == row or lag == 0:
                continue
            start, stop, changes = row, row, 0
            while stop < length and bits[stop, channel] == bits[stop - lag, channel]:
                changes += bits[stop, channel] != bits[stop - 1, channel]
                stop += 1
            while stop > row and start > lag and bits[start - 1, channel] == bits[start - 1 - lag, channel]:
                start -= 1
                changes += bits[start, channel] != bits[start + 1, channel]
            checked[channel] = stop
            if changes >= _FEWEST_CHANGES and count < len(repeats):
                repeats[count, 0], repeats[count, 1], repeats[count, 2] = channel, start, stop
                count += 1
    return count
