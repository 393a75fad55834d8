"""A commit as reports name it, and which one a work tree holds."""

from dataclasses import dataclass
from pathlib import Path

from twinhook.git.command import git
from twinhook.git.worktree import head


@dataclass(frozen=True)
class Commit:
    """One commit of the history."""

    id: str
    date: str
    subject: str


@dataclass(frozen=True)
class Revision:
    """The commit that a work tree is on, and whether its files differ from it."""

    commit: str
    modified: bool
    """Tracked files differ from the commit."""


def revision(root: Path) -> Revision | None:
    """None outside a repository, and before its first commit."""
    commit = head(root) if (root / ".git").exists() else None
    return Revision(commit, bool(git(root, "status", "--porcelain", "--untracked-files=no"))) if commit else None
