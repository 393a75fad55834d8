"""What one call holds while it runs controls: signals, the guardian, the lock, private copies, logs."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from twinhook.engine.progress import Progress
from twinhook.errors import Interrupted, TreeError
from twinhook.process.environment import user_environment
from twinhook.process.guardian_pipe import GuardianPipe
from twinhook.process.stop import Stop
from twinhook.workspace import copies
from twinhook.workspace.copies import Copy, Snapshot
from twinhook.workspace.lock import Purpose, tree_lock
from twinhook.workspace.logs import Logs
from twinhook.workspace.recovery import recover
from twinhook.workspace.state import State
from twinhook.workspace.tree import Tree


class Session:
    def __init__(self, root: Path, progress: Progress | None = None, sandbox: bool = False) -> None:
        self.root = root
        self.progress = progress or Progress()
        self.sandbox = sandbox
        self.state = State.of(root)
        self.env = user_environment()
        self.stop = Stop()
        self.stop.again = self.stop_teardown = Stop()
        self.guardian = GuardianPipe(root)
        self.attention: list[str] = []
        """What happened to the user's tree that they have to look at."""
        self.held = contextlib.ExitStack()
        """Closed when the session ends."""
        self._locked: int | None = None

    def __enter__(self) -> Self:
        self.state.create()
        self.logs = Logs(self.state)
        self.held.enter_context(self.stop.on_signals())
        self.held.enter_context(self.guardian)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.held.close()
        if error is not None:
            for text in self.attention:  # There will be no result to carry them.
                self.progress.notice(text)
        if self.stop.signal and not isinstance(error, TreeError | Interrupted):
            raise Interrupted(self.stop.signal) from error

    def own_tree(self) -> Tree:
        """The user's tree, locked until the session ends."""
        self.held.enter_context(self.whole_tree("mutating"))
        tree = Tree(self.state)
        tree.attention = self.attention
        return tree

    def copy(self, snapshot: Snapshot | None = None) -> Copy:
        """A private copy, held until the session ends. `refresh` it before use."""
        return self.held.enter_context(copies.lease(self.root, snapshot))

    def refresh(self, copy: Copy, outputs: Sequence[str] = ()) -> None:
        # Another run's live mutation must not be copied for the user's work.
        safe = copy.snapshot or self._locked == threading.get_ident()
        with contextlib.nullcontext() if safe else self.whole_tree("copying"):
            copy.refresh(outputs)
        self.stop.check()

    @contextlib.contextmanager
    def whole_tree(self, purpose: Purpose) -> Iterator[None]:
        """Hold the lock of the user's tree, with no mutation in it."""
        with tree_lock(self.state, purpose):
            for text in recover(self.state):
                self.progress.notice(text)
            self._locked = threading.get_ident()
            try:
                yield
            finally:
                self._locked = None
