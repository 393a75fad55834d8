"""Look for expected text in output of any length, in bounded memory."""

import re
from collections.abc import Iterable

from twinhook.verdict.facts import Sought

SPAN = 1 << 16
"""A match is sure to be found if it is no longer than this many characters."""


class Search:
    def __init__(self, sought: Iterable[Sought]) -> None:
        self._missing = dict.fromkeys(sought)
        self._overlap = ""
        self.found: list[Sought] = []

    @property
    def wanting(self) -> bool:
        return bool(self._missing)

    def feed(self, text: str) -> None:
        """Take the next piece of one stream."""
        window = self._overlap + text
        # From 1, so that `^` does not take the cut for the start of a line.
        self.look_in(window, start=1 if len(self._overlap) > SPAN else 0)
        self._overlap = window[-SPAN - 1 :]

    def look_in(self, text: str, start: int = 0) -> None:
        for sought in list(self._missing):
            if re.compile(sought.text, re.MULTILINE).search(text, start) if sought.regex else sought.text in text:
                del self._missing[sought]
                self.found.append(sought)
