"""`twinhook mine`"""

import re
from datetime import datetime
from pathlib import Path

import click

from twinhook import api
from twinhook.authoring import report
from twinhook.authoring.mine import MineOptions, default_control
from twinhook.cli import options
from twinhook.cli.progress import Console
from twinhook.engine.selection import control_named
from twinhook.errors import Exit, Interrupted
from twinhook.registry.load import load


def _date(value: str) -> str:
    """git takes any text for a date, and most of it for today."""
    if re.fullmatch(r"\d+[ .](hour|day|week|month|year)s?([ .]ago)?", value):
        return value
    try:
        return datetime.fromisoformat(value).isoformat()
    except ValueError:
        raise ValueError(f"{value!r} is not a date such as 2025-01-31, or '6 months ago'.") from None


@click.command("mine")
@click.option(
    "--limit", type=click.IntRange(1), default=MineOptions.limit, metavar="N", help="Put back N fixes. Default 20."
)
@click.option("--since", type=_date, metavar="DATE", help="Go no further back than this.")
@click.option("--write", is_flag=True, help="Add each caught defect to the control's twin.")
@click.option("--control", "name", metavar="CONTROL", help="Which should catch them. Default: the test runner.")
@click.option("--fresh", is_flag=True, help="Reuse nothing that an earlier call found.")
@click.option("--jobs", "-j", type=click.IntRange(1, 999), metavar="N", help="Work in N private copies at once.")
@options.sandbox
@options.as_json
@options.registry
def command(
    limit: int,
    since: str | None,
    write: bool,
    name: str | None,
    fresh: bool,
    jobs: int | None,
    sandbox: bool,
    as_json: bool,
    registry_path: Path | None,
) -> int:
    """Put the defects of past fixes back, and see which would go unnoticed today.

    \b
    Example:
      twinhook mine
      twinhook mine --limit 50 --since 2025-01-01 --write
    """
    registry = load(registry_path)
    control = control_named(registry, name) if name is not None else default_control(registry)
    options.own_the_process()
    with Console(to_stderr=as_json) as console:
        try:
            results = api.mine(
                registry,
                control.id,
                limit=limit,
                since=since,
                write=write,
                fresh=fresh,
                options=api.Options(jobs=jobs, sandbox=sandbox),
                progress=console,
                on_result=lambda result: console.say(report.mined_line(result)),
            )
        except Interrupted:
            console.notice("What was found so far is kept. Run `twinhook mine` again to go on.")
            raise
        console.say(report.mined(control, results, write))
    if as_json:
        options.print_json(report.mined_document(control, results))
    return Exit.VERIFIED
