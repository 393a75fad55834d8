"""Finish the restore of a run that was killed. The caller holds the tree's lock."""

import contextlib
from typing import Literal

from twinhook import globs
from twinhook.errors import TreeError
from twinhook.workspace import files, journal
from twinhook.workspace.files import Print
from twinhook.workspace.restore import Restore, discard_backups, save
from twinhook.workspace.stamps import Stamps
from twinhook.workspace.state import State

Choice = Literal["keep", "restore"]
_UNREAD = "guardian.txt"


def recover_for_killed(state: State) -> None:
    """The guardian's restore, moments after the kill. Nobody is listening, so its notices wait in a file."""
    record = journal.read(state)
    if record and (notices := Restore(state, record, Stamps(), {}).overwriting()):
        with contextlib.suppress(OSError), (state.folder / _UNREAD).open("a", errors="surrogateescape") as file:
            file.write("\n".join(notices) + "\n")


def recover(state: State, choice: Choice | None = None) -> list[str]:
    """Gives what was done: nothing, if the tree was whole.

    Any time may have passed, so a file that is neither mutant nor original is newer work and needs a `choice`.
    """
    try:
        said = _recover(state, choice)
        unread = state.folder / _UNREAD
        if unread.exists():
            said.append(unread.read_text(errors="surrogateescape").rstrip())
            unread.unlink()
    except OSError as error:
        raise TreeError(f"Cannot recover: {error}. The originals are in {state.backups}") from error
    return said


def _recover(state: State, choice: Choice | None) -> list[str]:
    try:
        record = journal.read(state)
    except journal.UnreadableJournal:
        if choice is None:
            raise
        return _restore_blindly(state) if choice == "restore" else _give_up(state)
    if record is None:
        return []
    restore = Restore(state, record, Stamps(), {})
    newer = [] if choice == "restore" else restore.changed_by_others()
    try:
        said = restore.overwriting(leave=frozenset(entry.path for entry in newer), save_outputs=True)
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


def _give_up(state: State) -> list[str]:
    where = f" The backups are saved in {save(state, state.backups, 'backups')}" if state.backups.exists() else ""
    state.journal.unlink()
    discard_backups(state)
    return [f"Kept the files as they are.{where}"]


def _restore_blindly(state: State) -> list[str]:
    """Without a journal, the backups' own layout says where they belong."""
    said, stamps = [], Stamps()
    for name in globs.files_under(state.backups, state.backups):
        path, backup = state.root / name, state.backups / name
        if (now := Print.of_path(path)) == Print.of_path(backup):
            continue
        stamps.remember(path)
        replaced = f" What was there is saved as {save(state, path, name)}" if now else ""
        files.copy(backup, path, durable=True)
        stamps.renew(path)
        said.append(f"Restored {name}.{replaced}")
    state.journal.unlink()
    discard_backups(state)
    return [*said, "Files that the mutation created could not be told without the journal; see `git status`."]
