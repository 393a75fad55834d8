"""Keep a control's output on disk. However much is printed, only its start and its end are kept."""

import re
from collections.abc import Callable
from pathlib import Path

KEPT = 2 << 20
"""Characters kept from each end."""


class Log:
    """Output is held in memory, and goes through `mask` before any of it is written or shown."""

    def __init__(self, path: Path, mask: Callable[[str], str]) -> None:
        self._path = path
        self._mask = mask
        self._head = ""
        self._tail = ""
        self._dropped = 0

    def write(self, text: str) -> None:
        room = KEPT - len(self._head)
        self._head += text[:room]
        tail = self._tail + text[room:]
        self._dropped += max(len(tail) - KEPT, 0)
        self._tail = tail[-KEPT:]

    def last(self) -> tuple[str, ...]:
        """The last few lines that are neither blank nor frames of a stack."""
        end = self._mask(self._head[-16_000:] + self._tail[-16_000:])[-8000:]
        lines = (line for line in end.splitlines() if line.strip() and not re.match(r"\s+at .*:\d+", line))
        return tuple(line[:300] for line in lines)[-8:]

    def save(self) -> str | None:
        """Give the file's path, or None if it could not be written: a lost log must not cost a verdict."""
        # The ellipses let the mask know a secret that the gap cuts in two.
        gap = f"...\n[{self._dropped} characters left out]\n..." if self._dropped else ""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(self._mask(self._head + gap + self._tail), encoding="utf-8", errors="replace")
        except OSError:
            return None
        return str(self._path)


def read(path: str | None) -> str:
    """A saved log, or nothing if it has been pruned since."""
    try:
        return Path(path).read_text(encoding="utf-8", errors="replace") if path else ""
    except OSError:
        return ""
