"""Hold in memory the tree as the edits so far have left it."""

import posixpath
import re

from twinhook.mutations.changes import Blob, Changes, FileChange, Read, Stale
from twinhook.mutations.text import decode

MAX_LINKS = 40
_LONGEST_NAME, _LONGEST_PATH = 255, 3072
"""In bytes. A path leaves room for the folder of the project, its backups or a copy."""


def trespass(path: str) -> str | None:
    """Why a normalised, root-relative path is out of bounds, if it is."""
    parts = re.split(r"[/\\]", path.casefold())  # Windows takes both, and a path means the same everywhere.
    if "\0" in path:
        return "holds a NUL character"
    spelled = path.encode(errors="replace")
    if len(spelled) > _LONGEST_PATH:
        return f"is longer than {_LONGEST_PATH} bytes"
    if any(len(name) > _LONGEST_NAME for name in spelled.split(b"/")):
        return f"has a name that is longer than {_LONGEST_NAME} bytes"
    if not parts[0] or ".." in parts or re.match("[a-z]:$", parts[0]):
        return "leaves the project"
    # Folded, because `.GIT` is `.git` on the usual macOS disk.
    return next((f"enters {name}" for name in (".git", ".twinhook") if name in parts), None)


class Draft:
    """Collects edits in memory, so that each sees the files as the ones before it left them."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._before: dict[str, Blob | None] = {}
        self._after: dict[str, Blob | None] = {}

    def get(self, path: str) -> Blob | None:
        if path not in self._before:
            self._before[path] = self._read(path)
        return self._after.get(path, self._before[path])

    def put(self, path: str, blob: Blob | None) -> None:
        self.get(path)
        self._after[path] = blob

    def changes(self) -> Changes:
        changes = (FileChange(path, self._before[path], after) for path, after in self._after.items())
        return tuple(change for change in changes if change.before != change.after)

    def existing(self, name: str, *, follow: bool) -> tuple[str, Blob]:
        path = self.resolve(name, follow=follow)
        blob = self.get(path)
        if blob is None:
            raise Stale("missing-file", f"{path} does not exist")
        return path, blob

    def add(self, name: str, blob: Blob) -> None:
        path = self.resolve(name, follow=False)
        if (there := self.get(path)) is not None:
            raise Stale("no-change" if there.data == blob.data else "no-match", f"{path} already exists")
        if any(other.startswith(f"{path}/") for other, made in self._after.items() if made):
            raise Stale("no-match", f"{path} is a folder")
        self.put(path, blob)

    def resolve(self, name: str, *, follow: bool) -> str:
        """Spell a path with no link among its folders, nor at its end if `follow`."""
        _require_inside(name, posixpath.normpath(name), "")
        here, pending, links = ".", name.split("/")[::-1], 0
        while pending:
            step = posixpath.normpath(posixpath.join(here, pending.pop()))
            _require_inside(name, step, " through a symlink")
            blob = self._unless_folder(step) if pending or follow else None
            if blob is None or not blob.is_link:
                if blob and pending:
                    raise Stale("missing-file", f"{name}: {step} is a file, not a folder")
                here = step
                continue
            links += 1
            if links > MAX_LINKS:
                raise Stale("missing-file", f"{name} is a loop of symlinks")
            if blob.data.startswith(b"/"):
                raise Stale("no-match", f"{name}: {step} is a symlink to an absolute path; name its target instead")
            pending += decode(blob.data).split("/")[::-1]
        return here

    def _unless_folder(self, path: str) -> Blob | None:
        try:
            return self.get(path)
        except Stale:
            return None


def _require_inside(name: str, path: str, how: str) -> None:
    if cause := trespass(path):
        raise Stale("no-match", f"{name} {cause}{how}")
