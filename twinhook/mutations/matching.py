"""The `replace` and `delete-line` edits: find text as often as it must be there, and change it."""

import re
from collections.abc import Callable, Sequence

from twinhook.mutations.changes import Stale, StaleReason
from twinhook.mutations.edits import DeleteLine, Replace
from twinhook.mutations.text import Span, Text, editable, encode, excerpt, spliced, split_lines
from twinhook.regexes import LimitedRegex

_NAMES_CR_OR_BOM = re.compile(r"[\r\ufeff]|\\r|\\ufeff")


def replace(edit: Replace, data: bytes) -> bytes:
    sought = edit.old if edit.old is not None else edit.matching or ""
    find = _literal_spans if edit.old is not None else regex_spans
    saved = editable(edit.file, data)
    text = Text(saved)
    spans = find(sought, text.plain)
    if not spans and _NAMES_CR_OR_BOM.search(sought):
        # It names the very characters that `plain` hides, so the line ends or the BOM are the defect.
        spans = find(sought, saved)
        require_count(edit.file, sought, saved, spans, edit.count)
        return encode(spliced(saved, ((span, edit.new) for span in spans)))
    if edit.old and len(spans) == edit.count == 1:
        overlap = text.plain.find(edit.old, spans[0][0] + 1)
        if overlap >= 0:
            spans.append((overlap, overlap + len(edit.old)))
    require_count(edit.file, sought, text.plain, spans, edit.count)
    return encode(text.splice((span, edit.new) for span in spans))


def delete_line(edit: DeleteLine, data: bytes) -> bytes:
    text, is_chosen = Text(editable(edit.file, data)), _line_test(edit)
    spans, start = [], 0
    for line in split_lines(text.plain):
        if is_chosen(line):
            spans.append((start, start + len(line)))
        start += len(line)
    require_count(edit.file, edit.containing or edit.matching or "", text.plain, spans, edit.count)
    return encode(text.splice((span, "") for span in spans))


def regex_spans(pattern: str, text: str, group: int = 0) -> list[Span]:
    return LimitedRegex(pattern).spans(text, group)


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


def _literal_spans(sought: str, text: str) -> list[Span]:
    return [found.span() for found in re.finditer(re.escape(sought), text)]


def _line_test(edit: DeleteLine) -> Callable[[str], bool]:
    if (sought := edit.containing) is not None:
        return lambda line: sought in line
    pattern = LimitedRegex(edit.matching or "")
    return lambda line: pattern.is_in(line.removesuffix("\n"))
