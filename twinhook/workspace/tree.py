"""Apply a world to a tree, over a backup."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from twinhook import globs
from twinhook.errors import TreeError
from twinhook.mutations.changes import Changes, FileChange
from twinhook.paths import folders_above
from twinhook.workspace import files, journal
from twinhook.workspace.files import FileVersion
from twinhook.workspace.journal import Journal, JournalEntry
from twinhook.workspace.native import disk
from twinhook.workspace.outputs import output_files, output_folders, real_outputs
from twinhook.workspace.restore import Restore, discard_backups
from twinhook.workspace.state import State
from twinhook.workspace.timestamps import Timestamps


class NotApplied(TreeError):
    """A world could not be made. The tree is as it was."""


class WorldDisturbed(NotApplied):
    """The tree did not hold just this world while the control ran, so the run proves nothing."""


class Tree:
    """The user's own tree, or with `precious=False` a private copy, which holds no work that could be lost."""

    def __init__(self, state: State, precious: bool = True) -> None:
        self.root = state.root
        self.read = files.reader(self.root)
        self.timestamps = Timestamps()
        self.attention: list[str] = []
        self.displaced: set[str] = set()
        """The outputs of which a restore has moved a version to the state's `displaced` folder."""
        self._state = state
        self._precious = precious

    @contextlib.contextmanager
    def applied(self, world: str, changes: Changes, outputs: Sequence[str] = ()) -> Iterator[None]:
        if not changes and not outputs:
            yield
            return
        if self._precious and self._state.journal.exists():
            raise TreeError(f"An earlier world is not restored yet. Run `twinhook recover`; see {self._state.backups}")
        try:
            changes = tuple(replace(change, path=self._real(change.path)) for change in changes)
            record = self._back_up(world, changes, real_outputs(self.root, outputs))
        except OSError as error:
            with contextlib.suppress(OSError):
                self._state.journal.unlink(missing_ok=True)
                discard_backups(self._state)
            raise _not_applied(world, "back up", error) from error
        try:
            try:
                for change in sorted(changes, key=lambda change: change.after is not None):
                    self._apply(change)
            except OSError as error:
                raise _not_applied(world, "change", error) from error
            yield
        finally:
            originals = {change.path: change.before for change in changes if change.before}
            restore = Restore(self._state, record, self.timestamps, originals, self._precious)
            self.attention += restore.overwriting()
            self.displaced |= restore.displaced

    def _real(self, name: str) -> str:
        """Spell a path without links among its folders. Some may have appeared since the registry was checked."""
        path = (self.root / name).parent.resolve() / Path(name).name
        if not path.is_relative_to(self.root) or ".git" in path.relative_to(self.root).parts:
            raise NotApplied(f"{name} leads out of the project, to {path}. Mutate a file inside it.")
        return path.relative_to(self.root).as_posix()

    def _back_up(self, world: str, changes: Changes, outputs: tuple[str, ...]) -> Journal:
        state = self._state
        discard_backups(state)
        state.backups.mkdir(mode=0o700, parents=True)  # A folder on a file's path may be all that kept it private.
        entries = {change.path: self._back_up_change(n, change, outputs) for n, change in enumerate(changes)}
        for name in output_files(self.root, outputs):
            if name not in entries:
                files.copy(self.root / name, state.backups / name, self._precious)
                entries[name] = JournalEntry(name, FileVersion.of_path(state.backups / name), None, output=True)
        if self._precious:
            backed_up = (Path(entry.path) for entry in entries.values() if entry.original)
            for folder in {folder for path in backed_up for folder in path.parents}:
                disk.flush(state.backups / folder)
        made = {up for change in changes for up in folders_above(change.path) if not (self.root / up).is_dir()}
        record = Journal(
            world, tuple(entries.values()), tuple(sorted(made)), outputs, output_folders(self.root, outputs)
        )
        journal.write(state, record, self._precious)
        return record

    def _back_up_change(self, number: int, change: FileChange, outputs: tuple[str, ...]) -> JournalEntry:
        path = self.root / change.path
        original, mutant = (FileVersion.of_blob(blob) if blob else None for blob in (change.before, change.after))
        self._require_unchanged(change)
        if original:
            files.copy(path, self._state.backups / change.path, self._precious)
            # Putting the same inode back keeps its owner, ACL and other links, and needs no free space.
            with contextlib.suppress(OSError):
                self._state.held.mkdir(mode=0o700, exist_ok=True)
                disk.hold(path, self._state.held / str(number))
        return JournalEntry(change.path, original, mutant, output=globs.matches(change.path, outputs))

    def _require_unchanged(self, change: FileChange) -> None:
        if self._precious and FileVersion.of_path(self.root / change.path) != (
            change.before and FileVersion.of_blob(change.before)
        ):
            raise NotApplied(f"{change.path} changed while its mutation was being prepared. Run twinhook again.")

    def _apply(self, change: FileChange) -> None:
        path = self.root / change.path
        self._require_unchanged(change)  # Again: an editor can save in the time that a backup takes.
        self.timestamps.remember(path, FileVersion.of_blob(change.before).sha256 if change.before else None)
        if change.after is None:
            disk.unlink(path)
            self.timestamps.renew(path)
        else:
            files.write(path, change.after)
            self.timestamps.renew(path, FileVersion.of_blob(change.after).sha256)


def _not_applied(world: str, step: str, error: OSError) -> NotApplied:
    where = Path(error.filename).parent if error.filename else "the tree"
    return NotApplied(
        f"{world} was not tried: cannot {step} a file in {where}: {error.strerror or error}. "
        "Your files are as they were. Free some space or make the folder writable, or use a private copy."
    )
