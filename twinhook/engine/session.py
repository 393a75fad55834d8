"""Hold what one call needs while it runs controls: signals, the guardian, the lock, private copies, logs."""

import contextlib
import functools
import glob
import json
import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from twinhook import locate
from twinhook.engine.progress import Progress
from twinhook.errors import Interrupted, TreeError
from twinhook.git import worktree
from twinhook.git.command import GitError, is_turned_off
from twinhook.mutations.changes import Blob
from twinhook.output.masking import Masker
from twinhook.process.guardian_pipe import GuardianPipe
from twinhook.process.stop import Stop
from twinhook.tools.user_environment import user_environment
from twinhook.workspace import copies, copy_cache, sharing
from twinhook.workspace.copies import Copy, Snapshot
from twinhook.workspace.env_files import env_files
from twinhook.workspace.lock import Purpose, tree_lock
from twinhook.workspace.logs import Logs
from twinhook.workspace.recovery import recover
from twinhook.workspace.state import State
from twinhook.workspace.tree import Tree

_MOST_NAMED = 5


class Session:
    def __init__(
        self, root: Path, progress: Progress | None = None, sandbox: bool = False, share: Sequence[str] = ()
    ) -> None:
        self.root = root
        self.progress = progress or Progress()
        self.sandbox = sandbox
        self.share = tuple(share)
        """The registry's `share`. It applies from the next `refresh` on."""
        self.overlay: dict[str, Blob | None] = {}
        """Files that every private copy holds in place of the user's, from the next `refresh` on."""
        self.state = State.of(root)
        self.env = user_environment()
        self.stop = Stop()
        self.stop.again = self.stop_teardown = Stop()
        self.guardian = GuardianPipe(root)
        self.attention: list[str] = []
        """What happened to the user's tree that they have to look at."""
        self.held = contextlib.ExitStack()
        """Closed when the session ends."""
        self.masker = Masker()
        self._env_files_read: set[str] = set()
        self._owns_tree = False
        self._locked: int | None = None
        self._leased: list[Copy] = []
        self._named_left_out: set[str] = set()

    def __enter__(self) -> Self:
        self._cache_limit = copy_cache.size_limit()
        self._began = time.monotonic()
        self.state.create()
        self.logs = Logs(self.state)
        self.masker.add_variables(self.env)
        if not locate.git_dir(self.root):  # Without git nothing is ignored, and any such file may be private.
            self._hide_secrets(os.listdir(self.root))
        self.held.enter_context(self.stop.on_signals())
        self.held.enter_context(self.guardian)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.held.close()
        if error is None and not self.stop.signal:
            just_used = [copy.slot for copy in self._leased]
            copy_cache.prune(just_used, self._cache_limit, time.monotonic() - self._began)
        if error is not None:
            for text in self.attention:  # There will be no result to carry them.
                self.progress.notice(text)
        if self.stop.signal and not isinstance(error, TreeError | Interrupted):
            raise Interrupted(self.stop.signal) from error

    @functools.cached_property
    def may_go_unfenced(self) -> bool:
        """The user has agreed to run broken code on this machine with no fence."""
        return is_turned_off(self.root, "twinhook.fence")

    def own_tree(self) -> Tree:
        """Lock the user's tree until the session ends, and give it."""
        self.held.enter_context(self.whole_tree("mutating"))
        self._owns_tree = True
        with contextlib.suppress(GitError):  # `run` does not need git.
            self._hide_secrets(worktree.ignored(self.root) if locate.git_dir(self.root) else ())
        tree = Tree(self.state)
        tree.attention = self.attention
        return tree

    def copy(self, snapshot: Snapshot | None = None) -> Copy:
        """Reserve a private copy until the session ends. `refresh` it before use."""
        copy = self.held.enter_context(copies.lease(self.root, snapshot))
        self._leased.append(copy)
        return copy

    def refresh(self, copy: Copy, outputs: Sequence[str] = ()) -> None:
        """Bring a copy up to date. The work tree is read under its lock, or another run's mutant could be copied."""
        with contextlib.nullcontext() if copy.snapshot else self.whole_tree("copying"):
            copy.refresh(outputs, self.share, sandboxed=self.sandbox)
        self._hide_secrets(copy.ignored)
        for name, blob in self.overlay.items():
            copy.put(name, blob)
        self.stop.check()

    def name_left_out(self) -> None:
        """Tell the user, once, what was too large for the private copies. Call it when a baseline is red."""
        names = sorted({name for copy in self._leased for name in copy.left_out} - self._named_left_out)
        self._named_left_out.update(names)
        if names:
            self.progress.notice(_left_out_notice(names))

    @contextlib.contextmanager
    def whole_tree(self, purpose: Purpose) -> Iterator[None]:
        """Hold the lock of the user's tree, with no mutation in it."""
        if self._owns_tree or self._locked == threading.get_ident():
            yield
            return
        with tree_lock(self.state, purpose):
            for text in recover(self.state):
                self.progress.notice(text)
            self._locked = threading.get_ident()
            try:
                yield
            finally:
                self._locked = None

    def _hide_secrets(self, ignored: Iterable[str]) -> None:
        for name, variables in env_files(self.root, set(ignored) - self._env_files_read):
            self._env_files_read.add(name)
            self.masker.add_variables(variables)


def _left_out_notice(names: list[str]) -> str:
    shown = names[:_MOST_NAMED]
    more = f" and {len(names) - len(shown)} more" if names != shown else ""
    limit = f"{sharing.MOST_BYTES_COPIED >> 20} MiB and {sharing.MOST_FILES_COPIED:,} files"
    globs = json.dumps([glob.escape(name) for name in shown], ensure_ascii=False)
    return (
        f"Left out of the private copy: {', '.join(shown)}{more}. Ignored data is copied up to {limit} in all.\n"
        f"  If the control needs it, add this to {locate.NAME}:  share: {globs}\n"
        "  The copy then links to it, so a mutant can change or delete it. Make a build in `setup` instead."
    )
