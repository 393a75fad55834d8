"""Bring a private copy to a known content: the work tree as it is, a commit, or what is staged."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from twinhook.git import copy_index, copy_repository, worktree
from twinhook.git.command import GitError, require_supported
from twinhook.locate import git_dir
from twinhook.mutations.changes import Blob
from twinhook.paths import folders_above, is_link, link_target
from twinhook.tools.build_folders import build_settings
from twinhook.workspace import copy_cache, files, kept_programs, links
from twinhook.workspace.mirror import Mirror, discard, ignored
from twinhook.workspace.sharing import Sharing
from twinhook.workspace.state import State
from twinhook.workspace.timestamps import Timestamps, is_cached_by_second
from twinhook.workspace.tree import Tree


@dataclass(frozen=True)
class Snapshot:
    """Content that git holds: a commit, or what is staged."""

    tree: str
    head: str | None
    """The commit that `HEAD` names in the copy."""


class Copy:
    """A private copy of a `Snapshot`, or with none of the work tree. It is kept between calls."""

    def __init__(self, origin: Path, slot: Path, snapshot: Snapshot | None) -> None:
        self.origin = origin
        self.slot = slot
        self.root = slot / "tree" / (origin.name or "project")
        self.snapshot = snapshot
        self.tree = Tree(State(self.root, slot), precious=False)
        self.builds = slot / "builds"
        """For the build folders that the user keeps outside the project."""
        self.warm_cache = slot / "warm"
        self.sandbox_cache = slot / "sandbox-cache"
        self.outputs: tuple[str, ...] = ()
        """The globs that are not shared with the original."""
        self.build_settings: list[str] = []
        """Its files that may name a build folder."""
        self.linked: list[str] = []
        """The installed packages and the paths in `share`, which lead to the user's own."""
        self.left_out: list[str] = []
        """What was too large to copy."""
        self.ignored: list[str] = []
        """What git ignores in the user's tree."""
        self.shared: list[Path] = []
        """The user's own files and folders that `share` opens to this copy."""
        self._names: list[str] = []
        self._repositories: list[Path] = []
        self._outside = slot / "outside"
        self._trusted = slot / "trusted"

    @property
    def own_folders(self) -> list[Path]:
        """All that a control must be able to write for this copy to serve it, apart from what is `shared`."""
        return [self.root.parent, self._outside, self.builds, self.warm_cache, kept_programs.home()]

    def refresh(self, outputs: Sequence[str] = (), share: Sequence[str] = (), sandboxed: bool = False) -> None:
        """Undo whatever earlier calls and their controls left. `outputs` are not shared from now on."""
        self.outputs = tuple(dict.fromkeys((*self.outputs, *outputs)))
        try:
            if not self._trusted.exists():
                self._start_again()
            try:
                self._refresh(share, sandboxed)
            except (GitError, OSError):  # A control may have wrecked the copy, and a new one is cheap.
                self._start_again()
                self._refresh(share, sandboxed)
        except (OSError, RecursionError) as error:
            raise copy_cache.no_copy(error) from error

    def distrust(self) -> None:
        """Prepare for untrusted code: remove git settings that may be secret, and have the next refresh start again.

        Nothing that such code leaves, not even a cache, then meets git or a later run.
        """
        try:
            if self._trusted.exists():
                for repository in self._repositories:
                    copy_repository.forget_secrets(repository)
                self._trusted.unlink()
        except OSError as error:
            raise copy_cache.no_copy(error) from error

    def own(self, name: str) -> None:
        """Replace any link to the user's tree on the way to a file. Call it before the file is read to be changed."""
        links.unshare(self.origin, self.root, name)

    def put(self, name: str, blob: Blob | None) -> None:
        """Write or remove one file, until the next refresh."""
        path = self.root / name
        self.own(name)
        self.tree.timestamps.remember(path)
        if blob:
            files.write(path, blob)
        else:
            files.delete(path)
        self.tree.timestamps.renew(path)

    def _start_again(self) -> None:
        for folder in (self.root.parent, self._outside, self.builds, self.sandbox_cache, self.slot / "size"):
            files.delete(folder)
        self._trusted.touch()

    def _refresh(self, share: Sequence[str], sandboxed: bool) -> None:
        origin, root = self.origin, self.root
        root.mkdir(parents=True, exist_ok=True)
        self._repositories = []
        mirror = Mirror(origin, root, self._outside, self.slot / "mirror.json", self.tree.timestamps)
        if self.snapshot:
            self._names = []
            with ThreadPoolExecutor(1) as beside:
                listed = beside.submit(ignored, origin)
                passed_over = self._check_out("", self.snapshot, mirror, listed.result)
        else:
            passed_over = mirror.work_tree(ignored(origin) if git_dir(origin) else ())
            self._names = list(mirror.copied)
        sharing = Sharing(mirror, self.outputs, share, sandboxed)
        sharing.fill(passed_over, mirror.symlinks, self._names)
        mirror.save()
        self.build_settings = build_settings(chain(self._names, mirror.copied))
        self.linked, self.left_out, self.shared = sharing.linked, sharing.left_out, sharing.shared
        self.ignored = passed_over
        for name in mirror.repositories:
            with contextlib.suppress(GitError):  # A broken repository among the data is no reason to stop.
                self._follow_work_tree(Path(mirror.source(name)), Path(mirror.place(name)))
        if not self.snapshot and git_dir(origin):
            self._follow_work_tree(origin, root)
        elif not self.snapshot and shutil.which("git"):
            _ensure_repository(None, root)
        if (root / ".git").exists():
            copy_repository.exclude(root, origin, passed_over)
            copy_index.hide_changes(root, sharing.retargeted)

    def _follow_work_tree(self, source: Path, place: Path) -> None:
        """Give a copied work tree a repository with the original's HEAD and index."""
        _ensure_repository(source, place)
        self._repositories.append(place)
        settings = copy_repository.follow(place, source, worktree.head(source))
        copy_index.take_over(place, source, settings.is_sparse)

    def _check_out(self, folder: str, snapshot: Snapshot, mirror: Mirror, ignored: Callable[[], set[str]]) -> list[str]:
        """Check out the project, or its submodule at `folder`. Gives the `ignored` names that the snapshot lacks."""
        origin, root = self.origin / folder, self.root / folder
        _ensure_repository(origin, root)
        self._repositories.append(root)
        settings = copy_repository.follow(root, origin, snapshot.head)
        copy_index.read_tree(root, snapshot.tree)
        with ThreadPoolExecutor(1) as beside:
            if_unmarked = beside.submit(copy_index.differences, root)
            index = copy_index.settle_marks(root, origin if settings.is_sparse else None)
        for name in index.outside_sparse_set:
            _remove_with_empty_folders(root, name)
        changed, extra = copy_index.differences(root) if index.has_had_marks else if_unmarked.result()
        kept = ignored().intersection(extra)
        for name in set(extra) - kept:
            discard(root / name)
        if settings.promisor:
            copy_index.fetch_missing(root, settings.promisor, snapshot.tree, [index.ids[name] for name in changed])
        _write_files(root, changed, self.tree.timestamps)
        self._names += [folder + name for name in index.ids] if folder else index.ids
        for name in index.symlinks:
            if is_link(root / name):
                mirror.symlinks[folder + name] = link_target(root / name)
        for name in index.submodules:
            if git_dir(origin / name):
                self._check_out(f"{folder}{name}/", Snapshot(index.ids[name], index.ids[name]), mirror, set)
        if kept:  # git can replace a kept file by a folder of the snapshot, or the other way round.
            kept -= {up for name in changed for up in (name, *folders_above(name))}
        return sorted(name for name in ignored() if name in kept or not os.path.lexists(root / name))


def _ensure_repository(origin: Path | None, root: Path) -> None:
    if not copy_repository.is_as_made(root, origin):
        files.delete(root / ".git")
        copy_repository.init(root, origin)


def _write_files(root: Path, names: list[str], timestamps: Timestamps) -> None:
    cached = [root / name for name in names if is_cached_by_second(name)]
    for path in cached:
        timestamps.remember(path)
    copy_index.check_out(root, names)
    for path in cached:
        timestamps.renew(path)


def _remove_with_empty_folders(root: Path, name: str) -> None:
    path = str(root / name)
    if not os.path.lexists(path) or os.path.realpath(os.path.dirname(path)) != os.path.dirname(path):
        return
    files.delete(Path(path))
    with contextlib.suppress(OSError):  # It stops at the root at the latest, which holds `.git`.
        os.removedirs(os.path.dirname(path))


@contextlib.contextmanager
def lease(origin: Path, snapshot: Snapshot | None) -> Iterator[Copy]:
    """Reserve a copy that nobody else is using. It still has to be refreshed."""
    if git_dir(origin):
        require_supported()
    with copy_cache.reserve(origin, "git" if snapshot else "work") as slot:
        yield Copy(origin, slot, snapshot)
