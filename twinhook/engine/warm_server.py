"""Keep a test runner started, so that a part of a control need not pay for the runner's start."""

import contextlib
import time
from pathlib import Path

from twinhook.engine.session import Session
from twinhook.process.fork_server import ForkServer
from twinhook.process.group import Spawn, spawn
from twinhook.process.relay_server import RelayServer
from twinhook.process.start import Start

_CACHE_KEPT = 7 * 24 * 3600
"""Seconds for which a server's unused cache files are kept."""


class WarmServer:
    """The one server of a worker, if it has any."""

    def __init__(self, session: Session, cache: Path) -> None:
        self._session = session
        self._cache = cache
        self._running: ForkServer | RelayServer | None = None

    def start(self, command: Start, kind: type[ForkServer | RelayServer]) -> None:
        """Have this server running, in place of any other. Does not wait for it."""
        if self._running and self._running.server != command:
            self.close()
        if self._running is None:
            with contextlib.suppress(OSError):
                self._cache.mkdir(exist_ok=True)
            self._running = kind(command, self._session.guardian, self._session.stop)

    def wait(self) -> Spawn:
        """Wait until the server has started, and give the way to start a run from it. If it failed, runs start cold."""
        return self._running.spawn if self._running and self._running.ready() else spawn

    def close(self) -> None:
        if self._running is None:
            return
        self._running.close()
        self._running = None
        with contextlib.suppress(OSError):
            for entry in self._cache.iterdir():
                if time.time() - entry.stat().st_mtime > _CACHE_KEPT:
                    entry.unlink()
