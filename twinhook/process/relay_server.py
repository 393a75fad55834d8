"""Keep a process alive to which a tool's probe hands its runs, so that the tool starts only once."""

import contextlib
import socket
import tempfile
from dataclasses import replace
from pathlib import Path

from twinhook.process.fork_server import start_on_channel
from twinhook.process.group import Child, ProcessGroup, Served, spawn
from twinhook.process.guardian_pipe import GuardianPipe
from twinhook.process.start import Start
from twinhook.process.stop import Stop


class RelayServer:
    """The control's command starts as always, wrappers and all. The probe finds the socket in `TWINHOOK_RELAY`.

    In `server.argv`, `{channel}` stands for the descriptor of that listening socket, and `{mark}` for the variable by
    which the processes of a run are known. If the server has ended, the probe cannot connect, and the tool runs itself.
    """

    def __init__(self, server: Start, guardian: GuardianPipe, stop: Stop) -> None:
        self.server = server
        self._held = contextlib.ExitStack()
        self._address = ""
        self._group = ProcessGroup(guardian, stop)
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
            folder = self._held.enter_context(tempfile.TemporaryDirectory(prefix="twinhook-"))
            address = str(Path(folder, "relay"))
            listener.bind(address)
            listener.listen()
            if server.fence:
                server.fence.adopt(address)
            argv = [guardian.mark if word == "{mark}" else word for word in server.argv]
            self._held.enter_context(self._group)
            self._group.start(replace(server, argv=argv), listener.fileno(), start_on_channel)
            self._address = address

    def close(self) -> None:
        self._held.close()

    def ready(self) -> bool:
        """It reads nothing of the project before its first run, so there is nothing to wait for."""
        return bool(self._address)

    def spawn(self, start: Start, output: int) -> Child:
        child = spawn(replace(start, env=start.env | {"TWINHOOK_RELAY": self._address}), output)
        return Served(child, self._group)
