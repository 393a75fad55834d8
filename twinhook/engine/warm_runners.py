"""Keep one server of a test runner for each worker, so that a part need not pay for the runner's start."""

import contextlib
import time
from dataclasses import replace
from typing import Self

from twinhook.engine.session import Session
from twinhook.engine.worker import Worker
from twinhook.languages.shell.calls import plain_words
from twinhook.process.fork_server import ForkServer
from twinhook.process.group import Spawn, spawn
from twinhook.process.relay_server import RelayServer
from twinhook.process.start import Start
from twinhook.registry.model import Control
from twinhook.tools.launch import ServerSettings
from twinhook.tools.tool import Runner

_CACHE_KEPT = 7 * 24 * 3600
"""Seconds for which a server's unused cache files are kept."""


class WarmRunners:
    """A server reads the runner's settings as it starts, so its worker must hold no mutation then."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._warm: dict[Worker, ForkServer | RelayServer] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker, warm in self._warm.items():
            warm.close()
            with contextlib.suppress(OSError):
                for entry in worker.warm_cache.iterdir():
                    if time.time() - entry.stat().st_mtime > _CACHE_KEPT:
                        entry.unlink()

    def begin(self, worker: Worker, control: Control, runner: type[Runner]) -> ForkServer | RelayServer | None:
        """Have the control's server running on a worker, without waiting for it."""
        server = self._server(worker, control, runner)
        if server is None:
            return None
        if worker in self._warm and self._warm[worker].server != server:
            self._warm.pop(worker).close()
        if worker not in self._warm:
            with contextlib.suppress(OSError):
                worker.warm_cache.mkdir(exist_ok=True)
            kind = RelayServer if runner.relay_server else ForkServer
            self._warm[worker] = kind(server, self._session.guardian, self._session.stop)
        return self._warm[worker]

    def spawner(self, worker: Worker, control: Control, runner: type[Runner]) -> Spawn:
        """Give the way to start a part: from the server if there is one, and else as any command."""
        warm = self.begin(worker, control, runner)
        return warm.spawn if warm and warm.ready() else spawn

    def settle(self, worker: Worker) -> None:
        """Wait for a server that is still starting. Call it before a mutation is applied."""
        if worker in self._warm:
            self._warm[worker].ready()

    def _server(self, worker: Worker, control: Control, runner: type[Runner]) -> Start | None:
        # What `setup` builds or starts may be what the runner loads as it starts.
        if control.setup or worker.is_confined(control):
            return None
        if runner.relay_server:  # A warm run needs another amount of memory than the cold one that `memory` is set for.
            return None if control.memory else worker.start(control, runner.relay_server, scratch=worker.root)
        words = plain_words(control.run or ())
        if not words:
            return None
        cold = worker.start(control, words, scratch=worker.root)
        settings = ServerSettings(worker.root, self._session.root, worker.warm_cache)
        argv = runner.fork_server(words, cold.cwd, cold.env, settings)
        return replace(cold, argv=argv) if argv else None
