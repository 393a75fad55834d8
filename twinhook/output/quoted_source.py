"""Tell what a control said from the source code that tracebacks and runners quote.

A quoted `print("below 4.5")` would otherwise meet `expect: {output: below 4.5}` without ever having run.
"""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
_SIGNS = ('File "', "= FAILURES =", "= ERRORS =", "Warning: ", "^", " ~", "`")
PYTHON_FRAME = re.compile(r'(.*?)  File "(.*)", line \d+')
"""The first group is what a logger, a task runner or an exception group puts before each line of the traceback."""
_QUOTES_NEXT_LINE = re.compile(r".*:\d+: \w*Warning: ")
_BASH_QUOTE = re.compile(r".*: line \d+: `.*'$|#   `.*' failed")
_CARETS = re.compile(r"\s*[~-]*\^[~^-]*(\s*$|-- |\s+SC\d)|\s+~+\s*$")
_GUTTER = re.compile(r"\s*>?\s*\d* ?[|│]")
_PYTEST_SECTION = re.compile(r"=+ (.+) =+$")
_PYTEST_PART = re.compile(r"-+ Captured .* -+$|_+ .* _+$")


def plain(text: str) -> str:
    """Without colours, and with LF line ends."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text.replace("\r\n", "\n") if "\r" in text else text


class QuotedSourceFilter:
    """Takes plain text in pieces of whole lines."""

    def __init__(self) -> None:
        self._frame_indent: int | None = None
        self._in_pytest_failures = False
        self._in_pytest_traceback = False
        self._skip_next = False

    def said(self, text: str) -> str:
        busy = self._frame_indent is not None or self._in_pytest_failures or self._skip_next
        if not busy and not any(sign in text for sign in _SIGNS):
            return text
        lines = text.splitlines(keepends=True)
        pointed_at = _pointed_at(lines)
        return "".join(line for number, line in enumerate(lines) if not self._quoted(line) and number not in pointed_at)

    def _quoted(self, line: str) -> bool:
        skip, self._skip_next = self._skip_next, "Warning: " in line and bool(_QUOTES_NEXT_LINE.match(line))
        in_python, in_pytest = self._quoted_by_python(line), self._quoted_by_pytest(line)
        return in_python or in_pytest or (skip and line[0] == " ") or ("`" in line and bool(_BASH_QUOTE.match(line)))

    def _quoted_by_python(self, line: str) -> bool:
        if 'File "' in line and (frame := PYTHON_FRAME.match(line)):
            self._frame_indent = len(frame[1])
            return False
        if self._frame_indent is not None and not line.startswith("   ", self._frame_indent):
            self._frame_indent = None
        return self._frame_indent is not None

    def _quoted_by_pytest(self, line: str) -> bool:
        if section := _PYTEST_SECTION.match(line):
            self._in_pytest_failures = section[1] in ("FAILURES", "ERRORS")
            self._in_pytest_traceback = False
        elif self._in_pytest_failures and _PYTEST_PART.match(line):
            self._in_pytest_traceback = line[0] == "_"
        return self._in_pytest_traceback and line[0] in " >"


def _pointed_at(lines: list[str]) -> set[int]:
    """The lines of code frames: one above a row of carets, or a numbered block that holds such a row."""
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
