"""Put back what a journal says was changed. Every step can be repeated after a kill."""

import contextlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path

from twinhook import paths
from twinhook.errors import TreeError
from twinhook.mutations.changes import Blob
from twinhook.tools.folders import CACHES
from twinhook.workspace import displaced, files
from twinhook.workspace.files import FileVersion
from twinhook.workspace.journal import Journal, JournalEntry
from twinhook.workspace.native import disk
from twinhook.workspace.outputs import is_direct, output_files, restore_folders
from twinhook.workspace.saved_versions import SavedVersions
from twinhook.workspace.state import State
from twinhook.workspace.timestamps import Timestamps, drop_bytecode


def discard_backups(state: State) -> None:
    files.delete(state.backups)
    files.delete(state.held)


class Restore:
    """Copies the backups of one journal into the tree, and saves what others wrote there."""

    def __init__(
        self,
        state: State,
        record: Journal,
        timestamps: Timestamps,
        originals: Mapping[str, Blob],
        precious: bool = True,
    ) -> None:
        """`originals` are those still in memory. They serve if a control has deleted the backups."""
        self._state = state
        self._record = record
        self._timestamps = timestamps
        self._originals = originals
        self._precious = precious
        self._notices: list[str] = []
        self._saved_versions = SavedVersions(state)
        self._outputs_saved = False
        self.displaced: set[str] = set()
        """The outputs of which a version was moved to the state's `displaced` folder."""

    def changed_by_others(self) -> list[JournalEntry]:
        return [entry for entry in self._record.entries if not entry.output and self._is_foreign(entry)]

    def overwriting(self, leave: frozenset[str] = frozenset(), save_outputs: bool = False) -> list[str]:
        """Restore all but the paths to `leave`; with none, end the journal. Gives what the user must know."""
        failures = self._remove_new_outputs(save_outputs)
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
        if self._outputs_saved:
            self._notices.append(f"Outputs that were new or changed are saved in {self._saved_versions.folder}")
        if failures:
            advice = "Mend that, then run `twinhook recover`; or, once the files are right, `twinhook recover --keep`."
            raise TreeError("\n".join([*self._notices, *failures, advice]))
        if not leave:
            self._end()
        return self._notices

    def _end(self) -> None:
        if self._precious:
            for folder in {(self._state.root / entry.path).parent for entry in self._record.entries}:
                with contextlib.suppress(OSError):
                    disk.flush(folder)
        try:
            self._state.journal.unlink(missing_ok=True)
            discard_backups(self._state)
        except OSError as error:
            cause = f"The files are restored, but {self._state.folder} cannot be cleared: {error.strerror}."
            raise TreeError("\n".join([*self._notices, f"{cause} Mend that, then run `twinhook recover`."])) from error

    def _is_foreign(self, entry: JournalEntry) -> bool:
        try:
            now = FileVersion.of_path(self._state.root / entry.path)
        except OSError:
            return True
        ours = now is not None and stat.S_ISDIR(now.mode) and entry.path in self._record.folders
        return not ours and now not in (entry.original, entry.mutant)

    def _restore(self, number: int, entry: JournalEntry, save_outputs: bool) -> None:
        path = self._state.root / entry.path
        if not is_direct(path.parent):
            raise OSError(0, "a folder on its path has become a link")
        with contextlib.suppress(OSError):
            disk.unlink(files.draft_of(path))
        foreign = self._is_foreign(entry)
        if foreign or FileVersion.of_path(path) != entry.original:
            source = self._source(number, entry) if entry.original else None
            self._timestamps.remember(path)
            if foreign and self._precious and (save_outputs or not entry.output):
                self._set_aside(path, entry)
            elif foreign:
                self._keep_output(path, entry.path)
            self._put_back(source, path)
        if entry.output and not entry.mutant:
            # It keeps its old time, so as not to look newer than the sources that it was not built from.
            drop_bytecode(path)
        else:
            self._timestamps.renew(path, entry.original.sha256 if entry.original else None)

    def _put_back(self, source: Path | Blob | None, path: Path) -> None:
        if source is None or paths.is_real_folder(path):
            files.delete(path)
        if isinstance(source, Blob):
            files.write(path, source, self._precious)
        elif source and source.parent == self._state.held:
            path.parent.mkdir(parents=True, exist_ok=True)
            disk.replace(source, path)
        elif source:
            files.copy(source, path, self._precious)

    def _source(self, number: int, entry: JournalEntry) -> Path | Blob:
        """The first place that still has the original, byte for byte."""
        held, backup = self._state.held / str(number), self._state.backups / entry.path
        held_version = FileVersion.of_path(held)
        if held_version == entry.original:
            return held
        if held_version and self._precious and not entry.output:
            place = self._saved_versions.put(held, entry.path)
            self._notices.append(f"{entry.path} was written to under a mutation. That version is saved as {place}")
        elif held_version:
            self._keep_output(held, entry.path)
        if FileVersion.of_path(backup) == entry.original:
            return backup
        if entry.path in self._originals:
            return self._originals[entry.path]
        raise OSError(0, "its backup is damaged or gone")

    def _set_aside(self, path: Path, entry: JournalEntry) -> None:
        if not os.path.lexists(path):
            if not entry.output:
                self._notices.append(f"{entry.path} was deleted under a mutation. The original is back.")
            return
        place = self._saved_versions.put(path, entry.path)
        if entry.output:
            self._outputs_saved = True
        else:
            self._notices.append(
                f"{entry.path} was changed under a mutation. The original is back; the changed version, which may "
                f"still hold the mutation, is saved as\n  {place}"
            )

    def _keep_output(self, path: Path, name: str) -> None:
        if self._precious and displaced.keep(self._state, path, name):
            self.displaced.add(name)

    def _remove_new_outputs(self, save_outputs: bool) -> list[str]:
        root, record, failures = self._state.root, self._record, []
        known = {entry.path for entry in record.entries}
        new = [name for name in output_files(root, record.outputs) if name not in known]
        for name in new:
            try:
                if save_outputs:
                    self._saved_versions.put(root / name, name)
                    self._outputs_saved = True
                else:
                    self._keep_output(root / name, name)
                (root / name).unlink(missing_ok=True)
                drop_bytecode(root / name)
            except OSError as error:
                failures.append(f"Cannot remove the output {name}: {error.strerror}.")
        parents = {os.path.dirname(entry.path) for entry in record.entries if entry.original}
        restore_folders(root, record.outputs, {*record.output_folders, *parents}, map(os.path.dirname, new))
        return failures

    def _remove_made_folders(self) -> None:
        for folder in filter(is_direct, (self._state.root / name for name in reversed(self._record.folders))):
            for empty in (*(folder / cache for cache in CACHES), folder):
                with contextlib.suppress(OSError):  # Whatever someone else has put there stays.
                    empty.rmdir()

    def _failure(self, entry: JournalEntry, error: OSError) -> str:
        if entry.original is None:
            return f"Cannot remove the mutant's file {entry.path}: {error.strerror}."
        return f"Cannot restore {entry.path}: {error.strerror}. Its backup is {self._state.backups / entry.path}"
