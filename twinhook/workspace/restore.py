"""Put back what a journal says was changed. Every step can be repeated after a kill."""

import contextlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from twinhook import globs
from twinhook.errors import TreeError
from twinhook.mutations.changes import Blob
from twinhook.workspace import files
from twinhook.workspace.files import Print
from twinhook.workspace.journal import Entry, Journal
from twinhook.workspace.stamps import Stamps
from twinhook.workspace.state import State


def discard_backups(state: State) -> None:
    files.delete(state.backups)
    files.delete(state.held)


def save(state: State, path: Path, name: str) -> Path:
    """Move a version out of harm's way, and give its new place."""
    state.saved.mkdir(exist_ok=True)
    place = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=state.saved), name)
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, place)
    return place


class Restore:
    def __init__(
        self, state: State, record: Journal, stamps: Stamps, originals: Mapping[str, Blob], precious: bool = True
    ) -> None:
        """`originals` are those still in memory; they outlive a control that deletes the backups."""
        self._state = state
        self._record = record
        self._stamps = stamps
        self._originals = originals
        self._precious = precious
        self._notices: list[str] = []

    def changed_by_others(self) -> list[Entry]:
        return [entry for entry in self._record.entries if not entry.output and self._is_foreign(entry)]

    def overwriting(self, leave: frozenset[str] = frozenset(), save_outputs: bool = False) -> list[str]:
        """Restore all but the paths to `leave`; with none, end the journal. Gives what the user must know."""
        failures = []
        self._remove_new_outputs(save_outputs)
        # Removals first: a mutant's file may stand where an original's folder was, or the other way round.
        for removing in (True, False):
            for number, entry in enumerate(self._record.entries):
                if (entry.original is None) == removing and entry.path not in leave:
                    try:
                        self._restore(number, entry, save_outputs)
                    except OSError as error:
                        failures.append(self._failure(entry, error))
            if removing:
                self._remove_made_folders()
        if failures:
            advice = "Mend that, then run `twinhook recover`; or, once the files are right, `twinhook recover --keep`."
            raise TreeError("\n".join([*self._notices, *failures, advice]))
        if not leave:
            self.end()
        return self._notices

    def end(self) -> None:
        if self._precious:
            for folder in {(self._state.root / entry.path).parent for entry in self._record.entries}:
                with contextlib.suppress(OSError):
                    files.flush(folder)
        self._state.journal.unlink(missing_ok=True)
        discard_backups(self._state)

    def _is_foreign(self, entry: Entry) -> bool:
        try:
            now = Print.of_path(self._state.root / entry.path)
        except OSError:
            return True
        ours = now is not None and stat.S_ISDIR(now.mode) and entry.path in self._record.folders
        return not ours and now not in (entry.original, entry.mutant)

    def _restore(self, number: int, entry: Entry, save_outputs: bool) -> None:
        path = self._state.root / entry.path
        if path.parent.resolve() != path.parent and not entry.output:
            raise OSError(0, "a folder on its path has become a link")
        with contextlib.suppress(OSError):
            files.draft_of(path).unlink()
        foreign = self._is_foreign(entry)
        if not foreign and Print.of_path(path) == entry.original:
            if not entry.output:
                self._stamps.renew(path, entry.original.sha256 if entry.original else None)
            return
        source = self._source(number, entry) if entry.original else None
        self._stamps.remember(path)
        if foreign and self._precious and (save_outputs or not entry.output):
            self._set_aside(path, entry)
        if entry.original is None or (path.is_dir() and not path.is_symlink()):
            files.delete(path)
        if isinstance(source, Blob):
            files.write(path, source, self._precious)
        elif source and source.parent == self._state.held:
            path.parent.mkdir(parents=True, exist_ok=True)
            source.replace(path)
        elif source:
            files.copy(source, path, self._precious)
        # An output keeps its old time: it must not look newer than the sources that it was not built from.
        if not entry.output:
            self._stamps.renew(path, entry.original.sha256 if entry.original else None)

    def _source(self, number: int, entry: Entry) -> Path | Blob:
        """The first place that still has the original, byte for byte."""
        held, backup = self._state.held / str(number), self._state.backups / entry.path
        held_print = Print.of_path(held)
        if held_print == entry.original:
            return held
        if held_print and self._precious and not entry.output:
            place = save(self._state, held, entry.path)
            self._notices.append(f"{entry.path} was written to under a mutation. That version is saved as {place}")
        if Print.of_path(backup) == entry.original:
            return backup
        if entry.path in self._originals:
            return self._originals[entry.path]
        raise OSError(0, "its backup is damaged or gone")

    def _set_aside(self, path: Path, entry: Entry) -> None:
        if not os.path.lexists(path):
            if not entry.output:
                self._notices.append(f"{entry.path} was deleted under a mutation. The original is back.")
            return
        place = save(self._state, path, entry.path)
        if not entry.output:
            self._notices.append(
                f"{entry.path} was changed under a mutation. The original is back; the changed version, which may "
                f"still hold the mutation, is saved as\n  {place}\n"
                "If the control itself changes the file, declare `rewrites: true`."
            )

    def _remove_new_outputs(self, save_outputs: bool) -> None:
        root, known = self._state.root, {entry.path for entry in self._record.entries}
        old_folders = {str(up) for name in self._record.output_folders for up in (Path(name), *Path(name).parents)}
        for name in globs.expand(root, self._record.outputs):
            if name in known:
                continue
            with contextlib.suppress(OSError):
                if save_outputs:
                    save(self._state, root / name, name)
                (root / name).unlink(missing_ok=True)
                for folder in Path(name).parents:
                    if str(folder) in old_folders:
                        break
                    (root / folder).rmdir()

    def _remove_made_folders(self) -> None:
        for name in reversed(self._record.folders):
            with contextlib.suppress(OSError):  # Whatever someone else has put there stays.
                (self._state.root / name / "__pycache__").rmdir()
            with contextlib.suppress(OSError):
                (self._state.root / name).rmdir()

    def _failure(self, entry: Entry, error: OSError) -> str:
        if entry.original is None:
            return f"Cannot remove the mutant's file {entry.path}: {error.strerror}."
        return f"Cannot restore {entry.path}: {error.strerror}. Its backup is {self._state.backups / entry.path}"
