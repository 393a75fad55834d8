"""Start processes inside a fence, and answer the calls that it stops."""

import contextlib
import errno
import os
import struct
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from twinhook.errors import NoFence
from twinhook.process.fence import landlock, seccomp, writes
from twinhook.process.fence.caller import Caller, HiddenMemory
from twinhook.process.fence.connections import Connections
from twinhook.process.fence.rules import Attempts, FenceRules, Fetching

T = TypeVar("T")


class Fence:
    """One thread of twinhook lives inside the fence and starts the processes, which inherit it. Another one answers."""

    def __init__(self, rules: FenceRules | None, traces: bool = False) -> None:
        """With `traces`, it notes every file that is opened, which is slow. With no `rules`, it refuses nothing."""
        self.rules = rules
        self.traces = traces
        self.has_landlock = False
        self._connections = Connections(rules) if rules else None
        self._attempts = Attempts()
        self._fetching: Fetching = "refuse"
        self._fault: Exception | None = None
        self._is_closing = False
        self._inside = ThreadPoolExecutor(1)
        try:
            self._listener = self.call(lambda: seccomp.Listener(traces))
        except OSError as error:
            self._inside.shutdown()
            raise NoFence(f"the kernel gives no seccomp listener ({error.strerror})") from error
        self._supervisor = threading.Thread(target=self._answer_calls, daemon=True)
        self._supervisor.start()
        if rules:
            self.has_landlock = self.call(lambda: landlock.restrict(rules))

    def close(self) -> None:
        self._is_closing = True
        self._inside.submit(os.mkdir, os.sep)  # Any call that the filter stops wakes the supervisor.
        self._supervisor.join()
        self._inside.shutdown()

    def call(self, work: Callable[[], T]) -> T:
        """Call a function inside the fence."""
        return self._inside.submit(work).result()

    def adopt(self, socket_file: str) -> None:
        """Let the code inside connect to a socket that twinhook has made for it."""
        if self._connections:
            self._connections.adopt(socket_file)

    @contextlib.contextmanager
    def watching(self, fetching: Fetching = "refuse") -> Iterator[Attempts]:
        """Collect what the processes inside try during one run."""
        self._attempts, self._fetching = Attempts(), fetching
        try:
            yield self._attempts
        finally:
            self._attempts, self._fetching = Attempts(), "refuse"
        if self._fault:
            raise self._fault

    def _answer_calls(self) -> None:
        with contextlib.closing(self._listener):
            while not self._is_closing:
                if call := self._listener.receive():
                    self._listener.answer(call, self._error_for(call))

    def _error_for(self, call: seccomp.StoppedCall) -> int:
        """Give the `errno` with which a call must fail, or 0. A call that cannot be understood does not go on."""
        caller = Caller(call.thread)
        try:
            if call.syscall.paths:
                return writes.decide(call, caller, self.rules, self._attempts)
            if self._connections:
                return self._connections.decide(call, caller, self._attempts, self._fetching)
            return 0
        except HiddenMemory:
            return self._error_for_hidden(call)
        except OSError as error:  # Mostly a folder on the way is missing, and the kernel would say the same.
            return (error.errno or errno.EINVAL) if self.rules else 0
        except struct.error:  # An argument points past the end of its memory.
            return errno.EFAULT
        except Exception as error:  # Without an answer the process would hang. The run ends with this error instead.
            self._fault = error
            return errno.EACCES

    def _error_for_hidden(self, call: seccomp.StoppedCall) -> int:
        """Answer a process that hides its memory. It may serve, and write as far as Landlock lets it."""
        is_safe = self.has_landlock if call.syscall.paths else call.syscall.name not in ("connect", "sendto")
        return 0 if is_safe or not self.rules else errno.EACCES
