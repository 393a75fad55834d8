"""Where the registry and the project are. The idle hook imports this, so it imports nothing of its own."""

import os
from collections.abc import Iterable
from pathlib import Path

NAME = "twinhook.yaml"


def find(start: Path) -> Path | None:
    """The nearest registry at or above `start`. One beyond the git work tree belongs to another project."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if os.path.lexists(folder / NAME):
            return folder / NAME
        if os.path.lexists(folder / ".git"):
            break
    return None


def work_tree(start: Path) -> Path | None:
    """The top of the git work tree that holds `start`."""
    start = start.resolve()
    return next((folder for folder in (start, *start.parents) if os.path.lexists(folder / ".git")), None)


def git_dir(root: Path) -> Path | None:
    """Read without starting git. A linked worktree or a submodule has a `.git` file that names its own."""
    entry = root / ".git"
    if entry.is_file():
        entry = (root / os.fsdecode(entry.read_bytes()).removeprefix("gitdir:").strip()).resolve()
    return entry if os.path.isdir(entry) else None


def project_root(registry_file: Path) -> Path:
    """The git work tree that holds the registry, else the registry's folder."""
    return work_tree(registry_file.parent) or registry_file.parent.resolve()


def outermost(paths: Iterable[str]) -> list[str]:
    """Pick the registry at the root, or else the outermost ones in subfolders."""
    folders = [path.removesuffix(NAME) for path in paths if path == NAME or path.endswith(f"/{NAME}")]
    return [own + NAME for own in folders if not any(own != other and own.startswith(other) for other in folders)]
