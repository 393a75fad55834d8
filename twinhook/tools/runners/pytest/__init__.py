"""pytest."""

import re

from twinhook.languages.accident import QuoteReader
from twinhook.tools.spec import ToolSpec


class _PytestQuotes(QuoteReader):
    """Finds the source that pytest prints under a failed test's name, up to the output that it captured."""

    signs = ("= FAILURES =", "= ERRORS =")

    def __init__(self) -> None:
        self._in_traceback = False

    def is_quote(self, line: str) -> bool:
        if section := re.match(r"=+ (.+) =+$", line):
            self.busy = section[1] in ("FAILURES", "ERRORS")
            self._in_traceback = False
        elif self.busy and re.match(r"-+ Captured .* -+$|_+ .* _+$", line):
            self._in_traceback = line[0] == "_"
        return self._in_traceback and line[0] in " >"


TOOL = ToolSpec(
    "pytest",
    ("pytest", "py.test", "pytest-3"),
    f"{__name__}.adapter:Pytest",
    language="python",
    always_prepared=True,
    project_caches=(".pytest_cache",),
    # Only its own bookkeeping. What lies in a numbered folder was written by tests.
    shared_temp=r"pytest-of-[^/]+(/(pytest-current|pytest-\d+(/\.lock)?|garbage-.*))?",
    quote_reader=_PytestQuotes,
)
