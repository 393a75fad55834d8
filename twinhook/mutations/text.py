"""A file as text that goes back to the same bytes, and the edits that work on plain text."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from twinhook.mutations.changes import Stale, StaleReason
from twinhook.mutations.edits import DeleteLine, Replace

BOM = "\ufeff"
Span = tuple[int, int]


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Only LF ends a line, as in git; `str.splitlines` knows ten others."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def line_end(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n" if line.endswith("\n") else ""


def shared(old: Sequence[object], new: Sequence[object]) -> int:
    """How many characters, or lines, both start with."""
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many both start with, and how many of the rest both end with."""
    head = shared(old, new)
    return head, shared(old[head:][::-1], new[head:][::-1])


def excerpt(text: str) -> str:
    """A user's text, quoted and short enough for one line of a message."""
    return repr(text if len(text) <= 120 else text[:117] + "...")


class Text:
    """Edits look at `plain`, which has no BOM and LF line ends, and are spliced into the text as it was saved."""

    def __init__(self, saved: str) -> None:
        self._bom = BOM if saved.startswith(BOM) else ""
        self._saved = saved.removeprefix(BOM)
        self.plain = self._saved.replace("\r\n", "\n")
        self._crlf = [found.start() - seen for seen, found in enumerate(re.finditer("\r\n", self._saved))]

    def splice(self, replacements: Iterable[tuple[Span, str]]) -> str:
        """The saved text with ascending spans of `plain` replaced."""
        pieces, done = [self._bom], 0
        for (start, end), new in replacements:
            # What old and new share stays as it was saved, so that mixed line ends survive.
            old = self.plain[start:end]
            head, tail = shared_ends(old, new)
            if new[: len(new) - tail].endswith("\r") and tail and new[-tail] == "\n":
                tail -= 1
            pieces.append(self._saved[done : self._saved_offset(start + head)])
            pieces.append(self._with_line_ends(new[head : len(new) - tail], start + head, end - tail))
            done = self._saved_offset(end - tail)
        return "".join(pieces) + self._saved[done:]

    def _saved_offset(self, offset: int) -> int:
        return offset + bisect_left(self._crlf, offset)

    def _with_line_ends(self, new: str, start: int, end: int) -> str:
        """Each new line ends as the line that it replaces did, and any more as the last of them."""
        if not self._crlf or "\n" not in new:
            return new
        breaks = [start + found.start() for found in re.finditer("\n", self.plain[start:end])]
        following = self.plain.find("\n", end)
        last = breaks[-1] if breaks else following if following >= 0 else self.plain.rfind("\n")
        models = iter(breaks)
        return re.sub(r"(?<!\r)\n", lambda _: self._end_at(next(models, last)), new)

    def _end_at(self, offset: int) -> str:
        return "\r\n" if self._saved[self._saved_offset(offset)] == "\r" else "\n"


def replace(edit: Replace, saved: str) -> str:
    sought = edit.old if edit.old is not None else edit.matching or ""
    pattern = re.compile(re.escape(sought) if edit.old is not None else sought, re.MULTILINE)
    text = Text(saved)
    spans = [found.span() for found in pattern.finditer(text.plain)]
    if not spans and re.search(r"[\r\ufeff]|\\r|\\ufeff", pattern.pattern):
        # It names the very characters that `plain` hides, so the line ends or the BOM are the defect.
        require_count(edit.file, sought, saved, [found.span() for found in pattern.finditer(saved)], edit.count)
        return pattern.sub(lambda _: edit.new, saved)
    if edit.old and len(spans) == edit.count == 1 and (overlap := pattern.search(text.plain, spans[0][0] + 1)):
        spans.append(overlap.span())
    require_count(edit.file, sought, text.plain, spans, edit.count)
    return text.splice((span, edit.new) for span in spans)


def delete_line(edit: DeleteLine, saved: str) -> str:
    text = Text(saved)
    pattern = re.compile(edit.matching or "")
    spans = [
        line.span()
        for line in re.finditer(r"[^\n]*\n|[^\n]+", text.plain)
        if (edit.containing in line[0] if edit.containing is not None else pattern.search(line[0].removesuffix("\n")))
    ]
    require_count(edit.file, edit.containing or pattern.pattern, text.plain, spans, edit.count)
    return text.splice((span, "") for span in spans)


def require_count(file: str, sought: str, text: str, spans: Sequence[Span], count: int) -> None:
    if len(spans) == count:
        return
    if not spans:
        hint = " (the file holds NUL bytes; edits read UTF-8, not UTF-16)" if "\0" in text else ""
        raise Stale("no-match", f"{file}: nothing matches {excerpt(sought)}{hint}")
    lines = ", ".join(str(text.count("\n", 0, start) + 1) for start, _ in spans[:5]) + (", ..." if spans[5:] else "")
    found = f"once (line {lines})" if len(spans) == 1 else f"{len(spans)} times (lines {lines})"
    wanted = "once" if count == 1 else f"{count} times"
    reason: StaleReason = "ambiguous" if len(spans) > count else "no-match"
    raise Stale(reason, f"{file}: {excerpt(sought)} matches {found}, and must match {wanted}")
