"""The forms in which a language says what its interpreter prints when a program goes wrong."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class AccidentLine(NamedTuple):
    """One line of output that shows an accident by itself."""

    sign: str
    """Text that the line holds. It is looked for first, because a regex over gigabytes is slow."""
    pattern: str
    outcome: Literal["crash", "broken"]


@dataclass(frozen=True)
class Uncaught:
    """An exception that ended a program."""

    type: str
    message: str = ""
    files: tuple[str, ...] = ()
    """Those of its traceback, as they were printed."""
    outcome: Literal["failure", "crash", "broken"] = "crash"


class TracebackReader:
    """Follows one run's output, line by line, for the uncaught exceptions of one language."""

    signs: tuple[str, ...] = ()
    """Output that holds none of these need not be read, unless the reader is `busy`."""
    busy = False

    def read(self, line: str) -> Uncaught | None:
        """Give the exception that this line completes."""
        return None

    def takes_back(self, line: str) -> bool:
        """Say whether this line shows that the last exception was handled after all."""
        return False


class QuoteReader:
    """Follows one run's output, line by line, for the source code that one program quotes."""

    signs: tuple[str, ...] = ()
    """Output that holds none of these need not be read, unless the reader is `busy`."""
    busy = False

    def is_quote(self, line: str) -> bool:
        return False
