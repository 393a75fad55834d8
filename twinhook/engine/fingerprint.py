"""Digest all that a twin's verdict rests on, for `run --changed`."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from twinhook import __version__, globs
from twinhook.commands.affecting import FileSet, judging
from twinhook.commands.resolve import resolve
from twinhook.engine.reads import version_by_time
from twinhook.evidence import canonical
from twinhook.evidence.declaration import declared
from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.languages.files import FileKinds
from twinhook.locate import git_dir
from twinhook.mutations.plan import touched
from twinhook.paths import relative
from twinhook.registry.model import Control, Registry
from twinhook.tools.folders import CACHES, is_installed
from twinhook.tools.project import ProjectFiles
from twinhook.tools.tool import Runner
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
    versions.pop(relative(ledger, root), None)
    return versions


class Fingerprints:
    """Digests the files of twins. Each file is read once, so ask for a twin before any control runs."""

    def __init__(self, registry: Registry) -> None:
        self._root = registry.root
        self._kinds = FileKinds(registry.fixes.tests)
        self._project = ProjectFiles(registry.root)
        self._ledger = State.of(registry.root).ledger
        self._version = functools.cache(_version)
        self._versions = functools.cache(functools.partial(file_versions, registry.root, self._ledger))
        self._declared_files = functools.cache(self._declared)
        self._inputs = functools.cache(self._expand)
        self._all_files = functools.cache(functools.partial(project_files, registry.root))

    def of(self, control: Control) -> str:
        """Digest the files that affect a twin. With no `inputs` it may read any file, so all of them count."""
        return _digest([*self._declared_files(control), self._inputs(control.inputs)])

    def shows_its_reads(self, control: Control) -> bool:
        """Say whether a run opens all that it rests on. A linter, a compiler or make may go by a cache instead."""
        resolved = resolve(control, self._project)
        tools = (call.tool for call in resolved.calls if call.tool)
        has_no_cache = all(issubclass(tool, Runner) and tool.reads_all_it_runs for tool in tools)
        return has_no_cache and not (control.inputs or control.pre_commit or control.setup or control.outputs)

    def has_read_a_cache(self, read: Collection[str]) -> bool:
        """What git does not track may be an index or a build, by which a tool skips the files that it has seen."""
        return any(not os.path.isabs(name) and name not in self._versions() for name in read)

    def of_reads(self, control: Control, read: Collection[str]) -> str:
        """Digest the same for a control that has `read` these files. It may have looked for any other by its name."""
        names = (*read, *resolve(control, self._project).paths)
        versions = (self._versions().get(name) or version_by_time(self._root, name) for name in sorted(set(names)))
        return _digest([*self._declared_files(control), *map(str, versions), *sorted(self._versions())])

    def _declared(self, control: Control) -> list[str]:
        found = judging(resolve(control, self._project), control.cwd, self._kinds, self._root)
        by_pattern = (
            FileSet(patterns=found.patterns).among(self._all_files()) if found.patterns and control.inputs else ()
        )
        own = {*control.patches, *touched(control.edits, files.reader(self._root)), *found.paths, *by_pattern}
        present = (name for name in own if os.path.isfile(self._root / name))
        return [__version__, canonical.digest(declared(control)), self._files(present)]

    def _expand(self, inputs: tuple[str, ...]) -> str:
        if inputs:
            return self._files(_without_caches(globs.expand(self._root, inputs)))
        return _digest(f"{name} {version}" for name, version in sorted(self._versions().items()))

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
