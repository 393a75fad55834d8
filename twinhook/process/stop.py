"""End work at the next safe point after a signal or a deadline, so that a restore is never cut in two."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator

from twinhook import regexes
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

    @property
    def is_urgent(self) -> bool:
        """A second signal has come, so nothing gets time to clean up."""
        return bool((self.again or self).signal)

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
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise OutOfTime

    @contextlib.contextmanager
    def on_signals(self) -> Iterator[None]:
        """Turn signals into requests to stop. Only the main thread can; elsewhere the guardian restores."""
        numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
            numbers.append(signal.SIGHUP)
        main = threading.current_thread() is threading.main_thread()
        previous = {number: signal.signal(number, self._on_signal) for number in numbers if main}
        try:
            with regexes.interruptible_by(self._check_signal) if main else contextlib.nullcontext():
                yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
