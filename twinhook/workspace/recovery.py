"""Finish the restore of a run that was killed. The caller holds the tree's lock."""

import contextlib
from typing import Literal

from twinhook import globs
from twinhook.errors import TreeError
from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.locate import git_dir
from twinhook.mutations.changes import Stale
from twinhook.workspace import files, journal, taken_out
from twinhook.workspace.files import FileVersion
from twinhook.workspace.journal import Journal
from twinhook.workspace.outputs import is_direct
from twinhook.workspace.restore import Restore, discard_backups
from twinhook.workspace.saved_versions import SavedVersions
from twinhook.workspace.state import State
from twinhook.workspace.timestamps import Timestamps

RecoveryChoice = Literal["keep", "restore"]
_UNREAD = "guardian.txt"


def recover_for_killed(state: State) -> None:
    """Restore for the guardian, moments after the kill. Its notices go to a file, for the next call to print."""
    record = journal.read(state)
    if record and (notices := [*_in_the_index(state, record), *_restorer(state, record).overwriting()]):
        with (
            contextlib.suppress(OSError),
            (state.folder / _UNREAD).open("a", encoding="utf-8", errors="surrogateescape") as file,
        ):
            file.write("\n".join(notices) + "\n")


def recover(state: State, choice: RecoveryChoice | None = None) -> list[str]:
    """Finish any restore that was cut short, and give what was done: nothing, if the tree was whole.

    Any time may have passed, so a file that is neither mutant nor original is newer work and needs a `choice`.
    """
    try:
        said = _recover(state, choice)
        said += taken_out.settle(state, choice)
        unread = state.folder / _UNREAD
        if unread.exists():
            said.append(unread.read_text("utf-8", errors="surrogateescape").rstrip())
            unread.unlink()
    except OSError as error:
        raise TreeError(f"Cannot recover: {error}. The originals are in {state.backups}") from error
    return said


def _recover(state: State, choice: RecoveryChoice | None) -> list[str]:
    try:
        record = journal.read(state)
    except journal.UnreadableJournal:
        if choice is None:
            raise
        return _restore_blindly(state) if choice == "restore" else _give_up(state)
    if record is None:
        return _save_orphans(state)
    restore = _restorer(state, record)
    newer = [] if choice == "restore" else restore.changed_by_others()
    try:
        leave = frozenset(entry.path for entry in newer)
        said = [*_in_the_index(state, record), *restore.overwriting(leave, save_outputs=True)]
    except TreeError:
        if choice != "keep":
            raise
        return _give_up(state)
    if not newer:
        names = ", ".join(entry.path for entry in record.entries if not entry.output) or "its outputs"
        return [f"Recovered from a run that was killed in {record.world}: restored {names}.", *said]
    if choice == "keep":
        return [*said, *_give_up(state)]
    lines = [
        f"A run was killed in {record.world}, and these files have changed since. They may still hold its mutation:"
    ]
    lines += [f"  {e.path}, original: {state.backups / e.path if e.original else 'there was none'}" for e in newer]
    lines += ["Look at them. Then `twinhook recover --keep` accepts them, and `--restore` puts the originals back."]
    raise TreeError("\n".join([*said, *lines]))


def _restorer(state: State, record: Journal) -> Restore:
    return Restore(state, record, Timestamps(after_kill=True), {})


def _in_the_index(state: State, record: Journal) -> list[str]:
    """Name the mutants that were staged while they were in the tree."""
    said = []
    if git_dir(state.root):
        with contextlib.suppress(GitError, OSError, Stale):
            staged, read = worktree.blob_ids(worktree.index_entries(state.root)), files.reader(state.root)
            for entry in record.entries:
                blob = read(entry.path) if entry.mutant and entry.path in staged else None
                applied = blob and FileVersion.of_blob(blob) == entry.mutant
                if blob and applied and worktree.blob_id(state.root, entry.path, blob.data) == staged[entry.path]:
                    said.append(f"git holds {entry.path} as it is in {record.world}. Check `git diff` and `git log`.")
    return said


def _backed_up(state: State) -> list[str]:
    return [name for name in globs.files_under(state.backups, state.backups) if not files.is_draft(name)]


def _save_orphans(state: State) -> list[str]:
    """Clear backups that have no journal. If any differs from the tree, the journal was deleted, so save them."""
    if not state.backups.exists():
        return []
    names = [
        n for n in _backed_up(state) if FileVersion.of_path(state.backups / n) != FileVersion.of_path(state.root / n)
    ]
    place = SavedVersions(state).put(state.backups, "backups") if names else None
    discard_backups(state)
    if not names:
        return []
    return [f"A killed run left no journal, and {', '.join(names)} may hold its mutation. Its backups are in {place}"]


def _give_up(state: State) -> list[str]:
    where = (
        f" The backups are saved in {SavedVersions(state).put(state.backups, 'backups')}"
        if state.backups.exists()
        else ""
    )
    state.journal.unlink()
    discard_backups(state)
    return [f"Kept the files as they are.{where}"]


def _restore_blindly(state: State) -> list[str]:
    """Restore without a journal. The backups are laid out as the tree is, which says where they belong."""
    said, timestamps, saved_versions = [], Timestamps(after_kill=True), SavedVersions(state)
    for name in _backed_up(state):
        path, backup = state.root / name, state.backups / name
        if not is_direct(path.parent):
            raise OSError(f"a folder on the way to {name} has become a link")
        if (now := FileVersion.of_path(path)) == FileVersion.of_path(backup):
            continue
        timestamps.remember(path)
        replaced = f" What was there is saved as {saved_versions.put(path, name)}" if now else ""
        files.copy(backup, path, durable=True)
        timestamps.renew(path)
        said.append(f"Restored {name}.{replaced}")
    state.journal.unlink()
    discard_backups(state)
    return [*said, "Files that the mutation created could not be told without the journal; see `git status`."]
