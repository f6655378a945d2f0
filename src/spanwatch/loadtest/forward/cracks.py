"""Where each suspect may hold a crack."""

from collections.abc import Iterator

from spanwatch.structure.as_built.solver import Crack
from spanwatch.structure.assembly import Assembly

PARTS = 5  # A crack is at most this many times shorter than its suspect,
_OF_THE_STRUCTURE = 30  # and than the structure.
_MOST_PLACES = 1000


def possible_cracks(assembly: Assembly) -> Iterator[tuple[int, Crack]]:
    """With the number of each one's suspect.

    Cracks that lie end to end fill each member, and miss its strain gauges. A shorter one lies under each gauge,
    so that two together make one of any greater length there.
    """
    structure, beams = assembly.structure, assembly.dofs.beams
    suspects = [
        [name for name in structure.elements_of(suspect) if name in beams] for suspect in structure.suspect_names
    ]
    lengths = [sum(beams[name].length for name in members) for members in suspects]
    longest = structure.size / _OF_THE_STRUCTURE
    wanted = [min(length / PARTS, longest) for length in lengths]
    coarser = max(1.0, sum(length / each for length, each in zip(lengths, wanted, strict=True) if each) / _MOST_PLACES)
    gauged: dict[str, list[tuple[int, float]]] = {}
    for gauge, (member, fraction) in enumerate(assembly.gauged.places):
        gauged.setdefault(member, []).append((gauge, fraction))
    for suspect, members in enumerate(suspects):
        for name in members:
            beam, length = beams[name], wanted[suspect]
            # It is all one where a bar is cracked.
            count = max(1, round(beam.length / length / coarser)) if any(beam.flexural) else 1
            length = min(length, beam.length)
            if count > 1 or len(members) > 1 or name in gauged:
                yield from ((suspect, Crack(name, (part + 0.5) / count, length)) for part in range(count))
            yield from ((suspect, Crack(name, at, length / 2, gauge)) for gauge, at in gauged.get(name, ()))
