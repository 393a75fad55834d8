"""Notice a mutant that was staged or committed while it was in the user's tree."""

import contextlib
from pathlib import Path

from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.mutations.changes import Changes
from twinhook.workspace.state import git_dir


class StagingWatch:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._git = git_dir(root)
        self._stamp = self._index_stamp()
        self._head: str | None = None
        self._entries = b""
        if self._git:
            with contextlib.suppress(GitError):  # `run` does not need git.
                self._head, self._entries = worktree.head(root), worktree.index_entries(root)

    def leaks(self, world: str, changes: Changes) -> list[str]:
        """Call after each world. Staging and committing both rewrite the index, so git is asked only then."""
        if (stamp := self._index_stamp()) == self._stamp:
            return []
        self._stamp = stamp
        with contextlib.suppress(GitError):
            return self._compare(world, changes)
        return []

    def _compare(self, world: str, changes: Changes) -> list[str]:
        root, since, was = self._root, self._head, worktree.blob_ids(self._entries)
        self._head, self._entries = worktree.head(root), worktree.index_entries(root)
        staged, said = worktree.blob_ids(self._entries), []
        for change in changes:
            path = change.path
            mutant = worktree.blob_id(root, path, change.after.data) if change.after else None
            if mutant in worktree.versions_committed(root, path, since):
                said.append(
                    f"The mutant of {path} ({world}) was committed. Stage the restored file and amend the commit."
                )
            elif staged.get(path) == mutant != was.get(path):
                said.append(f"The mutant of {path} ({world}) was staged. Stage the restored file before you commit.")
        return said

    def _index_stamp(self) -> tuple[int, int] | None:
        if self._git and (index := self._git / "index").exists():
            return index.stat().st_ino, index.stat().st_mtime_ns
        return None
