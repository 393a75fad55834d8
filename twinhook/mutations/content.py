"""Change parts of a file's content and keep every other byte: its BOM, its line ends, and what is not UTF-8."""

import functools
import re
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence

BOM = "\ufeff"
BOM_BYTES = BOM.encode()
Span = tuple[int, int]

_CHUNK = 1 << 20


def decode(data: bytes | memoryview) -> str:
    return str(data, "utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def shared(old: Sequence[object], new: Sequence[object]) -> int:
    """How many characters, or lines, both start with."""
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many both start with, and how many of the rest both end with."""
    head = shared(old, new)
    return head, shared(old[head:][::-1], new[head:][::-1])


def byte_spans(text: str, spans: Iterable[Span]) -> list[Span]:
    """Turn spans of characters into spans of the encoded text, without encoding it all at once."""
    spans = list(spans)
    offsets, done, size = {}, 0, 0
    for offset in sorted({offset for span in spans for offset in span}):
        for start in range(done, offset, _CHUNK):
            size += len(encode(text[start : min(start + _CHUNK, offset)]))
        offsets[offset], done = size, offset
    return [(offsets[start], offsets[end]) for start, end in spans]


def spliced(data: bytes, replacements: Iterable[tuple[Span, bytes]]) -> bytes:
    """`data` with ascending spans replaced. The result is the only copy that is made."""
    view, done = memoryview(data), 0
    pieces: list[bytes | memoryview] = []
    for (start, end), new in replacements:
        pieces += [view[done:start], new]
        done = end
    return b"".join([*pieces, view[done:]])


class Content:
    """Edits search `plain`, which has no BOM and LF line ends. `splice` changes the bytes as they were saved."""

    def __init__(self, saved: bytes) -> None:
        self.saved = saved
        self.plain = saved.replace(b"\r\n", b"\n").removeprefix(BOM_BYTES)
        self._bom_size = len(BOM_BYTES) if saved.startswith(BOM_BYTES) else 0

    def splice(self, replacements: Iterable[tuple[Span, bytes]]) -> bytes:
        """The saved bytes with ascending spans of `plain` replaced."""
        return spliced(self.saved, (self._as_saved(span, new) for span, new in replacements))

    @functools.cached_property
    def _crlf(self) -> Sequence[int]:
        """Where `plain` has an LF that was saved as CRLF."""
        found = re.finditer(b"\r\n", self.saved)
        return array("I", (crlf.start() - self._bom_size - earlier for earlier, crlf in enumerate(found)))

    def _as_saved(self, span: Span, new: bytes) -> tuple[Span, bytes]:
        # What old and new share stays as it was saved, so that mixed line ends survive.
        head, tail = shared_ends(memoryview(self.plain)[span[0] : span[1]], new)
        if tail and new[: len(new) - tail].endswith(b"\r") and new[len(new) - tail :].startswith(b"\n"):
            tail -= 1
        start, end = span[0] + head, span[1] - tail
        middle = self._with_line_ends(new[head : len(new) - tail], start, end)
        return (self._saved_offset(start), self._saved_offset(end)), middle

    def _saved_offset(self, offset: int) -> int:
        return self._bom_size + offset + bisect_left(self._crlf, offset)

    def _with_line_ends(self, new: bytes, start: int, end: int) -> bytes:
        """Each new line ends as the line that it replaces did, and any more as the last of them."""
        if not self._crlf or b"\n" not in new:
            return new
        breaks = [found.start() for found in re.compile(b"\n").finditer(self.plain, start, end)]
        following = self.plain.find(b"\n", end)
        if breaks:
            last = breaks[-1]
        elif following >= 0:
            last = following
        else:
            last = self.plain.rfind(b"\n")
        models = iter(breaks)
        return re.sub(rb"(?<!\r)\n", lambda _: self._end_at(next(models, last)), new)

    def _end_at(self, offset: int) -> bytes:
        return b"\r\n" if self.saved.startswith(b"\r", self._saved_offset(offset)) else b"\n"
