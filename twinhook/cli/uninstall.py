"""`twinhook uninstall`"""

from pathlib import Path

import click

from twinhook.git.staged import work_tree
from twinhook.hooks.install import uninstall
from twinhook.reports.text import printable


@click.command("uninstall")
def command() -> None:
    """Remove the hooks that `install` set up, and put the earlier ones back.

    \b
    Example:
      twinhook uninstall
    """
    for line in uninstall(work_tree(Path.cwd())):
        click.echo(printable(line))
