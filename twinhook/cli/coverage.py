"""`twinhook coverage`"""

import re
from pathlib import Path

import click

from twinhook.cli import options
from twinhook.engine.status import status
from twinhook.errors import Exit
from twinhook.evidence.ledger import LedgerError
from twinhook.registry.coverage import coverage
from twinhook.registry.load import load
from twinhook.registry.model import Registry
from twinhook.reports import coverage as report
from twinhook.reports.text import printable
from twinhook.workspace.files import reader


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
    registry = load(registry_path)
    covered = coverage(registry, reader(registry.root), _last_verdicts(registry))
    shortfalls = covered.shortfalls(strict=strict, fail_under=fail_under)
    if as_json:
        options.print_json(report.document(covered, shortfalls))
    else:
        click.echo(report.terminal(covered, shortfalls))
    return Exit.REJECTED if shortfalls else Exit.VERIFIED


def _last_verdicts(registry: Registry) -> dict[str, str]:
    try:
        return {twin.control: twin.last.verdict for twin in status(registry) if twin.last}
    except LedgerError as error:  # Coverage does not rest on history, so a bad ledger must not block a commit.
        click.echo(printable(str(error)), err=True)
        return {}
