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


def file_versions(root: Path, ledger: Path) -> dict[str, str]:
    """Give a digest for each of a project's own files, apart from the ledger. git's index spares reading most."""
    versions: dict[str, str] = {}
    unknown, nested = None, dict[str, str]()
    if git_dir(root):
        with contextlib.suppress(GitError):
            entries = worktree.index_entries(root)
            rows = (os.fsdecode(row).partition("\t") for row in entries.split(b"\0") if row)
            versions = {name: version for version, _, name in rows}
            unknown, nested = _without_caches(worktree.unlike_index(root)), worktree.submodules(entries)
    for name in project_files(root) if unknown is None else unknown:
        versions[name] = _version(root / name)
    for folder in (name for name in nested if git_dir(root / name)):
        versions |= {f"{folder}/{name}": version for name, version in file_versions(root / folder, ledger).items()}
    versions.pop(os.path.relpath(ledger, root), None)
    return versions


class Fingerprints:
    """Digests the files of twins. Each file is read once, so make one before any control runs and use it only then."""

    def __init__(self, registry: Registry) -> None:
        self._root = registry.root
        self._kinds = FileKinds(registry.fixes.tests)
        self._project = ProjectFiles(registry.root)
        self._ledger = State.of(registry.root).ledger
        self._version = functools.cache(_version)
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
        if inputs:
            return self._files(_without_caches(globs.expand(self._root, inputs)))
        return _digest(f"{name} {version}" for name, version in sorted(file_versions(self._root, self._ledger).items()))

    def _files(self, names: Iterable[str]) -> str:
        paths = {name: self._root / name for name in sorted(names)}
        return _digest(f"{name} {self._version(path)}" for name, path in paths.items() if path != self._ledger)


def _version(path: Path) -> str:
    try:
        version = files.FileVersion.of_path(path.resolve())
    except (OSError, RuntimeError) as error:
        return type(error).__name__
    return f"{version.sha256} {version.mode}" if version else ""


def _without_caches(names: Iterable[str]) -> list[str]:
    return [name for name in names if CACHES.isdisjoint(name.split("/"))]


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()
