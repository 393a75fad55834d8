"""`twinhook install`"""

from pathlib import Path

import click

from twinhook.cli import consent
from twinhook.git.staged import work_tree
from twinhook.hooks.agents.clients import CLIENTS
from twinhook.hooks.agents.install import AgentSetup
from twinhook.hooks.install import install
from twinhook.reports.text import printable


@click.command("install")
@click.option(
    "--agent", type=click.Choice(list(CLIENTS)), help="Set up this client's stop hook, the skill and the MCP server."
)
def command(agent: str | None) -> None:
    """Set up the git hooks, or with --agent the gate of a coding agent. What is there is kept.

    \b
    Example:
      twinhook install
      twinhook install --agent claude
    """
    root = work_tree(Path.cwd())
    for line in AgentSetup(root, agent).install() if agent else install(root):
        click.echo(printable(line))
    consent.ask_for_hooks(root)
