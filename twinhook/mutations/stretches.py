"""Find the stretches in which two versions of a file differ, so that a large file is never split into lines."""

from collections.abc import Iterator
from dataclasses import dataclass

_SMALL_FILE = 1 << 20
_CHUNK = 1 << 16
_ANCHOR_BYTES = 2048


@dataclass(frozen=True)
class Stretch:
    """Whole lines of both versions, and how many lines come before them."""

    old: memoryview
    new: memoryview
    old_line: int = 0
    new_line: int = 0


def shared_bytes(old: bytes, new: bytes, old_at: int = 0, new_at: int = 0) -> int:
    """How many bytes are equal, from an offset in each."""
    same, size = 0, _CHUNK
    while size:
        chunk = old[old_at + same : old_at + same + size]
        if chunk and new.startswith(chunk, new_at + same):
            same += len(chunk)
        else:
            size //= 2
    return same


def stretches(old: bytes, new: bytes, context: int) -> Iterator[Stretch]:
    """Give each with `context` equal lines at both ends, where the file has them. A small file is one stretch."""
    if max(len(old), len(new)) <= _SMALL_FILE:
        yield Stretch(memoryview(old), memoryview(new))
        return
    old_at = new_at = old_line = new_line = 0
    while True:
        same = shared_bytes(old, new, old_at, new_at)
        if (old_at + same, new_at + same) == (len(old), len(new)):
            return
        skipped = _line_start(old, old_at + same, context, old_at) - old_at
        skipped_lines = old.count(b"\n", old_at, old_at + skipped)
        old_end, new_end = _next_agreement(old, new, old_at + same, new_at + same, context)
        yield Stretch(
            memoryview(old)[old_at + skipped : old_end],
            memoryview(new)[new_at + skipped : new_end],
            old_line + skipped_lines,
            new_line + skipped_lines,
        )
        old_line += old.count(b"\n", old_at, old_end)
        new_line += new.count(b"\n", new_at, new_end)
        old_at, new_at = old_end, new_end


def _line_start(data: bytes, at: int, lines_before: int, first: int) -> int:
    """The start of the line that is `lines_before` above the one at `at`, but not before `first`."""
    for _ in range(lines_before + 1):
        at = data.rfind(b"\n", first, at)
        if at < 0:
            return first
    return at + 1


def _line_end(data: bytes, at: int, lines: int) -> int:
    """The offset after `lines` more line ends, or the end of the data."""
    for _ in range(lines):
        at = data.find(b"\n", at) + 1
        if not at:
            return len(data)
    return at


def _next_agreement(old: bytes, new: bytes, old_at: int, new_at: int, context: int) -> tuple[int, int]:
    """After a difference, find a run of lines that both versions have, and give a line start inside it in each."""
    distance = _CHUNK
    while (start := old.find(b"\n", old_at + distance)) >= 0:
        middle = _line_end(old, start, context + 2)
        anchor = old[start : max(_line_end(old, middle, context + 1), start + _ANCHOR_BYTES)]
        expected = new_at + start - old_at
        after = new.find(anchor, expected)
        before = new.rfind(anchor, new_at, expected + len(anchor))
        if middle < len(old) and (places := [place for place in (after, before) if place >= 0]):
            return middle, min(places, key=lambda place: abs(place - expected)) + middle - start
        distance *= 2
    return len(old), len(new)
