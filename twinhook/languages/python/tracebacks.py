"""Read Python's tracebacks in a script's output."""

import re

from twinhook.languages.accident import QuoteReader, TracebackReader, Uncaught

# The first group is what a logger, a task runner or an exception group puts before each line of the traceback.
_FRAME = re.compile(r'(.*?)  File "(.*)", line \d+')
_EXCEPTION = re.compile(r"(?:\s+\| )?(?:[\w<>]+\.)*(\w+)(?:: (.*))?$")
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_LOAD_ERRORS = ("SyntaxError", "IndentationError", "TabError", "ImportError", "ModuleNotFoundError")
_WARNING = re.compile(r".*:\d+: \w*Warning: ")
_FRAMES_KEPT = 50


class PythonTracebacks(TracebackReader):
    """Follows a traceback to the exception at its end."""

    signs = ('File "', *_CHAINED)

    def __init__(self) -> None:
        self._files: list[str] = []
        self._margin = 0
        self._ignored = False

    def read(self, line: str) -> Uncaught | None:
        own = line[self._margin :]
        if 'File "' in line and (frame := _FRAME.match(line)):
            self._margin, self.busy = len(frame[1]), True
            self._files = [*self._files[-_FRAMES_KEPT:], frame[2]]
        elif self.busy and (raised := _EXCEPTION.match(own)):
            found = None if self._ignored else _uncaught(raised[1], raised[2] or "", self._files)
            self._files, self.busy, self._ignored = [], False, False
            return found
        elif not own.startswith(" "):
            self._files, self.busy = [], False
            # An exception in `__del__`, or at exit, is printed but ends nothing.
            self._ignored = "Exception ignored " in line or (self._ignored and "Traceback" in line)
        return None

    def takes_back(self, line: str) -> bool:
        return line.startswith(_CHAINED, self._margin)


def _uncaught(name: str, message: str, files: list[str]) -> Uncaught:
    real = tuple(file for file in files if not file.startswith("<"))
    if name == "AssertionError":
        return Uncaught(name, message, real, "failure")
    return Uncaught(name, message, real, "broken" if name in _LOAD_ERRORS else "crash")


class PythonQuotes(QuoteReader):
    """Finds the source that Python prints for each frame and for a warning."""

    signs = ('File "', "Warning: ")

    def __init__(self) -> None:
        self._margin: int | None = None
        self._after_warning = False

    def is_quote(self, line: str) -> bool:
        quoted = self._after_warning and line.startswith(" ")
        self._after_warning = "Warning: " in line and bool(_WARNING.match(line))
        if 'File "' in line and (frame := _FRAME.match(line)):
            self._margin = len(frame[1])
        elif self._margin is not None and line.startswith("   ", self._margin):
            quoted = True
        else:
            self._margin = None
        self.busy = self._after_warning or self._margin is not None
        return quoted
