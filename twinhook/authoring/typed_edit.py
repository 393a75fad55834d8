"""A defect that the user has typed into the work tree by hand."""

import os
from collections.abc import Sequence
from pathlib import Path

from twinhook.engine.ignored_lines import IgnoredFiles
from twinhook.errors import TreeError, UsageError
from twinhook.git import staged, worktree
from twinhook.git.commits import Commits
from twinhook.mutations.changes import Blob, Changes, FileChange, Stale
from twinhook.mutations.draft import trespass
from twinhook.paths import relative
from twinhook.registry.model import Registry
from twinhook.workspace import files
from twinhook.workspace.saved_versions import SavedVersions
from twinhook.workspace.state import State
from twinhook.workspace.timestamps import Timestamps


def changes(registry: Registry, paths: Sequence[Path]) -> Changes:
    """Each file against the index or, if it is staged as it is, against HEAD."""
    past = Commits(registry.root)
    try:
        return tuple(_change(past, name) for name in dict.fromkeys(_name(registry, path) for path in paths))
    except Stale as stale:
        raise UsageError(f"{stale}. Name the files that you have edited.") from None


def is_staged(root: Path, change: FileChange) -> bool:
    return staged.content(root, change.path) == (change.after and change.after.data)


def take_back(root: Path, change: FileChange) -> Path | None:
    """Put the original in the place of what was typed, and give where that is now saved."""
    path, timestamps = root / change.path, Timestamps()
    saved = None
    try:
        if change.after:
            saved = SavedVersions(State.of(root)).folder / change.path
            files.write(saved, change.after, durable=True)
        timestamps.remember(path)
        if change.before:
            files.write(path, change.before, durable=True)
        else:
            path.unlink()
        timestamps.renew(path)
    except OSError as error:
        raise TreeError(f"{change.path} still holds the defect: {error.strerror}. Take it out by hand.") from None
    return saved


def _name(registry: Registry, path: Path) -> str:
    name = relative(os.path.realpath(path), registry.root)
    if cause := trespass(name):
        raise UsageError(f"{path} {cause}. Name a file in {registry.root}.")
    if name in registry.files:
        raise UsageError(f"{name} is the registry. Name the file that holds the defect.")
    if IgnoredFiles(registry.root).among([name]):  # All of it would be taken for the defect, and be committed.
        raise UsageError(f"git ignores {name}, so it has no original to compare with. Declare a `replace` by hand.")
    return name


def _change(past: Commits, name: str) -> FileChange:
    typed = files.reader(past.root)(name)
    original = _saved_like(typed, staged.content(past.root, name), past.root, name)
    if _same(original, typed) and (head := worktree.head(past.root)):
        original = _saved_like(typed, past.checked_out(head, name), past.root, name)
    if _same(original, typed):
        cause = "is as it was committed" if typed else "does not exist"
        raise UsageError(f"{name} {cause}, so there is no edit to take. Type the defect into it first, and save it.")
    if original is None:
        return FileChange(name, None, typed)
    if typed is None:
        return FileChange(name, Blob(original, staged.mode(past.root, name)), None)
    return FileChange(name, Blob(original, typed.mode), typed)


def _saved_like(typed: Blob | None, original: bytes | None, root: Path, name: str) -> bytes | None:
    """Where git converts line ends, a checkout's may not be the work tree's. That is no part of the defect."""
    if not (typed and original):
        return original
    alike = original.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n" if b"\r\n" in typed.data else b"\n")
    same_to_git = alike == original or worktree.blob_id(root, name, alike) == worktree.blob_id(root, name, original)
    return alike if same_to_git else original


def _same(data: bytes | None, blob: Blob | None) -> bool:
    return data == (blob and blob.data)
