"""Keep a tool's own daemon alive from one run to the next, but no longer than the call."""

import contextlib

from twinhook.process.group import Child, ProcessGroup, spawn
from twinhook.process.guardian_pipe import GuardianPipe
from twinhook.process.start import Start
from twinhook.process.stop import Stop

_LONGEST_START = 120.0


class Daemon:
    """Runs a command that leaves a daemon behind. Runs start as always, and the tool finds its daemon by itself."""

    def __init__(self, server: Start, guardian: GuardianPipe, stop: Stop) -> None:
        self.server = server
        with contextlib.ExitStack() as held:
            held.enter_context(ProcessGroup(guardian, stop)).run(server, _LONGEST_START, lambda output: None)
            self._held = held.pop_all()

    def close(self) -> None:
        self._held.close()

    def ready(self) -> bool:
        return True

    def spawn(self, start: Start, output: int) -> Child:
        return spawn(start, output)
