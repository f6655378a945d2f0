"""Damage localisation: rank the pairs of neighbouring sensors, and tell distinct places from their shoulders."""

from spanwatch.vibration.layout import Layout
from spanwatch.vibration.results import Evidence, Location

_SECOND_PLACE = 0.25  # of the first place's margin over the threshold


def ranked(layout: Layout, evidence: Evidence) -> tuple[Location, ...]:
    """Each distinct place above the threshold comes first, before the pairs that only share a sensor with one."""
    scores = evidence.pair_scores.tolist()
    order = sorted(range(len(scores)), key=lambda pair: -scores[pair])
    places, taken = order[:1], {sensor for pair in order[:1] for sensor in layout.pairs[pair]}
    top_margin = max(scores, default=0) - evidence.threshold
    least = evidence.threshold + min(max(0, _SECOND_PLACE * top_margin), evidence.threshold)
    for pair in order[1:]:
        if scores[pair] > least and taken.isdisjoint(layout.pairs[pair]):
            places.append(pair)
        taken.update(layout.pairs[pair])
    # Several places that take in every sensor single out nothing.
    covered, linked = ({sensor for pair in some for sensor in layout.pairs[pair]} for some in (places, order))
    if not evidence.localised or (len(places) > 1 and covered == linked):
        places = []
    rest = [pair for pair in order if pair not in places]
    return tuple(Location(layout.named_pairs[pair], scores[pair], pair in places) for pair in places + rest)
