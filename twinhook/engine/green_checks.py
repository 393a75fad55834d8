"""Remember which checks were last green in one tree. Only a `Trial` reads or writes this."""

from twinhook.registry.model import Control
from twinhook.tools.launch import Part


class GreenChecks:
    """The checks of the last run in a tree, if that run was green and had nothing applied."""

    def __init__(self) -> None:
        self.is_new = True
        """Nothing has run in the tree yet, so a baseline from another tree speaks for it."""
        self._last: tuple[Control, Part] | None = None

    def note(self, control: Control, checks: Part) -> None:
        self._last = control.bare, checks

    def forget(self) -> None:
        self.is_new, self._last = False, None

    def holds(self, control: Control, checks: Part) -> bool:
        return self._last == (control.bare, checks)
