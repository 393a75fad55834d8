"""Ask whether broken code may run on a machine that has no fence."""

import sys
from pathlib import Path

import click

from twinhook.errors import CONSENT, RISK, NoFence, TwinhookError
from twinhook.git.command import git, is_turned_off
from twinhook.locate import work_tree
from twinhook.process.fence.native import require_fence
from twinhook.registry.load import load


def is_given(error: NoFence) -> bool:
    """Ask a person at a terminal, and note a yes in the repository's settings. Nobody else is asked."""
    root = work_tree(Path.cwd())
    if not (root and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    click.echo(f"Broken code cannot be fenced in on this machine: {error.cause}.\n{RISK}", err=True)
    if click.confirm("Run it all the same, in this repository?", err=True):
        git(root, "config", CONSENT, "false")
    return is_turned_off(root, CONSENT)


def ask_for_hooks(root: Path) -> None:
    """A hook cannot ask, so `install` does."""
    try:
        require_fence()
    except NoFence as error:
        if not (is_turned_off(root, CONSENT) or _registry_agrees() or is_given(error)):
            click.echo(f"The hooks will judge nothing until you agree. {error}", err=True)


def _registry_agrees() -> bool:
    try:
        return not load().fence
    except TwinhookError:  # There may be none. If it is faulty, the hooks will say so.
        return False
