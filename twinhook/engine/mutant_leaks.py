"""Notice a mutant that was staged, committed or stashed while it was in the user's tree."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path

from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.locate import git_dir
from twinhook.mutations.changes import Blob, Changes, FileChange


@dataclass(frozen=True)
class _GitState:
    """What git holds at one moment."""

    head: str | None = None
    entries: bytes = b""
    stashes: list[str] = field(default_factory=list)


class LeakWatch:
    """Notices a mutant that is staged or committed while it is in the user's tree."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._git = git_dir(root)
        self._stamp = self._index_stamp()
        self._held = _GitState()
        self._earlier: list[tuple[str, FileChange]] = []
        if self._git:
            with contextlib.suppress(GitError):  # `run` does not need git.
                self._held = self._look()

    def leaks(self, world: str, changes: Changes) -> list[str]:
        """Say where git now holds this world's mutant. Call it after each world."""
        # git can read a mutant in one world, and write the index in the next.
        earlier, self._earlier = self._earlier, [(world, change) for change in changes]
        suspects = [*self._earlier, *earlier]
        # Staging, committing and stashing all rewrite the index, so git is asked only then.
        if (stamp := self._index_stamp()) == self._stamp:
            return []
        self._stamp = stamp
        with contextlib.suppress(GitError):
            before, self._held = self._held, self._look()
            found = {c.path: text for name, c in reversed(suspects) if (text := self._leak(name, c, before))}
            return list(found.values())
        return []

    def _leak(self, world: str, change: FileChange, before: _GitState) -> str | None:
        root, path, now = self._root, change.path, self._held
        was, staged = (worktree.blob_ids(held.entries).get(path) for held in (before, now))
        mutant, innocent = self._id(path, change.after), {was, self._id(path, change.before)}
        new_stashes = set(now.stashes) - set(before.stashes)
        stashed = {id for stash in new_stashes for id in worktree.versions_stashed(root, path, stash)}
        for how, versions, advice in (
            ("committed", worktree.versions_committed(root, path, before.head), "Stage the restored file and amend."),
            ("stashed", stashed, "Take it out of the file when you apply that stash."),
            ("staged", {staged}, "Stage the restored file before you commit."),
        ):
            if mutant in versions - innocent:
                return f"The mutant of {path} ({world}) was {how}. {advice}"
            if versions - innocent:
                return f"An edited {path} was {how}, and may hold the mutation {world}. {advice}"
        return None

    def _id(self, path: str, blob: Blob | None) -> str | None:
        return worktree.blob_id(self._root, path, blob.data) if blob else None

    def _look(self) -> _GitState:
        return _GitState(worktree.head(self._root), worktree.index_entries(self._root), worktree.stashes(self._root))

    def _index_stamp(self) -> tuple[int, int] | None:
        if self._git and (index := self._git / "index").exists():
            return index.stat().st_ino, index.stat().st_mtime_ns
        return None
