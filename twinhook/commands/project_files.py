"""List the files that a project shares with everyone who works on it."""

import os
from collections.abc import Iterator
from pathlib import Path

from twinhook import paths
from twinhook.git import worktree
from twinhook.locate import work_tree
from twinhook.tools.folders import is_cache, is_installed


def shared_files(folder: Path) -> list[str]:
    """List the plain files below a folder that git does not ignore. Installed packages and caches never count."""
    names = set(worktree.not_ignored(folder) if work_tree(folder) else _walk(folder))
    parents = {up for inner in {os.path.dirname(name) for name in names} for up in (Path(inner), *Path(inner).parents)}
    foreign = tuple(f"{up}/" for up in parents - {Path()} if is_installed(folder / up) or is_cache(folder / up))
    own = (name for name in names if not name.startswith(foreign))
    return sorted(name for name in own if os.path.isfile(folder / name) and not paths.is_link(folder / name))


def _walk(top: Path) -> Iterator[str]:
    for parent, folders, names in paths.walk(top):
        here = Path(parent)
        folders[:] = [name for name in folders if not (is_installed(here / name) or is_cache(here / name))]
        yield from ((here / name).relative_to(top).as_posix() for name in names)
