"""Digest all that a twin's verdict rests on, for `run --changed`."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from twinhook import __version__, globs
from twinhook.commands.affecting import FileSet, judging
from twinhook.commands.resolve import resolve
from twinhook.evidence import canonical
from twinhook.evidence.declaration import declared
from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.languages.files import FileKinds
from twinhook.locate import git_dir
from twinhook.mutations.plan import touched
from twinhook.registry.model import Control, Registry
from twinhook.tools.folders import CACHES, is_installed
from twinhook.tools.project import ProjectFiles
from twinhook.workspace import files
from twinhook.workspace.state import State


def project_files(root: Path) -> list[str]:
    """List the project's own files: with git, all that are not ignored; without it, all but packages and caches."""
    if git_dir(root):
        with contextlib.suppress(GitError):
            return worktree.not_ignored(root)
    tops = (globs.escape(path.name) for path in root.iterdir() if not is_installed(path))
    return _without_caches(globs.expand(root, tops))


class Fingerprints:
    """Each file is read once, so make one before any control runs and use it only then."""

    def __init__(self, registry: Registry) -> None:
        self._root = registry.root
        self._kinds = FileKinds(registry.fixes.tests)
        self._project = ProjectFiles(registry.root)
        self._ledger = State.of(registry.root).ledger
        self._file = functools.cache(self._read)
        self._inputs = functools.cache(self._expand)
        self._all_files = functools.cache(functools.partial(project_files, registry.root))

    def of(self, control: Control) -> str:
        """Digest the files that affect a twin. With no `inputs` it may read any file, so all of them count."""
        found = judging(resolve(control, self._project), control.cwd, self._kinds, self._root)
        by_pattern = (
            FileSet(patterns=found.patterns).among(self._all_files()) if found.patterns and control.inputs else ()
        )
        own = {*control.patches, *touched(control.edits, files.reader(self._root)), *found.paths, *by_pattern}
        present = (name for name in own if os.path.isfile(self._root / name))
        return _digest(
            [__version__, canonical.digest(declared(control)), self._files(present), self._inputs(control.inputs)]
        )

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
        return self._files(str(inside / name) for name in project_files(root))

    def _files(self, names: Iterable[str]) -> str:
        return _digest(f"{name} {self._file(name)}" for name in sorted(names) if self._root / name != self._ledger)

    def _read(self, name: str) -> str:
        path = self._root / name
        try:
            version = files.FileVersion.of_path(path.resolve())
        except (OSError, RuntimeError) as error:
            return str(error)
        return f"{version.sha256} {version.mode}" if version else ""


def _without_caches(names: Iterable[str]) -> list[str]:
    return [name for name in names if CACHES.isdisjoint(name.split("/"))]


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()
