"""Private copies: kept between calls, and brought to a known content at the start of each.

They live in the user's cache folder. Below `.git`, jest and vitest would ignore them, and pytest and cargo would find
the original's settings in a parent folder.
"""

import contextlib
import hashlib
import itertools
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from twinhook.errors import UsageError
from twinhook.git import copy_repository, worktree
from twinhook.git.command import GitError
from twinhook.registry.locate import git_dir
from twinhook.workspace import files, sharing
from twinhook.workspace.mirror import Mirror
from twinhook.workspace.state import State
from twinhook.workspace.timestamps import Timestamps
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
        self.outputs: tuple[str, ...] = ()
        """The globs that are not shared with the original."""
        self.sandbox_cache = slot / "sandbox-cache"
        self._slot = slot
        self._distrusted = slot / "distrusted"

    def refresh(self, outputs: Sequence[str] = ()) -> None:
        """Undo whatever earlier calls and their controls left. `outputs` are not shared from now on."""
        self.outputs = tuple(dict.fromkeys((*self.outputs, *outputs)))
        try:
            if self._distrusted.exists():
                files.delete(self.root)
                files.delete(self.sandbox_cache)
                self._distrusted.unlink()
            try:
                self._refresh()
            except (GitError, OSError):  # A control may have wrecked the copy, and a new one is cheap.
                files.delete(self.root)
                self._refresh()
        except (OSError, RecursionError) as error:
            raise _no_copy(error) from error

    def distrust(self) -> None:
        """Call before contained code runs here. Nothing that it leaves, not even a cache, meets git or a later run."""
        try:
            self._distrusted.touch()
        except OSError as error:
            raise _no_copy(error) from error

    def own(self, name: str) -> None:
        """Call before reading a file in order to change it."""
        sharing.unshare(self.origin, self.root, name)

    def _refresh(self) -> None:
        origin, root = self.origin, self.root
        in_git = git_dir(origin) is not None
        root.mkdir(parents=True, exist_ok=True)
        mirror = Mirror(origin, root, self._slot / "mirror.json", self.tree.timestamps, self.outputs)
        if self.snapshot:
            with ThreadPoolExecutor(1) as beside:
                listed = beside.submit(_ignored, origin)
                shared = _check_out(origin, root, self.snapshot, self.tree.timestamps, listed.result)
        else:
            shared = mirror.work_tree(_ignored(origin) if in_git else ())
            for name in ["", *mirror.nested] if in_git else mirror.nested:
                _repository(origin / name, root / name, worktree.head(origin / name))
                copy_repository.set_index(root / name, worktree.index_entries(origin / name))
            if not in_git and shutil.which("git"):
                _repository(None, root, None)
        mirror.share(shared)
        if (root / ".git").exists():
            copy_repository.exclude(root, shared)


def _ignored(origin: Path) -> set[str]:
    return sharing.whole(origin, worktree.ignored(origin))


def _repository(origin: Path | None, root: Path, head: str | None) -> None:
    if not copy_repository.is_as_made(root) or (root / ".git/objects/info/alternates").exists() != bool(origin):
        files.delete(root / ".git")
        copy_repository.init(root, origin)
    if origin:
        copy_repository.follow(root, origin, head)


def _check_out(
    origin: Path, root: Path, snapshot: Snapshot, timestamps: Timestamps, ignored: Callable[[], set[str]]
) -> list[str]:
    """Gives the `ignored` things whose place the snapshot leaves free."""
    _repository(origin, root, snapshot.head)
    changed, extra = copy_repository.differences(root, snapshot.tree)
    kept = ignored().intersection(extra)
    for name in set(extra) - kept:
        if not sharing.is_cache(root / name) or (root / name).is_symlink():
            files.delete(root / name)
    python = [root / name for name in changed if name.endswith((".py", ".pyi"))]
    for path in python:
        timestamps.remember(path)
    copy_repository.check_out(root, changed)
    for path in python:
        timestamps.renew(path)
    nested = worktree.submodules(worktree.index_entries(root)) if (root / ".gitmodules").exists() else {}
    for name, commit in nested.items():
        if git_dir(origin / name):
            _check_out(origin / name, root / name, Snapshot(commit, commit), timestamps, set)
    # git can replace a kept file by a folder of the snapshot, or the other way round.
    if kept:
        kept -= {str(up) for name in changed for up in (Path(name), *Path(name).parents)}
    return sorted(name for name in ignored() if name in kept or not os.path.lexists(root / name))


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


def _no_copy(error: Exception) -> UsageError:
    return UsageError(
        f"Cannot make a private copy in {cache_folder()}: {error}. "
        "Mend that, or set TWINHOOK_CACHE to a writable folder with enough room."
    )
