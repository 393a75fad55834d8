"""The `replace` and `delete-line` edits: find text as often as it must be there, and change it."""

import io
import re
from collections.abc import Callable, Sequence

from twinhook.mutations.changes import Stale, StaleReason
from twinhook.mutations.content import Content, Span, byte_spans, decode, encode, spliced
from twinhook.mutations.edits import DeleteLine, Replace
from twinhook.mutations.text import excerpt
from twinhook.regexes import LimitedRegex

_NAMES_CR_OR_BOM = re.compile(r"[\r\ufeff]|\\r|\\ufeff")


def replace(edit: Replace, saved: bytes) -> bytes:
    sought = edit.old if edit.old is not None else edit.matching or ""
    find = _literal_spans if edit.old is not None else regex_spans
    content, new = Content(saved), encode(edit.new)
    spans = find(sought, content.plain)
    if not spans and _NAMES_CR_OR_BOM.search(sought):
        # It names the very characters that `plain` hides, so the line ends or the BOM are the defect.
        spans = find(sought, saved)
        require_count(edit.file, sought, saved, spans, edit.count)
        return spliced(saved, ((span, new) for span in spans))
    if edit.old and len(spans) == edit.count == 1:
        old = encode(edit.old)
        overlap = content.plain.find(old, spans[0][0] + 1)
        if overlap >= 0:
            spans.append((overlap, overlap + len(old)))
    require_count(edit.file, sought, content.plain, spans, edit.count)
    return content.splice((span, new) for span in spans)


def delete_line(edit: DeleteLine, saved: bytes) -> bytes:
    content, is_chosen = Content(saved), _line_test(edit)
    spans, start = [], 0
    for line in io.BytesIO(content.plain):
        if is_chosen(line):
            spans.append((start, start + len(line)))
        start += len(line)
    require_count(edit.file, edit.containing or edit.matching or "", content.plain, spans, edit.count)
    return content.splice((span, b"") for span in spans)


def regex_spans(pattern: str, data: bytes, group: int = 0) -> list[Span]:
    """Where a regex, or one of its groups, matches the decoded bytes. The spans count bytes."""
    text = decode(data)
    return byte_spans(text, LimitedRegex(pattern).spans(text, group))


def require_count(file: str, sought: str, data: bytes, spans: Sequence[Span], count: int) -> None:
    if len(spans) == count:
        return
    if not spans:
        hint = " (the file holds NUL bytes; edits read UTF-8, not UTF-16)" if b"\0" in data else ""
        raise Stale("no-match", f"{file}: nothing matches {excerpt(sought)}{hint}")
    lines = ", ".join(str(data.count(b"\n", 0, start) + 1) for start, _ in spans[:5]) + (", ..." if spans[5:] else "")
    found = f"once (line {lines})" if len(spans) == 1 else f"{len(spans)} times (lines {lines})"
    wanted = "once" if count == 1 else f"{count} times"
    reason: StaleReason = "ambiguous" if len(spans) > count else "no-match"
    raise Stale(reason, f"{file}: {excerpt(sought)} matches {found}, and must match {wanted}")


def _literal_spans(text: str, data: bytes) -> list[Span]:
    return [found.span() for found in re.finditer(re.escape(encode(text)), data)]


def _line_test(edit: DeleteLine) -> Callable[[bytes], bool]:
    if edit.containing is not None:
        sought = encode(edit.containing)
        return lambda line: sought in line
    pattern = LimitedRegex(edit.matching or "")
    return lambda line: pattern.is_in(decode(line.removesuffix(b"\n")))
