"""A digest of all that a twin's verdict rests on, for `run --changed`."""

import contextlib
import functools
import hashlib
from collections.abc import Iterable
from pathlib import Path

from twinhook import __version__, globs
from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.mutations.edits import Patch
from twinhook.mutations.plan import touched
from twinhook.registry.commands import named_files
from twinhook.registry.locate import git_dir
from twinhook.registry.model import Control
from twinhook.tools.folders import CACHES, is_installed
from twinhook.workspace import files
from twinhook.workspace.state import State


def own_files(control: Control, root: Path) -> set[str]:
    """Its patches, the files that its edits touch, and those that its commands name."""
    edits = [edit for mutation in (*control.mutations, *control.neutrals) for edit in mutation.edits]
    patches = (edit.file for edit in edits if isinstance(edit, Patch))
    return {*patches, *touched(edits, files.reader(root)), *named_files(control, root)}


class Fingerprints:
    """Each file is read once, so make one before any control runs and use it only then."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._file = functools.cache(self._read)
        self._inputs = functools.cache(self._expand)

    def of(self, control: Control) -> str:
        own = self._files(own_files(control, self._root))
        return _digest([__version__, repr(control), own, self._inputs(control.inputs)])

    def _expand(self, inputs: tuple[str, ...]) -> str:
        return self._files(_without_caches(globs.expand(self._root, inputs))) if inputs else self._tree(self._root)

    def _tree(self, root: Path) -> str:
        inside = root.relative_to(self._root)
        if git_dir(root):
            with contextlib.suppress(GitError):
                unlike = (str(inside / name) for name in worktree.unlike_index(root))
                entries = worktree.index_entries(root)
                nested = [root / name for name in worktree.submodules(entries)]
                parts = [hashlib.sha256(entries).hexdigest(), self._files(_without_caches(unlike))]
                return _digest([*parts, *(self._tree(folder) for folder in nested if git_dir(folder))])
        tops = [path for path in root.iterdir() if not is_installed(path)]
        return self._files(_without_caches(globs.expand(self._root, (str(inside / top.name) for top in tops))))

    def _files(self, names: Iterable[str]) -> str:
        ledger = State.of(self._root).ledger
        return _digest(f"{name} {self._file(name)}" for name in sorted(names) if self._root / name != ledger)

    def _read(self, name: str) -> str:
        path = self._root / name
        try:
            return repr(files.FileVersion.of_path(path.resolve()))
        except (OSError, RuntimeError) as error:
            return str(error)


def _without_caches(names: Iterable[str]) -> list[str]:
    return [name for name in names if CACHES.isdisjoint(name.split("/"))]


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()
