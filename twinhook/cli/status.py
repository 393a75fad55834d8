"""`twinhook status`"""

import re
from datetime import timedelta
from pathlib import Path

import click

from twinhook import api
from twinhook.cli import options
from twinhook.errors import Exit
from twinhook.reports import text
from twinhook.reports.status import document

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _duration(_context: click.Context, _parameter: click.Parameter, value: str | None) -> timedelta | None:
    if value is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([smhdw])", value)):
        raise click.BadParameter(f"{value!r} is not a number with s, m, h, d or w, as in 2d.")
    return timedelta(**{_UNITS[found[2]]: float(found[1])})


@click.command("status")
@click.option(
    "--max-age", metavar="AGE", callback=_duration, help="Exit 3 if a twin was not verified within this time."
)
@options.as_json
@options.registry
def command(max_age: timedelta | None, as_json: bool, registry_path: Path | None) -> int:
    """Show each twin's last verdict, and since when it holds.

    \b
    Example:
      twinhook status --max-age 2d
    """
    twins = api.status(api.load(registry_path))
    overdue = {twin.control for twin in twins if max_age is not None and twin.overdue(max_age)}
    if as_json:
        options.print_json(document(twins, overdue))
    else:
        width = max((len(twin.control) for twin in twins), default=0)
        click.echo("\n".join(_line(twin, width, twin.control in overdue) for twin in twins) or "No control has a twin.")
        if overdue:
            click.echo(
                f"\n{text.count(len(overdue), 'twin')} not verified in time. `twinhook run` says why, or renews it."
            )
    return Exit.DEAD_OR_STALE if overdue else Exit.VERIFIED


def _line(twin: api.TwinStatus, width: int, overdue: bool) -> str:
    line = (
        f"{text.printable(twin.control):{width}}  {text.verdict(twin.last.verdict if twin.last else 'never-run', 12)}"
    )
    if twin.last:
        line += f"  since {twin.last.since[:10]} ({text.age(twin.last.since)}), last run {text.age(twin.last.at)} ago"
    return line + ("  overdue" if overdue else "")
