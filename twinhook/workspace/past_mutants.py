"""Undo a mutant that comes back later in the same run, as from a stash or an editor's buffer."""

from dataclasses import dataclass, field
from pathlib import Path

from twinhook.errors import TreeError
from twinhook.mutations.changes import Blob, Changes
from twinhook.workspace import files, taken_out
from twinhook.workspace.state import State
from twinhook.workspace.timestamps import Timestamps

_MOST_FILES = 50
"""Each is looked at after every world, so only the latest are remembered."""


@dataclass
class _MutatedFile:
    """A file's original, and the mutants that it has held."""

    path: Path
    original: Blob | None
    worlds: dict[str | None, str] = field(default_factory=dict)
    """The name of each world, by the digest of its mutant."""
    stamp: files.Stamp | None = None
    """As it was when the file was last seen to hold no mutant."""


class PastMutants:
    """Remembers the mutants of one run, and looks whether a file holds one again."""

    def __init__(self, state: State, timestamps: Timestamps) -> None:
        self._state = state
        self._timestamps = timestamps
        self._files: dict[str, _MutatedFile] = {}

    def remember(self, world: str, changes: Changes) -> None:
        """Call once the changes are restored."""
        for change in changes:
            known = self._files.pop(change.path, None)
            if known is None or known.original != change.before:
                known = _MutatedFile(self._state.root / change.path, change.before)
            known.worlds[files.digest(change.after)] = world
            self._files[change.path] = known
        for name in list(self._files)[:-_MOST_FILES]:
            del self._files[name]

    def undo_returned(self, only: str | None = None) -> list[str]:
        """Put the original back wherever a past mutant is, and say so. Call it while no mutation is applied."""
        notices = []
        for name in self._files.keys() & {only} if only else self._files:
            known = self._files[name]
            stamp = files.stamp(known.path)
            if stamp and stamp == known.stamp:
                continue
            world = next((world for digest, world in known.worlds.items() if files.holds(known.path, digest)), None)
            if world is None:
                known.stamp = stamp
                continue
            self._put_back(name, known.original, world)
            notices.append(f"The mutant of {name} ({world}) came back after its restore. The original is back again.")
        return notices

    def _put_back(self, name: str, original: Blob | None, world: str) -> None:
        try:
            taken_out.put_back(self._state.root / name, original, self._timestamps)
        except OSError as error:
            raise TreeError(
                f"The mutant of {name} ({world}) came back after its restore, and cannot be undone: "
                f"{error.strerror}. Take it out by hand; `git diff` shows it."
            ) from error
