"""What the code used to be, and what has become of it."""

import functools
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from twinhook.git import staged, trees, worktree
from twinhook.git.command import GitError, git, names
from twinhook.git.history import History
from twinhook.git.revision import Commit
from twinhook.mutations.changes import Blob, Read, Stale
from twinhook.mutations.rebase_edit import Moves, Rebaser

_KEPT = 256
_LOOKED_BACK = 200
"""Commits of a file in which `repair` looks for the last version that an edit fitted."""


class Commits(History):
    """Reads past commits and earlier versions of files, for `mine` and `repair`."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        # Stale edits of one file look through the same versions.
        self._row = functools.lru_cache(_KEPT)(functools.partial(self._git, "ls-tree", "-z"))
        self._blob = functools.lru_cache(_KEPT)(functools.partial(self._git, "cat-file", "blob"))

    def commits(self, most: int, since: str | None = None) -> list[Commit]:
        """Newest first, without merges."""
        if worktree.head(self.root) is None:
            return []
        return self._log("--no-merges", f"--max-count={most}", *([f"--since={since}"] if since else []), "HEAD")

    def has_parent(self, commit: str) -> bool:
        """False for a first commit, and at the edge of a shallow clone."""
        return bool(staged.parents(self.root, commit))

    def described(self, revision: str) -> Commit:
        return self._log("-1", self.commit(revision))[0]

    def versions(self, paths: Sequence[str]) -> Iterator[str]:
        """Commits that hold each earlier version of these files, newest first."""
        if head := worktree.head(self.root):
            yield head
            # The very parent of each change, and not the change before: as little as possible has moved since then.
            parents = self._git("log", f"-{_LOOKED_BACK}", "--format=%P", head, "--", *paths)
            yield from dict.fromkeys(parents.decode().split())

    def read(self, commit: str, path: str) -> Blob | None:
        if not (row := self._row(commit, "--", path)):
            return None
        mode, kind, id = row.partition(b"\t")[0].decode().split()
        if kind != "blob":
            raise Stale("missing-file", f"{path} is not a file")
        return Blob(self._blob(id), int(mode, 8))

    def checked_out(self, commit: str, path: str) -> bytes | None:
        """With the line ends and filters that it would have in the work tree."""
        return self._git("cat-file", "--filters", f"{commit}:{path}") if self.read(commit, path) else None

    def rebaser(self, commit: str, now: Read, loosely: bool = False) -> Rebaser:
        """Give what carries changes from a commit over to the work tree, with git's renames and merges."""
        then, moves = functools.partial(self.read, commit), functools.partial(self.moves, commit)
        return Rebaser(then, now, moves, self.merged, loosely)

    def moves(self, commit: str) -> Moves:
        """Files that are not yet added count too, so a plain `mv` is followed."""
        with trees.all_added(self.root, "--intent-to-add") as env:
            fields = iter(names(self._git("diff", "-z", "--name-status", "-M40%", commit, "--", env=env)))
        renamed, changed = {}, []
        for status, path in zip(fields, fields, strict=False):
            if status.startswith("R"):
                renamed[path] = next(fields)
            if status != "D":
                changed.append(renamed.get(path, path))
        return Moves(renamed, tuple(changed))

    def merged(self, base: bytes, one: bytes, other: bytes) -> bytes | None:
        """Git's three-way merge; None at a conflict."""
        with tempfile.TemporaryDirectory(prefix="twinhook-") as folder:
            paths = [Path(folder, name) for name in ("one", "base", "other")]
            for path, data in zip(paths, (one, base, other), strict=True):
                path.write_bytes(data)
            try:
                return self._git("merge-file", "--stdout", "--quiet", *map(str, paths))
            except GitError:
                return None

    def _log(self, *args: str) -> list[Commit]:
        listed = self._git("log", "-z", "--encoding=UTF-8", "--format=%H %cs %s", *args, "--")
        return [Commit(*row.split(" ", 2)) for row in listed.decode(errors="replace").split("\0")[:-1]]

    def _git(self, *args: str, env: dict[str, str] | None = None) -> bytes:
        return git(self.root, *args, env=env, plain=True)
