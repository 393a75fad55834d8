"""Find the database servers that a project uses, for `init` and `doctor`."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from twinhook.engine.fingerprint import project_files
from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.tools import databases
from twinhook.tools.databases import Database
from twinhook.tools.project import ProjectFiles
from twinhook.workspace.env_files import env_files

_DEEPEST = 2


def find_databases(root: Path) -> list[Database]:
    """Give one entry for each kind of server. A URL tells more than a driver, so it comes first."""
    found: dict[str, Database] = {}
    for database in _all_signs(root):
        found.setdefault(database.kind.name, database)
    return list(found.values())


def _all_signs(root: Path) -> Iterator[Database]:
    names = [name for name in project_files(root) if name.count("/") <= _DEEPEST]
    with contextlib.suppress(GitError):
        names = [*worktree.ignored(root), *names]
    yield from databases.in_variables(os.environ, "your environment")
    for name, variables in env_files(root, names):
        yield from databases.in_variables(variables, name)
    files = ProjectFiles(root)
    for name in filter(databases.DEPENDENCY_FILE.search, names):
        yield from databases.in_dependencies(files.text(name), name)
