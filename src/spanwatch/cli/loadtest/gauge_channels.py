"""Which of a logger's channels are the gauges of a load test."""

from spanwatch.errors import RecordError, listing
from spanwatch.io.column_names import weather_channels
from spanwatch.record import Record, absent, name_key
from spanwatch.structure.model import Structure

Sources = dict[str, tuple[str, float]]  # each gauge's channel and factor


def gauge_channels(
    record: Record, sources: Sources, channels: list[str] | None, structure: Structure | None, load: str | None
) -> tuple[Sources, list[str]]:
    """The gauges given by name, with the model's or the chosen channels; or else all but the load and the weather.

    Notes come with them.
    """
    taken = {name_key(name) for gauge, (channel, _) in sources.items() for name in (gauge, channel)}
    free = [name for name in channels or record.names if name_key(name) not in {*taken, name_key(load or "")}]
    if structure:
        by_key = {name_key(name): name for name in free}
        gauges = {name: (by_key[key], 1.0) for name in structure.gauges if (key := name_key(name)) in by_key} | sources
        lacking = absent(structure.gauges, gauges)
        if not gauges:
            raise RecordError(
                f"{record.source}: no channel is named as a gauge of the model: {listing(lacking)}. "
                f"Give --gauge NAME=CHANNEL, from: {listing(record.names)}."
            )
        return gauges, [f"No channel is given for the model's gauge(s) {listing(lacking)}."] * bool(lacking)
    if channels or sources:
        return {name: (name, 1.0) for name in free if channels} | sources, []
    weather = weather_channels(record)
    notes = [f"Not read as gauges: {listing(weather)}."] * bool(weather)
    return {name: (name, 1.0) for name in free if name not in weather}, notes
