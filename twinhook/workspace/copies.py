"""Private copies: kept between calls, and brought to a known content at the start of each.

They live in the user's cache folder. Below `.git`, jest and vitest would ignore them, and pytest and cargo would find
the original's settings in a parent folder.
"""

import contextlib
import hashlib
import itertools
import os
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from twinhook.errors import UsageError
from twinhook.git import borrowing, worktree
from twinhook.git.command import GitError
from twinhook.workspace import files, sharing
from twinhook.workspace.mirror import Mirror
from twinhook.workspace.stamps import Stamps
from twinhook.workspace.state import State, git_dir
from twinhook.workspace.tree import Tree


@dataclass(frozen=True)
class Snapshot:
    """Content that git holds: a commit, or what is staged."""

    tree: str
    head: str | None
    """The commit that `HEAD` names in the copy."""


class Copy:
    """Of a `Snapshot`, or with none of the work tree as it is."""

    def __init__(self, origin: Path, slot: Path, snapshot: Snapshot | None) -> None:
        self.origin = origin
        self.root = slot / "tree" / (origin.name or "project")
        self.snapshot = snapshot
        self.tree = Tree(State(self.root, slot), precious=False)
        self._slot = slot

    def refresh(self, outputs: Sequence[str] = ()) -> None:
        """Undo whatever earlier calls and their controls left. `outputs` are not shared with the original."""
        try:
            try:
                self._refresh(outputs)
            except (GitError, OSError):  # A control may have wrecked the copy, and a new one is cheap.
                files.delete(self.root)
                self._refresh(outputs)
        except OSError as error:
            raise _no_copy(error) from error

    def own(self, name: str) -> None:
        """Call before reading a file in order to change it."""
        sharing.unshare(self.origin, self.root, name)

    def _refresh(self, outputs: Sequence[str]) -> None:
        origin, root = self.origin, self.root
        in_git = git_dir(origin) is not None
        if not (root / ".git/config").exists():
            root.mkdir(parents=True, exist_ok=True)
            if in_git or shutil.which("git"):
                borrowing.init(root, origin if in_git else None)
        if self.snapshot:
            with ThreadPoolExecutor(1) as beside:
                listed = beside.submit(worktree.ignored, origin)
                _check_out(origin, root, self.snapshot, self.tree.stamps)
                ignored = listed.result()
        else:
            mirror = Mirror(origin, root, self._slot / "mirror.json", self.tree.stamps)
            ignored = mirror.update(set(worktree.ignored(origin) if in_git else ()))
            if in_git:
                borrowing.follow(root, origin, worktree.head(origin))
                borrowing.set_index(root, worktree.index_entries(origin))
        ignored = [name for name in ignored if not root.is_relative_to(origin / name)]
        sharing.share(origin, root, ignored, outputs)
        if (root / ".git").exists():
            borrowing.exclude(root, ignored)


def _check_out(origin: Path, root: Path, snapshot: Snapshot, stamps: Stamps) -> None:
    borrowing.follow(root, origin, snapshot.head)
    changed, extra = borrowing.differences(root, snapshot.tree)
    for name in extra:
        if not sharing.is_cache(root / name) or (root / name).is_symlink():
            files.delete(root / name)
    python = [root / name for name in changed if name.endswith((".py", ".pyi"))]
    for path in python:
        stamps.remember(path)
    borrowing.check_out(root, changed)
    for path in python:
        stamps.renew(path)
    nested = worktree.submodules(worktree.index_entries(root)) if (root / ".gitmodules").exists() else {}
    for name, commit in nested.items():
        if git_dir(origin / name):
            if not (root / name / ".git/config").exists():
                borrowing.init(root / name, origin / name)
            _check_out(origin / name, root / name, Snapshot(commit, commit), stamps)


def cache_folder() -> Path:
    return Path(os.environ.get("TWINHOOK_CACHE") or user_cache_path("twinhook")).resolve()


@contextlib.contextmanager
def lease(origin: Path, snapshot: Snapshot | None) -> Iterator[Copy]:
    """A copy that nobody else is using. It still has to be refreshed."""
    try:
        home = _home(origin)
        for number in itertools.count():
            slot = home / f"{'git' if snapshot else 'work'}-{number}"
            slot.mkdir(exist_ok=True)
            lock = FileLock(slot / "lock", thread_local=False)
            with contextlib.suppress(Timeout):
                lock.acquire(blocking=False)
                break
    except OSError as error:
        raise _no_copy(error) from error
    try:
        yield Copy(origin, slot, snapshot)
    finally:
        lock.release()


def _home(origin: Path) -> Path:
    copies = cache_folder() / "copies"
    home = copies / hashlib.sha256(os.fsencode(origin)).hexdigest()[:12]
    if not (home / "origin").exists():
        home.mkdir(parents=True, exist_ok=True, mode=0o700)
        for note in copies.glob("*/origin"):
            with contextlib.suppress(OSError):  # Copies of projects that are gone.
                if (named := note.read_bytes()) and not os.path.exists(named):
                    files.delete(note.parent)
        (home / "origin").write_bytes(os.fsencode(origin))
    return home


def _no_copy(error: OSError) -> UsageError:
    return UsageError(
        f"Cannot make a private copy in {cache_folder()}: {error}. "
        "Mend that, or set TWINHOOK_CACHE to a writable folder with enough room."
    )
