"""Talk to a process that has done a runner's slow start once, and forks for each run."""

import contextlib
import json
import select
import socket
import struct
import subprocess
from dataclasses import replace

from twinhook.process.group import Child, ProcessGroup, spawn
from twinhook.process.guardian_pipe import GuardianPipe
from twinhook.process.start import Start
from twinhook.process.stop import Stop

_NUMBER = struct.Struct("i")
_LONGEST_START = 30.0
_LOST = -9


class ForkServer:
    """`server.argv` gets the descriptor of its socket in place of `{channel}`."""

    def __init__(self, server: Start, guardian: GuardianPipe, stop: Stop) -> None:
        self.server = server
        self._stop = stop
        self._held = contextlib.ExitStack()
        self._usable: bool | None = None
        self._fork: _Fork | None = None
        group = self._held.enter_context(ProcessGroup(guardian, stop))
        ours, theirs = socket.socketpair()
        self._channel = self._held.enter_context(ours)
        with theirs, contextlib.suppress(OSError):  # It then never says that it is ready.
            group.start(server, theirs.fileno(), start_on_channel)

    def close(self) -> None:
        self._held.close()

    def ready(self) -> bool:
        """Waits for it. False if it has refused or died."""
        if self._usable is None:
            self._usable = self._await() == 0
        elif self._usable and self._fork and self._fork.poll() is None:  # Killed, and its status is yet to come.
            self._usable, self._fork = self._await() is not None, None
        return self._usable

    def spawn(self, start: Start, output: int) -> Child:
        """A `Spawn` for the command that the server stands for."""
        if self.ready():
            request = json.dumps(start.env).encode()
            with contextlib.suppress(OSError):
                socket.send_fds(self._channel, [_NUMBER.pack(len(request))], [output])
                self._channel.sendall(request)
                if pid := self._await():
                    self._fork = _Fork(pid, self._channel)
                    return self._fork
            self._usable = False
        return spawn(start, output)

    def _await(self) -> int | None:
        for _ in range(int(_LONGEST_START * 10)):
            self._stop.check()
            if _is_readable(self._channel, 100):
                return _number(self._channel)
        return None


class _Fork:
    """One run that the server has forked. Its exit status comes over a socket."""

    def __init__(self, pid: int, channel: socket.socket) -> None:
        self.pid = pid
        self._channel = channel
        self._status: int | None = None

    def poll(self) -> int | None:
        if self._status is None and _is_readable(self._channel, 0):
            status = _number(self._channel)
            self._status = _LOST if status is None else status
        return self._status


def start_on_channel(server: Start, channel: int) -> Child:
    """Start a server with no input or output, but for one socket."""
    argv = [str(channel) if word == "{channel}" else word for word in server.argv]
    return replace(server, argv=argv).process(subprocess.DEVNULL, [channel])


def _is_readable(channel: socket.socket, milliseconds: int) -> bool:
    poller = select.poll()
    poller.register(channel, select.POLLIN)
    return bool(poller.poll(milliseconds))


def _number(channel: socket.socket) -> int | None:
    with contextlib.suppress(OSError, struct.error):
        return int(_NUMBER.unpack(channel.recv(_NUMBER.size, socket.MSG_WAITALL))[0])
    return None
