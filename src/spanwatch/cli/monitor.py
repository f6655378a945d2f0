from functools import partial
from typing import Annotated, Any

import typer

import spanwatch
from spanwatch.cli.options import Json, SiteFile
from spanwatch.cli.output import BAD_INPUT, NEEDS_ATTENTION, say, say_json, stopping_on_bad_input


def monitor(
    site: SiteFile,
    once: Annotated[bool, typer.Option("--once", help="Clear the backlog, and exit.")] = False,
    as_json: Json = False,
) -> None:
    """Watch a folder, and assess each new record. Keep the history, send alerts and write the status page."""
    from spanwatch.monitor.concerns import NO_INBOX

    verdicts: set[str | None] = set()

    def report(line: dict[str, Any]) -> None:
        verdicts.add(line.get("verdict"))
        if as_json:
            say_json(line)
        else:
            say(
                f"{line['file']}: {line['verdict']}. {line['reason']}"
                if "verdict" in line
                else f"Not read: {line['error']}"
            )

    with (
        stopping_on_bad_input(site, as_json),
        spanwatch.monitoring(spanwatch.read_site(site), report, partial(say, err=True)) as watcher,
    ):
        if not once:
            say(f"Watching the inbox of {site}. Stop with Ctrl-C.", err=True)
            watcher.forever()
        concerns = watcher.once()
    if not verdicts:
        say("There is no new record in the inbox.", err=True)
    for sentence in concerns.values():
        say(sentence, err=as_json)
    attention = concerns or watcher.undelivered or not watcher.page_written or verdicts - {"healthy"}
    raise typer.Exit(BAD_INPUT if None in verdicts or NO_INBOX in concerns else NEEDS_ATTENTION if attention else 0)
