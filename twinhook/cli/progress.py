"""Progress on standard error: one live line on a terminal, plain lines elsewhere."""

import contextlib
import os
import shutil
import sys
import threading
import time
from typing import Self

import click

from twinhook.engine.progress import Progress
from twinhook.reports import terminal
from twinhook.reports.text import duration, printable
from twinhook.verdict.twin import TwinResult

_SECONDS_BETWEEN_LINES = 15


class Console(Progress):
    """Prints each twin when it is judged: to standard output, unless that is kept for JSON."""

    def __init__(self, to_stderr: bool = False) -> None:
        self._to_stderr = to_stderr
        self._live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")
        self._lock = threading.Lock()
        self._width = 10
        self._total = 0
        self._done = 0
        self._began = self._last_said = time.monotonic()
        self._audit = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._write("")

    def planned(self, controls: list[str]) -> None:
        self._total, self._done = len(controls), 0
        self._width = min(max(map(len, controls), default=0), 30)

    def world(self, control: str, world: str) -> None:
        if self._live:
            count = f"[{self._done + 1}/{self._total}] " if self._total else self._audit
            line = printable(f"{count}{control}: {world}").replace("\n", " ")
            self._write("", live=line[: shutil.get_terminal_size().columns - 1])

    def twin(self, result: TwinResult) -> None:
        self._done += 1
        self._write(terminal.twin(result, self._width), err=self._to_stderr)

    def audited(self, share: float, files_done: int, files: int) -> None:
        now = time.monotonic()
        left = f", about {duration((now - self._began) * (1 - share) / share)} left" if 0 < share < 1 else ""
        self._audit = f"[{files_done}/{files} test files{left}] "
        if not self._live and now - self._last_said > _SECONDS_BETWEEN_LINES:
            self._last_said = now
            self._write(self._audit.strip("[] "))

    def notice(self, text: str) -> None:
        self._write(printable(text), err=True)

    def say(self, text: str) -> None:
        self._write(text, err=self._to_stderr)

    def _write(self, text: str, err: bool = True, live: str = "") -> None:
        # A closed pipe or a lost terminal must not cut a run short: its verdicts are still recorded.
        with self._lock, contextlib.suppress(OSError):
            if self._live:
                sys.stderr.write(f"\r\x1b[K{live}")
                sys.stderr.flush()
            if text:
                click.echo(text, err=err)
