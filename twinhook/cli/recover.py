"""`twinhook recover`"""

from pathlib import Path

import click

from twinhook import locate
from twinhook.cli import options
from twinhook.process.stop import Stop
from twinhook.reports.document import SCHEMA
from twinhook.reports.text import printable
from twinhook.workspace.lock import tree_lock
from twinhook.workspace.recovery import recover
from twinhook.workspace.state import State


@click.command("recover")
@click.option("--keep", is_flag=True, help="Accept files that have changed since; their backups are saved.")
@click.option("--restore", is_flag=True, help="Put the originals back; what they replace is saved.")
@options.as_json
@options.registry
def command(keep: bool, restore: bool, as_json: bool, registry_path: Path | None) -> None:
    """Restore the files of a run that was killed.

    \b
    Example:
      twinhook recover
    """
    if keep and restore:
        raise click.UsageError("Give --keep or --restore, not both.")
    state, said = _state(registry_path), []
    if state.folder.exists():
        with Stop().on_signals(), tree_lock(state, "restoring"):
            said = recover(state, "keep" if keep else "restore" if restore else None)
    if as_json:
        options.print_json({"schema": SCHEMA, "recovered": bool(said), "messages": said})
    else:
        click.echo(printable("\n".join(said)) or "Nothing to recover: no run has left a mutation behind.")


def _state(registry_path: Path | None) -> State:
    """The registry is not read, and need not exist: it may be the very file that is mutated."""
    here = Path.cwd()
    if registry_path:
        return State.of(locate.project_root(registry_path.absolute()))
    states = [state for folder in (here, *here.parents) if (state := State.of(folder)).folder.exists()]
    # From inside a submodule, the killed run may have been the outer project's.
    return next((state for state in states if state.journal.exists()), states[0] if states else State.of(here))
