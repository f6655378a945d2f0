"""The members' losses, from a load test or from vibration."""

from collections.abc import Mapping

from spanwatch.report.page import Chart
from spanwatch.report.structure_drawing import structure_drawing
from spanwatch.report.style import CATEGORIES, GREY, INK, RED, bars, figure, text
from spanwatch.structure.model import Structure
from spanwatch.updating.results import MemberLoss

_MOST_MEMBERS = 40


def loss_drawing(structure: Structure, assessed: Mapping[str, MemberLoss], case: str | None = None) -> Chart:
    """Whatever has no figure is drawn as not assessed, so that it cannot pass for sound."""
    figured = {element for name in assessed for element in structure.elements_of(name)}
    others = [name for name in structure.elements if name not in figured]
    losses = {name: member.loss for name, member in assessed.items()}
    return structure_drawing(structure, losses, others, unseen_as="not assessed", case=case)


def loss_chart(every: Mapping[str, MemberLoss], assessed: Mapping[str, MemberLoss]) -> Chart:
    likeliest = set(list(assessed)[:_MOST_MEMBERS])
    shown = {name: member for name, member in every.items() if name in likeliest}
    members = shown.values()
    errors = {
        "array": [100 * (member.interval[1] - member.loss) for member in members],
        "arrayminus": [100 * (member.loss - member.interval[0]) for member in members],
        "color": INK,
        "thickness": 1,
    }
    colours = [RED if member.probability > 0.5 else GREY for member in members]
    losses = bars(list(map(text, shown)), [100 * member.loss for member in members], "loss", colours, error_y=errors)
    return Chart(
        "Losses",
        "With 90% intervals. A tall interval over no bar shows how much could be hiding.",
        figure([losses], "", "Stiffness lost (%)", xaxis=CATEGORIES),
        wide=True,
    )
