"""Tell what a control said from the source code that tracebacks and runners quote.

A quoted `print("below 4.5")` would otherwise meet `expect: {output: below 4.5}` without ever having run.
"""

import re
from collections.abc import Iterable

from twinhook.languages import LANGUAGES
from twinhook.languages.accident import QuoteReader

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_CARET_SIGNS = ("^", " ~")
_CARETS = re.compile(r"\s*[~-]*\^[~^-]*(\s*$|-- |\s+SC\d)|\s+~+\s*$")
_GUTTER = re.compile(r"\s*>?\s*\d* ?[|│]")


def plain(text: str) -> str:
    """Take out colours, and make all line ends LF."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text.replace("\r\n", "\n") if "\r" in text else text


class QuotedSourceFilter:
    """Takes plain text in pieces of whole lines."""

    def __init__(self, more: Iterable[QuoteReader] = ()) -> None:
        self._readers = [*(language.quote_reader() for language in LANGUAGES), *more]

    def said(self, text: str) -> str:
        """Give the text without the lines that quote source code."""
        readers = [each for each in self._readers if each.busy or any(sign in text for sign in each.signs)]
        if not readers and not any(sign in text for sign in _CARET_SIGNS):
            return text
        lines = text.splitlines(keepends=True)
        quoted = _pointed_at(lines)
        for reader in readers:
            quoted.update(number for number, line in enumerate(lines) if reader.is_quote(line))
        return "".join(line for number, line in enumerate(lines) if number not in quoted)


def _pointed_at(lines: list[str]) -> set[int]:
    """Find the lines of code frames: one above a row of carets, or a numbered block that holds such a row."""
    quoted: set[int] = set()
    for number, line in enumerate(lines):
        if ("^" not in line and " ~" not in line) or number in quoted:
            continue
        if _CARETS.match(line):
            quoted.add(number - 1)
        elif _GUTTER.match(line):
            for step in (-1, 1):
                near = number
                while 0 <= near < len(lines) and _GUTTER.match(lines[near]):
                    quoted.add(near)
                    near += step
    return quoted
