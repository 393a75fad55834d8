"""Tell whether a mutant stayed in the user's tree for the whole of its world."""

import contextlib
from pathlib import Path
from typing import Literal, Self

from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.mutations.changes import Changes, FileChange
from twinhook.workspace import files
from twinhook.workspace.native import disk

Disturbance = Literal["gone", "replaced", "touched"]
"""gone: the file is not the mutant now. replaced: it is, but was written anew. touched: only its times moved."""

_MOST_HELD_OPEN = 64


class Presence:
    """Enter it right after the changes are applied, and ask for `disturbances` right before they are undone."""

    def __init__(self, root: Path, changes: Changes) -> None:
        self._root = root
        self._changes = changes
        self._open_files = contextlib.ExitStack()
        self._stamps = {change.path: files.stamp(root / change.path) for change in changes}
        self._index_entries = {change.path: self._index_entry(change) for change in changes if change.after is None}

    def __enter__(self) -> Self:
        for change in self._changes[:_MOST_HELD_OPEN]:
            with contextlib.suppress(OSError):
                self._open_files.enter_context(disk.pinned(self._root / change.path))
        return self

    def __exit__(self, *_: object) -> None:
        self._open_files.close()

    def disturbances(self) -> dict[FileChange, Disturbance]:
        return {change: found for change in self._changes if (found := self._disturbance(change))}

    def _disturbance(self, change: FileChange) -> Disturbance | None:
        path = self._root / change.path
        if change.after is None and self._became_folder(change):
            return None
        if not files.holds(path, files.digest(change.after)):
            return "gone"
        before, now = self._stamps[change.path], files.stamp(path)
        if before is None or now is None:
            # A removed file has no inode to compare, but git notes the new one whenever it checks the file out.
            same = self._index_entries.get(change.path) == self._index_entry(change)
            return None if same else "replaced"
        if now.inode != before.inode:
            return "replaced"
        return None if now == before else "touched"

    def _became_folder(self, removed: FileChange) -> bool:
        return any(other.after and other.path.startswith(f"{removed.path}/") for other in self._changes)

    def _index_entry(self, change: FileChange) -> bytes:
        try:
            return worktree.index_entry_with_times(self._root, change.path)
        except GitError:  # `run` works without git.
            return b""
