"""The note that says what is changed in a tree right now. It reaches the disk before the first byte changes."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import PurePosixPath

from twinhook.errors import TreeError
from twinhook.mutations.changes import Blob
from twinhook.workspace import files
from twinhook.workspace.files import FileVersion
from twinhook.workspace.state import State

FORMAT = 1


@dataclass(frozen=True)
class JournalEntry:
    path: str
    original: FileVersion | None
    mutant: FileVersion | None
    output: bool = False
    """The control generates it, so any content is expected."""


@dataclass(frozen=True)
class Journal:
    world: str
    entries: tuple[JournalEntry, ...]
    folders: tuple[str, ...] = ()
    """Those made for the mutant's files."""
    outputs: tuple[str, ...] = ()
    """Globs. A file that they cover and that has no entry is new."""
    output_folders: tuple[str, ...] = ()
    """The folders that were there before, among those that hold or could hold outputs."""


class UnreadableJournal(TreeError):
    pass


def write(state: State, journal: Journal, durable: bool) -> None:
    data = {"format": FORMAT, **asdict(journal)}
    files.write(state.journal, Blob(json.dumps({**data, "sha256": _digest(data)}, indent=1).encode()), durable)
    if durable:
        files.flush(state.folder)


def require_no_mutation(state: State) -> None:
    """For those who read the tree without its lock, and would take a mutant for the user's file."""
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
        entries = tuple(
            JournalEntry(_inside(entry["path"]), _print(entry["original"]), _print(entry["mutant"]), entry["output"])
            for entry in data["entries"]
        )
        lists = (tuple(map(_inside, data[key])) for key in ("folders", "outputs", "output_folders"))
        return Journal(data["world"], entries, *lists)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise UnreadableJournal(
            f"An earlier run was cut short, and its journal cannot be read: {state.journal}\n"
            f"A mutation may still be applied. The originals are in {state.backups}\n"
            "Put them back with `twinhook recover --restore`, or accept the tree as it is with `--keep`."
        ) from error


def _digest(data: dict[str, object]) -> str:
    """One wrong letter in a path would turn a restore on an innocent file."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def _print(data: dict[str, str] | None) -> FileVersion | None:
    return None if data is None else FileVersion(data["sha256"], int(data["mode"]))


def _inside(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError(path)
    return path
