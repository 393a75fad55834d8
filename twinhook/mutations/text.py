"""Work on a file as text that goes back to the same bytes: its BOM, its line ends, and what is not UTF-8."""

import functools
import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from twinhook.mutations.changes import Stale

BOM = "\ufeff"
MAX_TEXT_BYTES = 64 << 20
"""The largest file whose text is edited or shown. Both hold several copies of it in memory."""

Span = tuple[int, int]


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def editable(path: str, data: bytes) -> str:
    """Decode a file for an edit. Raises `Stale` if it is too large."""
    if len(data) > MAX_TEXT_BYTES:
        raise Stale(
            "no-match",
            f"{path} is larger than {MAX_TEXT_BYTES >> 20} MiB, the limit for an edit of its text; "
            "put the defect in a smaller file, or use `remove` or `move`",
        )
    return decode(data)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Only LF ends a line, as in git; `str.splitlines` knows ten others."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def line_end(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n" if line.endswith("\n") else ""


def excerpt(text: str) -> str:
    """A user's text, quoted and short enough for one line of a message."""
    return repr(text if len(text) <= 120 else text[:117] + "...")


def shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """Count the characters, or lines, that both start with, and those of the rest that both end with."""
    head = _shared_start(old, new)
    return head, _shared_start(old[head:][::-1], new[head:][::-1])


def _shared_start(old: Sequence[object], new: Sequence[object]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def spliced(text: str, replacements: Iterable[tuple[Span, str]]) -> str:
    """Replace ascending spans of `text`."""
    pieces, done = [], 0
    for (start, end), new in replacements:
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


class Text:
    """Lets an edit ignore a file's BOM and CRLF: it searches `plain`, and `splice` changes the text as it was saved."""

    def __init__(self, saved: str) -> None:
        self._saved = saved
        self._bom_size = int(saved.startswith(BOM))
        self.plain = saved.removeprefix(BOM).replace("\r\n", "\n")

    def splice(self, replacements: Iterable[tuple[Span, str]]) -> str:
        """The saved text with ascending spans of `plain` replaced."""
        return spliced(self._saved, (self._as_saved(span, new) for span, new in replacements))

    @functools.cached_property
    def _crlf(self) -> list[int]:
        """Where `plain` has an LF that was saved as CRLF."""
        found = re.finditer("\r\n", self._saved)
        return [crlf.start() - self._bom_size - earlier for earlier, crlf in enumerate(found)]

    def _as_saved(self, span: Span, new: str) -> tuple[Span, str]:
        # What old and new share stays as it was saved, so that mixed line ends survive.
        head, tail = shared_ends(self.plain[span[0] : span[1]], new)
        if tail and new[: len(new) - tail].endswith("\r") and new[len(new) - tail :].startswith("\n"):
            tail -= 1
        start, end = span[0] + head, span[1] - tail
        middle = self._with_line_ends(new[head : len(new) - tail], start, end)
        return (self._saved_offset(start), self._saved_offset(end)), middle

    def _saved_offset(self, offset: int) -> int:
        return self._bom_size + offset + bisect_left(self._crlf, offset)

    def _with_line_ends(self, new: str, start: int, end: int) -> str:
        """Each new line ends as the line that it replaces did, and any more as the last of them."""
        if not self._crlf or "\n" not in new:
            return new
        breaks = [found.start() for found in re.compile("\n").finditer(self.plain, start, end)]
        last = breaks[-1] if breaks else self.plain.find("\n", end)
        if last < 0:
            last = self.plain.rfind("\n")
        models = iter(breaks)
        return re.sub(r"(?<!\r)\n", lambda _: self._end_at(next(models, last)), new)

    def _end_at(self, offset: int) -> str:
        return "\r\n" if self._saved.startswith("\r", self._saved_offset(offset)) else "\n"
