"""`twinhook coverage`"""

import re
from pathlib import Path

import click

from twinhook import api
from twinhook.cli import options
from twinhook.cli.progress import Console
from twinhook.errors import Exit
from twinhook.reports import coverage as report


def _percent(value: str) -> float:
    if not re.fullmatch(r"[0-9]+(\.[0-9]*)?%?", value) or (number := float(value.removesuffix("%"))) > 100:
        raise ValueError(f"{value!r} is not a percentage from 0 to 100.")
    return number


@click.command("coverage")
@click.option("--strict", is_flag=True, help="Also exit 1 if any control is bare or unregistered.")
@click.option(
    "--fail-under", metavar="PERCENT", type=_percent, default="0", help="Also exit 1 if fewer controls have a twin."
)
@options.as_json
@options.registry
def command(strict: bool, fail_under: float, as_json: bool, registry_path: Path | None) -> int:
    """Show which controls have a twin, and exit 1 if a critical one has none.

    \b
    Example:
      twinhook coverage --strict --fail-under 80
    """
    covered = api.coverage(api.load(registry_path), progress=Console(to_stderr=True))
    shortfalls = covered.shortfalls(strict=strict, fail_under=fail_under)
    if as_json:
        options.print_json(report.document(covered, shortfalls))
    else:
        click.echo(report.terminal(covered, shortfalls))
    return Exit.REJECTED if shortfalls else Exit.VERIFIED
