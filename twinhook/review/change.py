"""A change that is to be judged, with the registries on both sides of it."""

import contextlib
import math
import posixpath
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from twinhook import globs, locate
from twinhook.commands.affecting import FileSet
from twinhook.engine.engine import Engine
from twinhook.errors import RegistryError, UsageError
from twinhook.git import trees
from twinhook.languages.files import FileKinds
from twinhook.registry.model import Control, Fixes, Registry
from twinhook.reports.text import printable
from twinhook.review.affected import files_of_twins
from twinhook.review.policy import in_force
from twinhook.verdict.finding import Finding
from twinhook.workspace.copies import Snapshot


@dataclass(frozen=True)
class LoadedRegistry:
    registry: Registry
    files_of: dict[str, FileSet]
    """For each twin, the files that affect it."""


class ReviewedChange:
    """The way from `base` to `snapshot`. Call `load` first."""

    in_hook = False
    """A commit is waiting, so controls with `hook: false` do not run."""

    def __init__(
        self, engine: Engine, base: Snapshot | None, snapshot: Snapshot, paths: set[str], named: str | None = None
    ) -> None:
        """`paths` differ between the two. `named` is the registry, if it is not to be searched for."""
        self.engine = engine
        self.root = engine.root
        self.base = base
        self.snapshot = snapshot
        self.paths = paths
        self.is_readable = True
        """False if a registry cannot be loaded. Nothing can then be said of the twins."""
        self.loaded: list[LoadedRegistry] = []
        self.base_registries: list[Registry] = []
        self.time_allowed = math.inf
        """The seconds that each rule may take."""
        self.last_moment = math.inf
        """When all rules must be done, on the clock of `time.monotonic`."""
        self._named = named

    def load(self) -> Iterator[Finding]:
        """Read the registries. One that was broken before this change does not block a commit."""
        try:
            self.loaded = self._load()
        except RegistryError as error:
            self.is_readable = False
            cause = printable(str(error))
            if self.in_hook and error.file not in self.paths and self._was_broken():
                text = f"warning: no twin was run, because the registry is broken, as on HEAD.\n  {cause}"
                yield Finding("registry", text)
            else:
                yield Finding("registry", cause, error.exit)
            return
        self.engine.share = tuple(glob for registry in self.registries for glob in registry.share)
        try:
            self.base_registries = self._load_base() if self._may_change_registries() else self.registries
        except UsageError as error:
            text = f"warning: the base's registry is invalid, so nothing was compared with it: {error}"
            yield Finding("registry", printable(text))

    @property
    def registries(self) -> list[Registry]:
        return [each.registry for each in self.loaded]

    @property
    def base_controls(self) -> list[Control]:
        return [control for registry in self.base_registries for control in registry.controls]

    @property
    def registry(self) -> Registry:
        """The registry that says how the tests are run. A project that has none gets an empty one."""
        return self.loaded[0].registry if self.loaded else Registry(self.root, ())

    @cached_property
    def fixes(self) -> Fixes:
        """The policy that this change is held to."""
        return in_force(self.base_registries[0].fixes if self.base_registries else None, self.registry.fixes)

    @cached_property
    def kinds(self) -> FileKinds:
        return FileKinds(self.fixes.tests, self.fixes.source)

    @property
    def base_name(self) -> str:
        return "HEAD" if self.in_hook else "the base"

    def can_run(self, control: Control) -> bool:
        """Say whether a control can be judged here: in a private copy, and while a commit may be waiting."""
        return not control.in_place and (control.hook or not self.in_hook)

    def start_clock(self) -> None:
        deadline = min(time.monotonic() + self.time_allowed, self.last_moment)
        self.engine.stop.deadline = deadline if deadline < math.inf else None

    @contextlib.contextmanager
    def time_of_its_own(self) -> Iterator[None]:
        """Start the clock anew for work on which a block depends, and go back to the old deadline after it."""
        deadline = self.engine.stop.deadline
        self.start_clock()
        try:
            yield
        finally:
            self.engine.stop.deadline = deadline

    def deferred(self, what: str, command: str) -> str:
        """Word the warning for work that the time did not allow."""
        limit = "hook-budget" if self.in_hook else "time limit"
        return f"warning: deferred, past the {limit} of {self.time_allowed:g} s: {printable(what)}\n  {command}"

    def _load(self) -> list[LoadedRegistry]:
        names = [self._named] if self._named else self._names_in(self.snapshot)
        if not names:
            return []
        with self.engine.worker(self.snapshot) as worker:
            return [LoadedRegistry(each, files_of_twins(each)) for each in registries_in(worker.root, names)]

    def _load_base(self) -> list[Registry]:
        names = self._names_in(self.base) if self.base else []
        if not names:
            return []
        with self.engine.worker(self.base) as worker:
            return registries_in(worker.root, names)

    def _names_in(self, snapshot: Snapshot) -> list[str]:
        paths = trees.entries(self.root, snapshot.tree)
        return [self._named] if self._named and self._named in paths else locate.outermost(paths)

    def _may_change_registries(self) -> bool:
        files = {file for registry in self.registries for file in registry.files}
        includes = [pattern for registry in self.registries for pattern in registry.includes]
        return any(
            path in files or posixpath.basename(path) == locate.NAME or (includes and globs.matches(path, includes))
            for path in self.paths
        )

    def _was_broken(self) -> bool:
        try:
            self._load_base()
        except RegistryError:
            return True
        return False


def registries_in(folder: Path, names: Sequence[str]) -> list[Registry]:
    """Load each registry that no earlier one includes."""
    from twinhook.registry.load import load_file  # Late: most commits find the registries in the hooks' cache.

    registries: list[Registry] = []
    for name in names:
        if all(name not in registry.files for registry in registries):
            registries.append(load_file(folder, name))
    return registries
