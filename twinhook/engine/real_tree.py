"""Run worlds in the user's own tree, where people and git may be at work at the same time."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from twinhook import globs
from twinhook.engine.mutant_leaks import LeakWatch
from twinhook.engine.place import outputs_of
from twinhook.engine.session import Session
from twinhook.engine.world import World
from twinhook.errors import UsageError
from twinhook.git import copy_repository, worktree
from twinhook.git.command import GitError
from twinhook.locate import git_dir
from twinhook.mutations.changes import Blob, Changes, FileChange
from twinhook.process.backend import Backend
from twinhook.registry.model import Control
from twinhook.verdict.facts import Isolation
from twinhook.workspace import displaced, kept_programs, taken_out
from twinhook.workspace.original_reads import FileId
from twinhook.workspace.past_mutants import PastMutants
from twinhook.workspace.presence import Disturbance, Presence
from twinhook.workspace.tree import Tree, WorldDisturbed

T = TypeVar("T")

_NAMES_SHOWN = 3
_IF_THE_CONTROL = "If the control itself does this, declare `rewrites: true`."


class RealTree:
    """The user's own tree as a `Place`. Making one locks it until the session ends."""

    isolation: Isolation = "in-place"

    def __init__(self, session: Session) -> None:
        session.own_tree()
        self.root = session.root
        self.warm_cache = session.state.folder / "warm"
        self._session = session
        self._tree = Tree(session.state)
        self._leaks = LeakWatch(session.root)
        self._past = PastMutants(session.state, self._tree.timestamps)
        self._touched_by_control: set[tuple[str, str]] = set()
        """Pairs of a control and a file whose times it moves in every run, as with `touch` or `chmod`."""
        session.held.callback(self._report_displaced)
        with contextlib.suppress(GitError):  # `run` does not need git.
            session.hide_secrets(worktree.ignored(self.root) if git_dir(self.root) else ())

    def own_folders(self) -> list[Path]:
        git_folder = [copy_repository.common_dir(self.root)] if git_dir(self.root) else []  # A worktree's is elsewhere.
        return [self.root, kept_programs.home(), *git_folder]

    def shared_paths(self) -> list[Path]:
        return []

    def sandbox_cache(self) -> Path:
        raise UsageError("--sandbox works only in private copies. Leave out --in-place.")

    def read(self, name: str) -> Blob | None:
        self._undo_returned_mutants(only=name)  # Or an edit would take one for the user's work.
        return self._tree.read(name)

    def environment(self, env: dict[str, str], control: Control, backend: Backend) -> dict[str, str]:
        return env

    def prepare(self, control: Control, world: World) -> None:
        assert world.other_code is None, "the user's own tree is never checked out"

    def watching_originals(self, world: World) -> AbstractContextManager[Mapping[FileId, str]]:
        return contextlib.nullcontext({})

    def mention_missing_data(self) -> None:
        """It lacks nothing."""

    def _undo_returned_mutants(self, only: str | None = None) -> bool:
        """Take out any earlier mutant that has come back, in `only` one file or in all. Says whether there was one."""
        notices = self._past.undo_returned(only)
        self._session.call_attention_to(*notices)
        return bool(notices)

    def run(self, control: Control, world: World, backend: Backend, work: Callable[[], T]) -> T:
        """Apply the changes, do the work, and restore. Raises `WorldDisturbed` if the result cannot be trusted."""
        label, changes, outputs = f"{control.id}:{world.name}", world.changes, outputs_of([control], self.root)
        result, found = self._once(label, changes, outputs, work)
        if self._undo_returned_mutants():
            if changes:
                raise WorldDisturbed(f"{label} proves nothing: an earlier mutant came back while it ran. Run it again.")
            result, found = self._once(label, changes, outputs, work)
            self._undo_returned_mutants()
        touched = {(control.id, change.path) for change, how in found.items() if how == "touched"}
        if len(touched) == len(found) and not touched <= self._touched_by_control:
            # Moved times are the control's own doing if a second run moves them too.
            result, again = self._once(label, changes, outputs, work)
            self._touched_by_control |= touched & {(control.id, change.path) for change in again}
            found |= again
        for change, how in found.items():
            if how == "gone":
                raise WorldDisturbed(f"{label} proves nothing: its mutant did not stay in the tree. Run it again.")
            if how == "replaced" or (control.id, change.path) not in self._touched_by_control:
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
            with self._tree.applied(label, changes, outputs), Presence(self._tree.root, watched) as presence:
                try:
                    result = work()
                finally:  # After an interrupt too, the user must hear of a mutant that may come back.
                    found = presence.disturbances()
                    self._warn_of_return(label, [change for change, how in found.items() if how == "gone"])
        finally:
            self._session.call_attention_to(*self._tree.attention, *self._leaks.leaks(label, changes))
        self._past.remember(label, watched)
        return result, found

    def _warn_of_return(self, label: str, gone: Sequence[FileChange]) -> None:
        for change in gone:
            with contextlib.suppress(OSError):  # A full disk must not stand in the way of the restore.
                taken_out.note(self._session.state, label, change)
            self._session.call_attention_to(
                f"The mutant of {change.path} ({label}) was taken out or changed while the control ran. "
                "It may come back later: a commit under pre-commit, an autostash and a stash all set changes aside "
                "and apply them again.\nOnce that has happened, look at `git diff`. `twinhook recover` tells whether "
                f"the mutant is back, and with `--restore` takes it out. {_IF_THE_CONTROL}"
            )

    def _report_displaced(self) -> None:
        if not (names := sorted(self._tree.displaced)):
            return
        state = self._session.state
        displaced.prune(state)
        more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
        self._session.progress.notice(
            f"Outputs are as they were before the run. What was written to {', '.join(names[:_NAMES_SHOWN])}{more} "
            f"is kept in {state.displaced}"
        )
