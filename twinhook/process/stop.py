"""Signals only set a flag. Work ends at the next safe point, so a restore is never cut in two."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator

from twinhook.errors import Interrupted


class OutOfTime(Exception):
    """The session's deadline has passed."""


class Stop:
    def __init__(self) -> None:
        self.signal: int | None = None
        self.deadline: float | None = None
        """On the clock of `time.monotonic`."""
        self.again: Stop | None = None
        """Is told of every signal but the first."""

    def request(self, number: int = signal.SIGTERM, _frame: object = None) -> None:
        if self.signal and self.again:
            self.again.request(number)
        self.signal = self.signal or number

    def check(self) -> None:
        if self.signal:
            raise Interrupted(self.signal)
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise OutOfTime

    @contextlib.contextmanager
    def on_signals(self) -> Iterator[None]:
        """Python allows handlers in the main thread only; elsewhere the guardian is the safety net."""
        numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
            numbers.append(signal.SIGHUP)
        main = threading.current_thread() is threading.main_thread()
        previous = {number: signal.signal(number, self.request) for number in numbers if main}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
