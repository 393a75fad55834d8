"""Keep a test runner started, so that a part of a control need not pay for the runner's start."""

import contextlib
import time
from pathlib import Path

from twinhook.engine.session import Session
from twinhook.process.daemon import Daemon
from twinhook.process.fork_server import ForkServer
from twinhook.process.group import Spawn, spawn
from twinhook.process.relay_server import RelayServer
from twinhook.process.start import Start
from twinhook.workspace import files

Server = ForkServer | RelayServer | Daemon

_CACHE_KEPT = 7 * 24 * 3600
"""Seconds for which a server's unused cache files are kept."""


class WarmServer:
    """The one server of a worker, if it has any."""

    def __init__(self, session: Session, cache: Path) -> None:
        self._session = session
        self._cache = cache
        self._running: Server | None = None

    @property
    def is_daemon(self) -> bool:
        return isinstance(self._running, Daemon)

    def start(self, command: Start, kind: type[Server]) -> None:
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
                    files.delete(entry)
