"""Keep the lines of an ignored file, such as .env, out of what is recorded and reported."""

import contextlib
from collections.abc import Collection
from pathlib import Path

from twinhook import paths
from twinhook.engine import planning
from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.locate import work_tree
from twinhook.mutations.changes import Changes, Read, Stale
from twinhook.mutations.plan import touched
from twinhook.registry.model import Control
from twinhook.workspace import files
from twinhook.workspace.outputs import is_direct

_LARGEST_FILE = 1 << 18


class IgnoredFiles:
    """Knows which of the files that controls mutate are ignored by git."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._known: dict[str, bool] = {}

    def mutated_by(self, control: Control, read: Read) -> frozenset[str]:
        """`read` gives its patches, which may not be written yet."""
        return self.among(touched(control.edits, read))

    def changed_by(self, changes: Changes) -> frozenset[str]:
        return self.among([change.path for change in changes])

    def among(self, names: Collection[str]) -> frozenset[str]:
        if new := [name for name in names if name not in self._known]:
            ignored = self._ask_git(new)
            self._known |= {name: name in ignored for name in new}
        return frozenset(name for name in names if self._known[name])

    def private_lines(self, control: Control, ignored: Collection[str], read: Read) -> set[str]:
        """List the lines of the `ignored` files that a twin mutates, less those that its diffs show."""
        if not ignored:
            return set()
        diffs = (planning.planned(each, read, ignored)[0].diff for each in (*control.mutations, *control.neutrals))
        mutated = {line[1:].strip() for diff in diffs for line in diff.splitlines() if line.startswith(("-", "+"))}
        return {line for name in ignored for line in self._lines(name)} - mutated

    def _ask_git(self, names: list[str]) -> set[str]:
        by_repository: dict[Path, dict[str, str]] = {}
        for name in names:  # A submodule has rules of its own.
            folder = (self._root / name).parent
            # git refuses a path through a link. `touched` also names the place that it leads to.
            if is_direct(folder) and (top := work_tree(folder)):
                by_repository.setdefault(top, {})[paths.relative(self._root / name, top)] = name
        try:
            return {own[path] for top, own in by_repository.items() for path in worktree.ignored_among(top, own)}
        except GitError:  # Without an answer, any of them may be private.
            return set(names)

    def _lines(self, name: str) -> list[str]:
        with contextlib.suppress(Stale):
            blob = files.reader(self._root)(name)
            if blob and len(blob.data) <= _LARGEST_FILE:
                return [line.strip() for line in blob.data.decode("utf-8-sig", "replace").splitlines()]
        return []
