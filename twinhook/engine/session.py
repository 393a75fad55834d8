"""Hold what one call needs while it runs controls: signals, the guardian, the lock, private copies, logs."""

import contextlib
import functools
import os
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from twinhook import locate
from twinhook.engine.progress import Progress
from twinhook.engine.turns import Turns
from twinhook.errors import CONSENT, Interrupted, TreeError
from twinhook.git.command import is_turned_off
from twinhook.output.masking import Masker
from twinhook.process.guardian_pipe import GuardianPipe
from twinhook.process.stop import Stop
from twinhook.tools.user_environment import user_environment
from twinhook.workspace import copies, copy_cache
from twinhook.workspace.copies import Copy, Snapshot
from twinhook.workspace.env_files import env_files
from twinhook.workspace.lock import Purpose, tree_lock
from twinhook.workspace.logs import Logs
from twinhook.workspace.recovery import recover
from twinhook.workspace.state import State


class Session:
    """The resources of one call. Leaving it releases them all."""

    def __init__(self, root: Path, progress: Progress | None = None, sandbox: bool = False) -> None:
        self.root = root
        self.progress = progress or Progress()
        self.sandbox = sandbox
        self.state = State.of(root)
        self.env = user_environment()
        self.stop_teardown = Stop()
        self.stop = Stop(again=self.stop_teardown)
        self.guardian = GuardianPipe(root)
        self.masker = Masker()
        self.turns = Turns(self.progress.notice)
        self.held = contextlib.ExitStack()
        """Closed when the session ends."""
        self._attention: list[str] = []
        self._noticed: set[str] = set()
        self._env_files_read: set[str] = set()
        self._lock_holder: int | None = None
        self._owns_tree = False
        self._copies: list[Copy] = []

    def __enter__(self) -> Self:
        self._cache_limit = copy_cache.size_limit()
        self._began = time.monotonic()
        self.state.create()
        self.logs = Logs(self.state)
        self.masker.add_variables(self.env)
        if not locate.git_dir(self.root):  # Without git nothing is ignored, and any such file may be private.
            self.hide_secrets(os.listdir(self.root))
        self.held.enter_context(self.stop.on_signals())
        self.held.enter_context(self.guardian)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.held.close()
        if error is None and not self.stop.signal:
            just_used = [copy.slot for copy in self._copies]
            copy_cache.prune(just_used, self._cache_limit, time.monotonic() - self._began)
        if error is not None:
            for text in self._attention:  # There will be no result to carry them.
                self.notice_once(text)
        if self.stop.signal and not isinstance(error, TreeError | Interrupted):
            raise Interrupted(self.stop.signal) from error

    @functools.cached_property
    def may_go_unfenced(self) -> bool:
        """The user has agreed to run broken code on this machine with no fence."""
        return is_turned_off(self.root, CONSENT)

    @property
    def attention(self) -> tuple[str, ...]:
        """What happened to the user's tree that they have to look at."""
        return tuple(self._attention)

    def call_attention_to(self, *texts: str) -> None:
        self._attention += [text for text in texts if text not in self._attention]

    def notice_once(self, text: str) -> None:
        if text not in self._noticed:
            self._noticed.add(text)
            self.progress.notice(text)

    def reserve_copy(self, snapshot: Snapshot | None) -> Copy:
        """Reserve a private copy until the session ends. It still has to be refreshed."""
        self._copies.append(self.held.enter_context(copies.lease(self.root, snapshot)))
        return self._copies[-1]

    def own_tree(self) -> None:
        """Lock the user's tree until the session ends, in order to mutate it."""
        self.held.enter_context(self.whole_tree("mutating"))
        self._owns_tree = True

    @contextlib.contextmanager
    def whole_tree(self, purpose: Purpose) -> Iterator[None]:
        """Hold the lock of the user's tree, with no mutation in it."""
        if self._owns_tree or self._lock_holder == threading.get_ident():
            yield
            return
        with tree_lock(self.state, purpose):
            for text in recover(self.state):
                self.progress.notice(text)
            self._lock_holder = threading.get_ident()
            try:
                yield
            finally:
                self._lock_holder = None

    def hide_secrets(self, ignored: Iterable[str]) -> None:
        """Mask the secrets of the `.env` files among these ignored paths."""
        for name, variables in env_files(self.root, set(ignored) - self._env_files_read):
            self._env_files_read.add(name)
            self.masker.add_variables(variables)
