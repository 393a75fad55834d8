"""Keep what a control or a registry says as text, whatever format it is written into."""

import re

from twinhook.reports.text import printable

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_NOT_XML = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """Without colours, and with every character that XML or a reader could not take spelled out."""
    plain = printable(_COLOUR.sub("", text).replace("\r\n", "\n"))
    return _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], plain)


def code(text: str, cell: bool = False) -> str:
    """A Markdown code span, in which links, mentions and HTML do nothing."""
    line = " ".join(visible(text).splitlines())
    if cell:  # GitHub splits a row at `|` even inside a span, and a backslash before ours would undo it.
        line = line.replace("\\|", "\\ |").replace("|", "\\|")
    ticks = _ticks(line, 1)
    padding = " " if "`" in line or not line else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"


def block(text: str) -> str:
    """A fenced Markdown block."""
    shown = visible(text)
    fence = _ticks(shown, 3)
    return f"{fence}text\n{shown}\n{fence}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])
