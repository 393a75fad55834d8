"""Search with a user's regex under a time limit, and let an interrupt through.

Python's own `re` has no time limit, and holds every other thread up while it backtracks. The `regex` package has one.
"""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")

_SECONDS = 3.0
_SECONDS_PER_CHARACTER = 0.5e-6
_FIRST_TRY = 0.02
_ESCAPE = r"\\N\{[^}]*\}|\\."
_TOKEN = re.compile(
    rf"{_ESCAPE}|(?P<set>\[\^?+\]?+(?:\\.|[^\]\\])*+\])|(?P<brace>\{{)(?![0-9]*,[0-9]*\}}|[0-9]+\}})", re.DOTALL
)

_interrupt_checks: list[Callable[[], None]] = []
_this_thread = threading.local()


class RegexTooSlow(Exception):
    """A search has passed its time limit."""

    def __init__(self, pattern: str) -> None:
        super().__init__(too_slow(pattern))


def too_slow(pattern: str) -> str:
    """What to tell the user of a regex that was given up."""
    return f"the regex /{pattern[:120]}/ takes too long; rewrite it so that no repeat holds another, as (a+)+ does"


@contextlib.contextmanager
def interruptible_by(check: Callable[[], None]) -> Iterator[None]:
    """Have searches in all threads call `check` now and then. It ends them by raising."""
    _interrupt_checks.append(check)
    try:
        yield
    finally:
        _interrupt_checks.remove(check)


def is_searching() -> bool:
    """Whether this thread is inside a search, where a signal's handler can safely raise."""
    return getattr(_this_thread, "searching", False)


def _with_pythons_meaning(token: re.Match[str]) -> str:
    """Escape what is plain text to `re` and syntax to `regex`: fuzzy matching as in `{e}`, and `[:alpha:]` in a set."""
    if token["brace"]:
        return r"\{"
    if token["set"]:
        return re.sub(r"\\.|(?<!^)(\[)", lambda found: r"\[" if found[1] else found[0], token["set"], flags=re.DOTALL)
    return token[0]


class LimitedRegex:
    """A regex whose `^` and `$` match at every line. Its slow searches share one allowance of time."""

    def __init__(self, pattern: str) -> None:
        import regex  # Late: most runs have no regex, and the import is slow.

        self._pattern = pattern
        spelled = _TOKEN.sub(_with_pythons_meaning, pattern)
        self._compiled = regex.compile(spelled, regex.MULTILINE | regex.VERSION0)
        self._seconds_left = _SECONDS

    def is_in(self, text: str, start: int = 0) -> bool:
        return self._limited(text, lambda limit: self._compiled.search(text, start, timeout=limit)) is not None

    def spans(self, text: str, group: int = 0) -> list[tuple[int, int]]:
        """Where `group` is in each match that it takes part in."""

        def find_all(limit: float) -> list[tuple[int, int]]:
            matches = self._compiled.finditer(text, timeout=limit)
            return [found.span(group) for found in matches if found.start(group) >= 0]

        return self._limited(text, find_all)

    def _limited(self, text: str, search: Callable[[float], T]) -> T:
        """Try with ever longer limits, because only the main thread hears of a signal in the middle of a try."""
        earned = len(text) * _SECONDS_PER_CHARACTER
        self._seconds_left = min(self._seconds_left, _SECONDS) + earned
        limit = _FIRST_TRY + earned / 5
        while self._seconds_left > 0:
            for check in tuple(_interrupt_checks):
                check()
            try:
                _this_thread.searching = True
                return search(limit)
            except TimeoutError:
                self._seconds_left -= limit
                limit = min(limit * 4, self._seconds_left)
            finally:
                _this_thread.searching = False
        raise RegexTooSlow(self._pattern)
