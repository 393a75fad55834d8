"""`twinhook uninstall`"""

from pathlib import Path

import click

from twinhook.git.staged import work_tree
from twinhook.hooks.agents.clients import CLIENTS
from twinhook.hooks.agents.install import AgentSetup
from twinhook.hooks.install import uninstall
from twinhook.reports.text import printable


@click.command("uninstall")
@click.option(
    "--agent", type=click.Choice(list(CLIENTS)), help="Undo `install --agent` for this client, and nothing else."
)
def command(agent: str | None) -> None:
    """Remove what `install` set up, and put the earlier hooks back.

    \b
    Example:
      twinhook uninstall
      twinhook uninstall --agent claude
    """
    root = work_tree(Path.cwd())
    for line in AgentSetup(root, agent).uninstall() if agent else uninstall(root):
        click.echo(printable(line))
