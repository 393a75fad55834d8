"""`twinhook clean`"""

import click

from twinhook.cli import options
from twinhook.reports.document import SCHEMA
from twinhook.workspace import copy_cache, kept_programs


@click.command("clean")
@options.as_json
def command(as_json: bool) -> None:
    """Remove the private copies of all projects, except those in use, and the kept test programs.

    \b
    Example:
      twinhook clean
    """
    kept_programs.clean()
    done = copy_cache.clean()
    if as_json:
        options.print_json({"schema": SCHEMA, "removed": done.removed, "bytes": done.size, "in_use": done.in_use})
        return
    copies = "1 private copy" if done.removed == 1 else f"{done.removed} private copies"
    click.echo(f"Removed {copies} ({done.size / 2**20:,.1f} MiB) from {copy_cache.cache_folder()}.")
    if done.in_use:
        click.echo(f"Kept {done.in_use} that another twinhook is using.")
