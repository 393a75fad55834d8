"""A project's files, as tools read them to learn what a command will do. Nothing is run."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinhook import globs
from twinhook.languages.shell.calls import Command
from twinhook.mutations.draft import trespass

LARGEST = 4 << 20
"""A larger file is no script and no tool's settings, and reads as empty."""


class ProjectFiles:
    """Reads a project's files by root-relative path. One that is missing, unreadable or outside reads as empty."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.consulted: set[str] = set()
        """Every path that was asked for. What was learned holds until one of them changes, comes or goes."""
        self.consulted_globs: set[str] = set()
        self._texts: dict[str, str] = {}

    def is_file(self, path: str) -> bool:
        self.consulted.add(path)
        return not trespass(path) and os.path.isfile(self.root / path)

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = self._read(path) if self.is_file(path) else ""
        return self._texts[path]

    def glob(self, patterns: Sequence[str]) -> list[str]:
        inside = [pattern for pattern in patterns if not trespass(pattern)]
        self.consulted_globs.update(inside)
        return globs.expand(self.root, inside)

    def nearest(self, folder: str, *names: str) -> str | None:
        """Find a file with one of these names in a folder, or else in the closest folder above it."""
        paths = (join(home, name) for home in upwards(folder) for name in names)
        return next(filter(self.is_file, paths), None)

    def _read(self, path: str) -> str:
        try:
            file = self.root / path
            return file.read_text(encoding="utf-8-sig", errors="replace") if file.stat().st_size <= LARGEST else ""
        except OSError:
            return ""


@dataclass(frozen=True)
class Script:
    """Code that one shell runs: a command, a script file, a line of a make recipe or a package script."""

    command: Command
    folder: str
    """Where it starts."""
    file: str
    line: int = 1
    """Where it is written."""
    is_file: bool = False
    """It is all of `file`."""
    written: str | None = None
    """Its text in that file, where that is not the command."""
    pipefail: bool = False
    errexit: bool = False
    exit_ignored: bool = False
    """Whoever starts it does not look at its exit code."""
    conditional: bool = False
    """It may run several times, or not at all."""


@dataclass(frozen=True)
class Task:
    """Something that a tool can be asked to run by name: a make target, a package script, a hook."""

    kind: str
    name: str
    folder: str = "."


@dataclass(frozen=True)
class Started:
    """What one call of a task runner starts."""

    scripts: tuple[Script, ...] = ()
    files: tuple[str, ...] = ()
    """The files that decide it, whether they exist or not."""
    tasks: tuple[Task, ...] = ()
    keeps_exit: bool = False
    """The call exits with the very code of its script."""


@dataclass(frozen=True)
class UsualCommand:
    """How a project seems to run a tool."""

    run: Command
    env: tuple[tuple[str, str], ...] = ()
    declared: bool = False
    """The project itself points to it, by a script or an environment of its own. Such a command is tried first."""
    folder: str | None = None
    """Where it starts, if not in the folder that it was asked for."""


def join(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def upwards(folder: str) -> Iterator[str]:
    """List a folder and those above it, up to the root."""
    yield folder
    yield from map(Path.as_posix, Path(folder).parents)
