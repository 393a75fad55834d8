"""The commit that a hook is asked about."""

import contextlib
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import psutil

from twinhook.engine.session import Session
from twinhook.errors import Exit, RegistryError
from twinhook.fixes.files import Kinds
from twinhook.git import staged, trees, worktree
from twinhook.hooks import idle, registry_cache
from twinhook.registry.model import Fixes, Registry
from twinhook.reports.text import printable
from twinhook.review import affected
from twinhook.workspace.copies import Copy, Snapshot


@dataclass(frozen=True)
class Finding:
    """With the exit `VERIFIED`, only a word to the user."""

    text: str
    exit: int = Exit.VERIFIED


class StagedCommit:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.root = root = session.root
        self.rows = staged.rows(root)
        self.tree = trees.of_index(root)
        self.head = worktree.head(root)
        self.paths = set(staged.paths(root))
        self.loaded: list[registry_cache.Loaded] = []
        """The registries as staged."""
        self._refreshed = False

    @cached_property
    def copy(self) -> Copy:
        return self.session.copy(Snapshot(self.tree, self.head))

    def staged_copy(self) -> Copy:
        if not self._refreshed:
            self.session.refresh(self.copy)
            self._refreshed = True
        return self.copy

    def load(self) -> Iterator[Finding]:
        """Read the staged registries. One that was broken before this commit does not block it."""
        if not (names := idle.registries(self.rows)):
            return
        if recalled := registry_cache.recall(self.session.state, self.rows):
            self._use(recalled)
            return
        from twinhook.registry.load import load_file

        registries: list[Registry] = []
        for name in names:
            try:
                if all(name not in registry.files for registry in registries):
                    registries.append(load_file(self.staged_copy().root, name))
            except RegistryError as error:
                old, cause = error.file not in self.paths and self._was_broken(name), printable(str(error))
                warning = Finding(f"warning: no twin was run, because the registry is broken, as on HEAD.\n  {cause}")
                yield warning if old else Finding(cause, error.exit)
                return
        self._use([registry_cache.Loaded(registry, affected.of(registry)) for registry in registries])
        registry_cache.save(self.session.state, self.loaded, self.rows)

    def _use(self, loaded: list[registry_cache.Loaded]) -> None:
        self.loaded = loaded
        self.session.share = tuple(glob for each in loaded for glob in each.registry.share)
        if self.session.share:  # The copy that the registry was read from has no links yet.
            self._refreshed = False

    def _was_broken(self, name: str) -> bool:
        from twinhook.registry.load import load_file

        if self.head is None:
            return False
        self.session.refresh(copy := self.session.copy(Snapshot(self.head, self.head)))
        try:
            load_file(copy.root, name)
        except RegistryError:
            return True
        return False

    @property
    def fixes(self) -> Fixes:
        return self.loaded[0].registry.fixes if self.loaded else Fixes()

    @cached_property
    def kinds(self) -> Kinds:
        return Kinds.of(self.fixes)

    @property
    def budget(self) -> float:
        return self.loaded[0].registry.hook_budget if self.loaded else Registry.hook_budget

    def start_budget(self) -> None:
        self.session.stop.deadline = time.monotonic() + self.budget

    @property
    def may_be_a_fix(self) -> bool:
        """Not a merge, a revert or a `fixup!`."""
        if any((staged.git_folder(self.root) / name).exists() for name in ("MERGE_HEAD", "REVERT_HEAD")):
            return False
        return not any(re.match(r"--fixup|--squash|(-\w*m|--message=)?(fixup|squash)! ", word) for word in self._call)

    @cached_property
    def parent(self) -> str:
        """An amended commit is judged whole."""
        if self.head and "--amend" in self._call and len(parents := staged.parents(self.root, self.head)) < 2:
            return parents[0] if parents else trees.empty(self.root)
        return self.head or trees.empty(self.root)

    @cached_property
    def _call(self) -> list[str]:
        """git tells its hooks neither of `--amend` nor of `--fixup`, but its command line shows them."""
        with contextlib.suppress(psutil.Error):
            return next((up.cmdline() for up in psutil.Process().parents() if up.name() == "git"), [])
        return []
