"""End work at the next safe point after a signal or a deadline, so that a restore is never cut in two."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Iterator

from twinhook import regexes
from twinhook.errors import Interrupted
from twinhook.process import system


class OutOfTime(Exception):
    """The session's deadline has passed."""


class Stop:
    """Remembers a signal or a deadline, until the work comes to a point where it can end."""

    def __init__(self, again: "Stop | None" = None) -> None:
        self.signal: int | None = None
        self.again = again
        """Is told of every signal but the first."""
        self._deadline = math.inf

    @property
    def is_urgent(self) -> bool:
        """A second signal has come, so nothing gets time to clean up."""
        return bool((self.again or self).signal)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def request(self, number: int = signal.SIGTERM) -> None:
        if self.signal and self.again:
            self.again.request(number)
        self.signal = self.signal or number

    def _on_signal(self, number: int, _frame: object) -> None:
        self.request(number)
        if regexes.is_searching():  # A search changes nothing, so any point in it is safe.
            self._check_signal()

    def _check_signal(self) -> None:
        if self.signal:
            raise Interrupted(self.signal)

    def check(self) -> None:
        self._check_signal()
        if time.monotonic() > self._deadline:
            raise OutOfTime

    @contextlib.contextmanager
    def time_limit(self, seconds: float) -> Iterator[None]:
        """Make `check` raise `OutOfTime` once this much time has passed."""
        self._deadline = time.monotonic() + seconds
        try:
            yield
        finally:
            self._deadline = math.inf

    @contextlib.contextmanager
    def on_signals(self) -> Iterator[None]:
        """Turn signals into requests to stop. Only the main thread can; elsewhere the guardian restores."""
        heeded = (number for number in system.UNLESS_IGNORED if signal.getsignal(number) != signal.SIG_IGN)
        numbers = [*system.STOP_SIGNALS, *heeded]
        main = threading.current_thread() is threading.main_thread()
        previous = {number: signal.signal(number, self._on_signal) for number in numbers if main}
        try:
            with regexes.interruptible_by(self._check_signal) if main else contextlib.nullcontext():
                yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
