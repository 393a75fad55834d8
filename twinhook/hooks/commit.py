"""The commit that a hook is asked about."""

import contextlib
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import psutil

from twinhook.engine.engine import Engine
from twinhook.errors import Exit, RegistryError, UsageError
from twinhook.git import staged, trees, worktree
from twinhook.git.message import Message
from twinhook.hooks import idle, registry_cache
from twinhook.languages.files import FileKinds
from twinhook.mutations.changes import Blob
from twinhook.registry.model import Fixes, Registry
from twinhook.reports.text import printable
from twinhook.workspace import files
from twinhook.workspace.copies import Snapshot


@dataclass(frozen=True)
class Finding:
    """What a hook tells the user. It blocks the commit unless its exit is `VERIFIED`."""

    text: str
    exit: int = Exit.VERIFIED


class StagedCommit:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.root = root = engine.root
        self.rows = staged.rows(root)
        self.tree = trees.of_index(root)
        self.head = worktree.head(root)
        self.paths = set(staged.paths(root))
        self.snapshot = Snapshot(self.tree, self.head)
        self.loaded: list[registry_cache.StagedRegistry] = []

    def load(self) -> Iterator[Finding]:
        """Read the staged registries. One that was broken before this commit does not block it."""
        loaded = registry_cache.recall(self.engine.state, self.rows)
        try:
            self.loaded = self._parse() if loaded is None else loaded
        except RegistryError as error:
            cause = printable(str(error))
            if error.file not in self.paths and self._was_broken():
                yield Finding(f"warning: no twin was run, because the registry is broken, as on HEAD.\n  {cause}")
            else:
                yield Finding(cause, error.exit)
        self.engine.share = tuple(glob for each in self.loaded for glob in each.registry.share)

    def _parse(self) -> list[registry_cache.StagedRegistry]:
        if not idle.registries(self.rows):
            return registry_cache.save(self.engine.state, [], self.rows)
        with self.engine.worker(self.snapshot) as worker:
            return registry_cache.save(self.engine.state, self._registries_in(worker.root), self.rows)

    def _registries_in(self, folder: Path) -> list[Registry]:
        from twinhook.registry.load import load_file  # Late: most commits find the registries in the cache.

        registries: list[Registry] = []
        for name in idle.registries(self.rows):
            if all(name not in registry.files for registry in registries):
                registries.append(load_file(folder, name))
        return registries

    def _was_broken(self) -> bool:
        if self.head is None:
            return False
        with self.engine.worker(Snapshot(self.head, self.head)) as worker:
            try:
                self._registries_in(worker.root)
            except RegistryError:
                return True
            except UsageError:  # HEAD has no such file.
                return False
        return False

    @property
    def registry(self) -> Registry:
        """The registry whose `fixes` count. A project that has none gets an empty one."""
        return self.loaded[0].registry if self.loaded else Registry(self.root, ())

    @property
    def fixes(self) -> Fixes:
        return self.registry.fixes

    @cached_property
    def kinds(self) -> FileKinds:
        return FileKinds(self.fixes.tests, self.fixes.source)

    @property
    def budget(self) -> float:
        return self.registry.hook_budget

    def start_budget(self) -> None:
        self.engine.stop.deadline = time.monotonic() + self.budget

    def leave_open(self) -> None:
        """Tell the commit-msg stage that this commit stands or falls by its subject."""
        files.write(self.engine.state.folder / idle.LEFT_OPEN, Blob(self.tree.encode()))

    def take_left_open(self) -> bool:
        note = self.engine.state.folder / idle.LEFT_OPEN
        is_this_commit = note.exists() and note.read_text() == self.tree
        note.unlink(missing_ok=True)
        return is_this_commit

    @property
    def may_be_a_fix(self) -> bool:
        """It is not a merge, a revert or a `fixup!`."""
        if any((staged.git_folder(self.root) / name).exists() for name in ("MERGE_HEAD", "REVERT_HEAD")):
            return False
        return not any(re.match(r"--fixup|--squash|(-\w*m|--message=)?(fixup|squash)! ", word) for word in self._call)

    @property
    def given_message(self) -> Message | None:
        """The message, if git's command line holds it. Before the commit-msg stage nothing else does."""
        if {"-e", "--edit"} & set(self._call):
            return None
        for word, following in pairwise([*self._call, ""]):
            if found := re.fullmatch(r"(?:-[aqsnv]*m|--message=?)(.*)", word, re.DOTALL):
                return Message((found[1] or following).strip())
        return None

    @cached_property
    def parent(self) -> str:
        """What it is compared with. An amended commit is judged whole, against the parent of HEAD."""
        if self.head and "--amend" in self._call and len(parents := staged.parents(self.root, self.head)) < 2:
            return parents[0] if parents else trees.empty(self.root)
        return self.head or trees.empty(self.root)

    @cached_property
    def _call(self) -> list[str]:
        """git's command line. It tells its hooks neither of `--amend` nor of `--fixup` in any other way."""
        with contextlib.suppress(psutil.Error):
            return next((up.cmdline() for up in psutil.Process().parents() if up.name() == "git"), [])
        return []
