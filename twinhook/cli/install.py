"""`twinhook install`"""

from pathlib import Path

import click

from twinhook.git.staged import work_tree
from twinhook.hooks.install import install
from twinhook.reports.text import printable


@click.command("install")
def command() -> None:
    """Set up the pre-commit and commit-msg hooks, and keep those that are there.

    \b
    Example:
      twinhook install
    """
    for line in install(work_tree(Path.cwd())):
        click.echo(printable(line))
