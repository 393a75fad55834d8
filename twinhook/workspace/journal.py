"""Write and read the journal, which says what is changed in a tree.

It reaches the disk before the first byte changes.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TypedDict

from twinhook.errors import TreeError
from twinhook.mutations.changes import Blob
from twinhook.workspace import files
from twinhook.workspace.files import FileVersion
from twinhook.workspace.native import disk
from twinhook.workspace.state import State

FORMAT = 1


@dataclass(frozen=True)
class JournalEntry:
    """One changed file, with the versions by which a restore knows its original and its mutant."""

    path: str
    original: FileVersion | None
    mutant: FileVersion | None
    output: bool = False
    """The control generates it, so any content is expected."""


@dataclass(frozen=True)
class Journal:
    """All that one world has changed in a tree."""

    world: str
    entries: tuple[JournalEntry, ...]
    folders: tuple[str, ...] = ()
    """Those made for the mutant's files."""
    outputs: tuple[str, ...] = ()
    """Globs. A file that they cover and that has no entry is new."""
    output_folders: tuple[str, ...] = ()
    """The folders that were there before, among those that hold or could hold outputs."""


# The keys on disk. A journal that an older release wrote must still be read, so they never change within a format.
class _StoredVersion(TypedDict):
    """The version of a file, as it is on disk."""

    sha256: str
    mode: int


class _StoredEntry(TypedDict):
    """A `JournalEntry` as it is on disk."""

    path: str
    original: _StoredVersion | None
    mutant: _StoredVersion | None
    output: bool


class _StoredJournal(TypedDict):
    """The file also has the key `sha256`, a digest of these."""

    format: int
    world: str
    entries: list[_StoredEntry]
    folders: list[str]
    outputs: list[str]
    output_folders: list[str]


class UnreadableJournal(TreeError):
    """The journal is damaged or from a later release, so nothing can be restored from it."""


def write(state: State, journal: Journal, durable: bool) -> None:
    data = _stored(journal)
    files.write(state.journal, Blob(json.dumps({**data, "sha256": _digest(data)}, indent=1).encode()), durable)
    if durable:
        disk.flush(state.folder)


def require_no_mutation(state: State) -> None:
    """Raise if a mutation is applied. A caller without the tree's lock would take the mutant for the user's file."""
    if record := read(state):
        raise TreeError(f"The tree holds {record.world} right now. Wait for that run, or use `twinhook recover`.")


def read(state: State) -> Journal | None:
    try:
        data = json.loads(state.journal.read_bytes())
        if data["format"] > FORMAT:
            raise TreeError(
                f"{state.journal} was left by a newer twinhook (format {data['format']}). "
                f"Upgrade and run `twinhook recover`. The originals are in {state.backups}"
            )
        if data.pop("sha256") != _digest(data):
            raise ValueError("damaged")
        return _loaded(data)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise UnreadableJournal(
            f"An earlier run was cut short, and its journal cannot be read: {state.journal}\n"
            f"A mutation may still be applied. The originals are in {state.backups}\n"
            "Put them back with `twinhook recover --restore`, or accept the tree as it is with `--keep`."
        ) from error


def _stored(journal: Journal) -> _StoredJournal:
    entries = [
        _StoredEntry(
            path=entry.path,
            original=_stored_version(entry.original),
            mutant=_stored_version(entry.mutant),
            output=entry.output,
        )
        for entry in journal.entries
    ]
    return _StoredJournal(
        format=FORMAT,
        world=journal.world,
        entries=entries,
        folders=list(journal.folders),
        outputs=list(journal.outputs),
        output_folders=list(journal.output_folders),
    )


def _loaded(stored: _StoredJournal) -> Journal:
    entries = tuple(
        JournalEntry(
            path=_inside(entry["path"]),
            original=_loaded_version(entry["original"]),
            mutant=_loaded_version(entry["mutant"]),
            output=entry["output"],
        )
        for entry in stored["entries"]
    )
    return Journal(
        world=stored["world"],
        entries=entries,
        folders=tuple(map(_inside, stored["folders"])),
        outputs=tuple(map(_inside, stored["outputs"])),
        output_folders=tuple(map(_inside, stored["output_folders"])),
    )


def _stored_version(version: FileVersion | None) -> _StoredVersion | None:
    return None if version is None else _StoredVersion(sha256=version.sha256, mode=version.mode)


def _loaded_version(stored: _StoredVersion | None) -> FileVersion | None:
    return None if stored is None else FileVersion(stored["sha256"], int(stored["mode"]))


def _digest(data: Mapping[str, object]) -> str:
    """A checksum of the journal. With one wrong letter in a path, a restore would overwrite another file."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def _inside(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError(path)
    return path
