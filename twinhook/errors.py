"""Exit codes, one for each thing the user must do, and the errors that carry them."""

from enum import IntEnum

CONSENT = "twinhook.fence"
"""The setting of git that is `false` once the user has agreed to do without a fence."""
RISK = "Without the fence, a mutant can change or delete whatever you can, in your files and your databases."


class Exit(IntEnum):
    """The exit codes of all commands."""

    VERIFIED = 0
    REJECTED = 1
    USAGE = 2
    DEAD_OR_STALE = 3
    INCONCLUSIVE = 4
    ATTENTION = 5
    INTERNAL = 70


class TwinhookError(Exception):
    """Something the user can mend. The message names the cause and the next action."""

    exit: int = Exit.USAGE


class UsageError(TwinhookError):
    """The call cannot be carried out as it was made."""


class RegistryError(UsageError):
    """A fault at one line of a registry."""

    def __init__(self, file: str, line: int, cause: str) -> None:
        super().__init__(f"{file}:{line}: {cause}")
        self.file = file
        self.line = line
        self.cause = cause


class TreeError(TwinhookError):
    """The tree needs attention: it is locked, or a file could not be changed or put back."""

    exit = Exit.ATTENTION


class NoFence(TwinhookError):
    """This machine cannot fence code in, and the user has not agreed to run broken code without a fence."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"Broken code cannot be fenced in on this machine, so none was run: {cause}.\n"
            f"  {RISK}\n"
            f"  To accept that on this machine:  git config {CONSENT} false\n"
            "  For everyone on the project, put this in twinhook.yaml:  fence: false"
        )
        self.cause = cause


class Interrupted(TwinhookError):
    """A signal ended the command."""

    def __init__(self, signal: int) -> None:
        super().__init__("Interrupted. Files restored.")
        self.exit = 128 + signal
