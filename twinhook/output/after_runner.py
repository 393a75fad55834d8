"""Find the accidents that a script printed after its test runner had finished.

Tracebacks before that point are those of the tests, which the runner has reported already.
"""

import re
from collections.abc import Callable, Mapping

from twinhook.output.accidents import Accidents
from twinhook.verdict.facts import Problem


class AfterRunner:
    """Takes plain text in pieces of whole lines."""

    def __init__(self, last_lines: Mapping[str, str], accidents: Callable[[], Accidents]) -> None:
        """`last_lines` has, for each runner by name, a regex of the lines that end its output."""
        self.finished: set[str] = set()
        self._last_lines = {name: f"(?m)^(?:{pattern})$" for name, pattern in last_lines.items()}
        self._accidents = accidents
        self._since: Accidents | None = None

    def feed(self, text: str) -> None:
        start = 0
        for name, pattern in self._last_lines.items():
            for found in re.finditer(pattern, text):
                start = max(start, found.end())
                self.finished.add(name)
        if start:
            self._since = self._accidents()
        if self._since:
            self._since.feed(text[start:])

    @property
    def seen(self) -> list[Problem]:
        return self._since.seen if self._since else []
