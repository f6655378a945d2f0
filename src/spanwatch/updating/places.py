"""Where the posterior's draws put damage, with the alternatives that the readings leave open."""

from spanwatch.record import Mask

LIKELY = 0.8  # for a place to be named without a doubt
WORTH_NAMING = 0.1  # the share of the draws that an alternative must account for


def places(present: Mask, leading: int, least: float) -> list[list[int]]:
    """Columns of draws × what is `present`. Each place is at least so likely, and begins with its likeliest column.

    Only the `leading` columns can begin one.
    """
    found, left = [], present.copy()
    while (chances := left[:, :leading].mean(axis=0)).max() > 2 * WORTH_NAMING:
        place = [int(chances.argmax())]
        while not (covered := left[:, place].any(axis=1)).all():
            # An alternative is there when the others are not, and seldom beside them.
            gains = (left[~covered].mean(axis=0) - left[covered].mean(axis=0)) * (1 - covered.mean())
            if gains.max() < WORTH_NAMING:
                break
            place.append(int(gains.argmax()))
        found += [place] * bool(covered.mean() > least)
        left[:, place] = False
    return found
