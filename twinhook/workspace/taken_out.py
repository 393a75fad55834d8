"""Keep a note of each mutant that someone took out of the tree, so that a later call knows it if it comes back."""

import json
from pathlib import Path
from typing import Literal, TypedDict

from twinhook.errors import TreeError
from twinhook.mutations.changes import Blob, FileChange, Stale
from twinhook.mutations.draft import trespass
from twinhook.workspace import files
from twinhook.workspace.outputs import is_direct
from twinhook.workspace.state import State
from twinhook.workspace.timestamps import Timestamps

_NOTE, _ORIGINAL = "note.json", "original"


class _StoredNote(TypedDict):
    """One such note, as it is on disk."""

    world: str
    path: str
    mutant: str | None
    """Its SHA-256, or None if the mutation removes the file."""
    has_original: bool


def note(state: State, world: str, change: FileChange) -> None:
    stored = _StoredNote(
        world=world, path=change.path, mutant=files.digest(change.after), has_original=change.before is not None
    )
    text = Blob(json.dumps(stored).encode())
    state.taken_out.mkdir(mode=0o700, exist_ok=True)
    folder = state.taken_out / files.FileVersion.of_blob(text).sha256[:12]
    if change.before:
        files.write(folder / _ORIGINAL, change.before, durable=True)
    files.write(folder / _NOTE, text, durable=True)


def settle(state: State, choice: Literal["keep", "restore"] | None) -> list[str]:
    """Deal with the noted mutants that are back, and give what was done. With no `choice` they are an error."""
    said, undecided = [], []
    for folder in sorted(state.taken_out.glob("*")):
        stored = _read(folder)
        if stored is None:
            continue
        name, world = stored["path"], stored["world"]
        if not files.holds(state.root / name, stored["mutant"]):
            continue
        if choice is None:
            undecided.append(f"The mutant of {name} ({world}) was taken out during an earlier run, and has come back.")
            continue
        if choice == "restore":
            put_back(state.root / name, _original(folder, stored), Timestamps(after_kill=True))
        said.append(f"Took the mutation {world} out of {name}." if choice == "restore" else f"Kept {name} as it is.")
        files.delete(folder)
    if undecided:
        advice = "`twinhook recover --restore` puts the original back. If the change is your own, use `--keep`."
        raise TreeError("\n".join([*undecided, advice]))
    return said


def put_back(path: Path, original: Blob | None, timestamps: Timestamps) -> None:
    """Replace a mutant by its original, which is None for a file that the mutation creates."""
    if not is_direct(path.parent):
        raise OSError(0, "a folder on its path has become a link")
    timestamps.remember(path)
    if original is None:
        path.unlink()
    else:
        files.write(path, original, durable=True)
    timestamps.renew(path)


def _read(folder: Path) -> _StoredNote | None:
    """None for a note that is damaged, or that a kill cut short."""
    try:
        data = json.loads((folder / _NOTE).read_bytes())
        stored = _StoredNote(
            world=data["world"], path=data["path"], mutant=data["mutant"], has_original=data["has_original"]
        )
        return None if trespass(stored["path"]) else stored
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _original(folder: Path, stored: _StoredNote) -> Blob | None:
    if not stored["has_original"]:
        return None
    try:
        original = files.reader(folder)(_ORIGINAL)
    except Stale:
        original = None
    if original is None:
        raise TreeError(
            f"The original of {stored['path']} is gone from {folder}. "
            "Take the mutation out by hand, or accept it with `twinhook recover --keep`."
        )
    return original
