"""Look for expected text in output of any length, in bounded memory."""

from collections.abc import Iterable

from twinhook.regexes import LimitedRegex, RegexTooSlow
from twinhook.verdict.facts import Sought

SPAN = 1 << 16
"""A match is sure to be found if it is no longer than this many characters."""


class Search:
    """Takes output piece by piece, and notes which of the sought texts it holds."""

    def __init__(self, sought: Iterable[Sought]) -> None:
        self._missing = {each: LimitedRegex(each.text) if each.regex else None for each in sought}
        self._overlap = ""
        self.found: list[Sought] = []
        self.given_up: list[Sought] = []
        """Regexes that took too long, so that nobody knows whether they match."""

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
        for sought, pattern in list(self._missing.items()):
            try:
                if not (pattern.is_in(text, start) if pattern else sought.text in text):
                    continue
                self.found.append(sought)
            except RegexTooSlow:
                self.given_up.append(sought)
            del self._missing[sought]
