"""Work on a file as text that goes back to the same bytes."""

import re
from collections.abc import Iterable

from twinhook.mutations.content import BOM, Content, Span, byte_spans, decode, encode, shared, shared_ends

__all__ = ["BOM", "Span", "Text", "decode", "encode", "excerpt", "line_end", "shared", "shared_ends", "split_lines"]


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Only LF ends a line, as in git; `str.splitlines` knows ten others."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def line_end(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else "\n" if line.endswith("\n") else ""


def excerpt(text: str) -> str:
    """A user's text, quoted and short enough for one line of a message."""
    return repr(text if len(text) <= 120 else text[:117] + "...")


class Text:
    """`Content` for callers that count in characters. `plain` has no BOM and LF line ends."""

    def __init__(self, saved: str) -> None:
        self._saved = saved
        self.plain = saved.removeprefix(BOM).replace("\r\n", "\n")

    def splice(self, replacements: Iterable[tuple[Span, str]]) -> str:
        """The saved text with ascending spans of `plain` replaced."""
        replacements = list(replacements)
        spans = byte_spans(self.plain, (span for span, _ in replacements))
        new = (encode(text) for _, text in replacements)
        return decode(Content(encode(self._saved)).splice(zip(spans, new, strict=True)))
