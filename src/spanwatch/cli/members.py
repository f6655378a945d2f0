"""The members' losses and what cannot be seen, in the same words for every command."""

from typing import TYPE_CHECKING

from spanwatch.cli.output import say_notes, say_table
from spanwatch.errors import listing
from spanwatch.updating.results import assessed

if TYPE_CHECKING:
    from spanwatch import Assessment, Estimate


def say_members(found: Estimate | Assessment, most: int) -> None:
    """The likeliest to be damaged: at `most` so many, unless more probably are."""
    ranked = list(assessed(found.members or {}, found.unobservable).items())
    if ranked:
        say_table(
            ["Member", "Loss", "90% interval", "Probability"],
            (
                [name, f"{member.loss:.1%}", "{:.1%} to {:.1%}".format(*member.interval), f"{member.probability:.2f}"]
                for name, member in ranked[: max(most, sum(m.probability > 0.5 for _, m in ranked))]
            ),
        )
    if len(ranked) > most:
        say_notes(["The least likely members are not shown. --json lists them all."])


def blind_spots(unobservable: tuple[str, ...], indistinguishable: tuple[tuple[str, ...], ...]) -> list[str]:
    notes = [f"The gauges cannot see {listing(unobservable)}."] if unobservable else []
    if indistinguishable:
        notes.append(f"The gauges cannot tell apart {listing(' / '.join(group) for group in indistinguishable)}.")
    return notes
