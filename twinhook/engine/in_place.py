"""Run worlds in the user's own tree, where people and git may be at work at the same time."""

import contextlib
from collections.abc import Callable, Sequence
from typing import TypeVar

from twinhook import globs
from twinhook.engine.mutant_leaks import LeakWatch
from twinhook.engine.session import Session
from twinhook.mutations.changes import Changes, FileChange
from twinhook.workspace import displaced, taken_out
from twinhook.workspace.past_mutants import PastMutants
from twinhook.workspace.presence import Disturbance, Presence
from twinhook.workspace.tree import NotApplied

T = TypeVar("T")

_NAMES_SHOWN = 3
_IF_THE_CONTROL = "If the control itself does this, declare `rewrites: true`."


class WorldDisturbed(NotApplied):
    """The tree did not hold just this world while the control ran, so the run proves nothing."""


class InPlace:
    """Making one locks the tree until the session ends."""

    def __init__(self, session: Session) -> None:
        self.tree = session.own_tree()
        self._session = session
        self._leaks = LeakWatch(session.root)
        self._past = PastMutants(session.state, self.tree.timestamps)
        self._touched_by_control: set[tuple[str, str]] = set()
        """Pairs of a control and a file whose times it moves in every run, as with `touch` or `chmod`."""
        session.held.callback(self._report_displaced)

    def undo_returned_mutants(self, only: str | None = None) -> bool:
        """Take out any earlier mutant that has come back, in `only` one file or in all. Says whether there was one."""
        notices = self._past.undo_returned(only)
        self._session.attention += [text for text in notices if text not in self._session.attention]
        return bool(notices)

    def run(self, control: str, world: str, changes: Changes, outputs: Sequence[str], work: Callable[[], T]) -> T:
        """Apply the changes, do the work, and restore. Raises `WorldDisturbed` if the result cannot be trusted."""
        label = f"{control}:{world}"
        result, found = self._once(label, changes, outputs, work)
        if self.undo_returned_mutants():
            if changes:
                raise WorldDisturbed(f"{label} proves nothing: an earlier mutant came back while it ran. Run it again.")
            result, found = self._once(label, changes, outputs, work)
            self.undo_returned_mutants()
        touched = {(control, change.path) for change, how in found.items() if how == "touched"}
        if len(touched) == len(found) and not touched <= self._touched_by_control:
            # Moved times are the control's own doing if a second run moves them too.
            result, again = self._once(label, changes, outputs, work)
            self._touched_by_control |= touched & {(control, change.path) for change in again}
            found |= again
        for change, how in found.items():
            if how == "gone":
                raise WorldDisturbed(f"{label} proves nothing: its mutant did not stay in the tree. Run it again.")
            if how == "replaced" or (control, change.path) not in self._touched_by_control:
                raise WorldDisturbed(
                    f"{label} proves nothing: {change.path} was written to while the control ran, so the mutant may "
                    f"have been taken out and put back. Run it again, in a private copy if you work meanwhile. "
                    f"{_IF_THE_CONTROL}"
                )
        return result

    def _once(
        self, label: str, changes: Changes, outputs: Sequence[str], work: Callable[[], T]
    ) -> tuple[T, dict[FileChange, Disturbance]]:
        # The control is expected to write its outputs, mutated or not.
        watched = tuple(change for change in changes if not globs.matches(change.path, outputs))
        try:
            with self.tree.applied(label, changes, outputs), Presence(self.tree.root, watched) as presence:
                try:
                    result = work()
                finally:  # After an interrupt too, the user must hear of a mutant that may come back.
                    found = presence.disturbances()
                    self._warn_of_return(label, [change for change, how in found.items() if how == "gone"])
        finally:
            self._session.attention += self._leaks.leaks(label, changes)
        self._past.remember(label, watched)
        return result, found

    def _warn_of_return(self, label: str, gone: Sequence[FileChange]) -> None:
        for change in gone:
            with contextlib.suppress(OSError):  # A full disk must not stand in the way of the restore.
                taken_out.note(self._session.state, label, change)
            self._session.attention.append(
                f"The mutant of {change.path} ({label}) was taken out or changed while the control ran. "
                "It may come back later: a commit under pre-commit, an autostash and a stash all set changes aside "
                "and apply them again.\nOnce that has happened, look at `git diff`. `twinhook recover` tells whether "
                f"the mutant is back, and with `--restore` takes it out. {_IF_THE_CONTROL}"
            )

    def _report_displaced(self) -> None:
        if not (names := sorted(self.tree.displaced)):
            return
        state = self._session.state
        displaced.prune(state)
        more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
        self._session.progress.notice(
            f"Outputs are as they were before the run. What was written to {', '.join(names[:_NAMES_SHOWN])}{more} "
            f"is kept in {state.displaced}"
        )
