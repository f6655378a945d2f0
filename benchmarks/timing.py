"""Time rivals side by side."""

import time


def best_seconds(*rivals, rounds=5):
    """Each rival's best time. They take turns, so that a noisy machine slows them alike.

    A turn lasts at least 0.2 s, so a quick call is timed with warm caches, whoever went before it.
    """
    best = [float("inf")] * len(rivals)
    for _ in range(rounds):
        for index, rival in enumerate(rivals):
            turn_ends = time.perf_counter() + 0.2
            while (start := time.perf_counter()) < turn_ends:
                rival()
                best[index] = min(best[index], time.perf_counter() - start)
    return best
