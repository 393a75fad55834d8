"""`twinhook show`"""

import sys
from pathlib import Path

import click

from twinhook.cli import options
from twinhook.engine.ignored_lines import IgnoredFiles
from twinhook.engine.selection import find
from twinhook.errors import Exit
from twinhook.mutations.changes import Stale
from twinhook.mutations.diff import unified
from twinhook.mutations.plan import plan
from twinhook.registry.load import load
from twinhook.reports import text
from twinhook.reports.document import SCHEMA
from twinhook.workspace.files import reader
from twinhook.workspace.journal import require_no_mutation
from twinhook.workspace.state import State

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("show")
@click.argument("name", metavar="CONTROL[:MUTATION]", shell_complete=options.complete_twin)
@options.as_json
@options.registry
def command(name: str, as_json: bool, registry_path: Path | None) -> int:
    """Print a mutation as a diff, without applying it.

    \b
    Example:
      twinhook show stock:lock-removed
      twinhook show stock:lock-removed | git apply
    """
    registry = load(registry_path)
    control, named = find(registry, name)
    require_no_mutation(State.of(registry.root))
    ignored = IgnoredFiles(registry.root)
    entries = []
    for mutation in (named,) if named else (*control.mutations, *control.neutrals):
        entry = {"id": mutation.id, "why": mutation.why, "diff": None, "stale": None}
        try:
            changes = plan(mutation.edits, reader(registry.root))
            entry["diff"] = unified(changes, ignored.changed_by(changes))
        except Stale as stale:
            entry["stale"] = str(stale)
        entries.append(entry)
        if not as_json:
            _print(f"{control.id}:{mutation.id}", entry)
    if as_json:
        options.print_json({"schema": SCHEMA, "control": control.id, "mutations": entries})
    return Exit.DEAD_OR_STALE if any(entry["stale"] for entry in entries) else Exit.VERIFIED


def _print(name: str, entry: dict[str, str | None]) -> None:
    heading = " ".join(f"# {name}  {entry['why'] or ''}".split())
    click.echo(text.styled(text.printable(heading), dim=True))
    if entry["diff"] is None:
        click.echo(text.printable(f"# Stale: {entry['stale']}. Update the edit, or try `twinhook repair`."))
    elif sys.stdout.isatty():
        for line in entry["diff"].splitlines():
            click.echo(text.styled(text.printable(line), _COLOURS.get(line[:1])))
    else:  # The very bytes, for `git apply`.
        click.echo(entry["diff"].encode(errors="surrogateescape"), nl=False)
