"""Copy files from the user's tree into a private copy, skipping those that are the same as last time."""

import contextlib
import json
import os
import shutil
import stat
from collections.abc import Collection, Iterable
from pathlib import Path

from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.locate import git_dir
from twinhook.paths import folders_above, is_link, is_real_folder, link_target
from twinhook.tools.folders import is_cache, is_installed
from twinhook.workspace import files
from twinhook.workspace.timestamps import Timestamps, is_cached_by_second

_LONG_AGO = 946_684_800
"""The time given to ignored files, so that a build of the user's tree does not pass for a build of the copy."""
OUT_OF_REACH = (FileNotFoundError, PermissionError)
"""A file that has just gone, or cannot be read, is skipped. A control could not use it either."""


def ignored(repository: Path) -> set[str]:
    """List what git ignores. A venv or a cache that ignores itself from within is named whole, not piece by piece."""
    names = set(worktree.ignored(repository))
    folders = {up for name in names for up in folders_above(name)}
    whole = {name for name in folders if is_installed(repository / name) or is_cache(repository / name)}
    return {name for name in names | whole if whole.isdisjoint(folders_above(name))}


class Mirror:
    """A name is a path from the project's root, or the absolute path of something outside it that a link leads to."""

    def __init__(self, origin: Path, copy: Path, outside: Path, memory: Path, timestamps: Timestamps) -> None:
        self.origin = origin
        self.copy = copy
        self._outside = outside
        self._memory = memory
        self._timestamps = timestamps
        self._before: dict[str, str] = {}
        self.copied: dict[str, str] = {}
        """Each file, with the versions of its source and of its copy."""
        self.symlinks: dict[str, str] = {}
        """The links that `work_tree` met, with their targets as written. It does not make them."""
        self.repositories: list[str] = []
        """The nested repositories that were met. Their `.git` is not copied."""
        self._ignored: set[str] = set()
        self._passed_over: list[str] = []
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._before = dict(json.loads(memory.read_bytes()))

    def source(self, name: str) -> str:
        return os.path.join(self.origin, name)

    def place(self, name: str) -> str:
        if not os.path.isabs(name):
            return os.path.join(self.copy, name)
        drive, rest = os.path.splitdrive(name)
        return os.path.join(self._outside, drive.strip(":\\"), rest.lstrip(os.sep))

    def work_tree(self, ignored: Collection[str]) -> list[str]:
        """Copy the work tree. Gives what it passed over: the `ignored` things, and installed packages."""
        self._ignored = set(ignored)
        self._folder("")
        return self._passed_over

    def file(self, name: str, status: os.stat_result, backdated: bool = False) -> bool:
        """Copy one regular file. False if it is out of reach."""
        source, place = self.source(name), self.place(name)
        version = f"{_version(status)} {backdated}"
        with contextlib.suppress(FileNotFoundError):
            if self._before.get(name) == f"{version} {_version(os.lstat(place))}":
                self.copied[name] = self._before[name]
                return True
        path = Path(place)
        self._timestamps.remember(path)
        files.delete(path)
        try:
            shutil.copy(source, path)
        except OUT_OF_REACH as error:
            if error.filename != source:
                raise
            return False
        self._timestamps.renew(path)
        if backdated and not is_cached_by_second(name):
            os.utime(path, (_LONG_AGO, _LONG_AGO))
        self.copied[name] = f"{version} {_version(path.lstat())}"
        return True

    def keep_only(self, folder: str, wanted: Iterable[str]) -> None:
        """Delete the other entries of one of the copy's folders."""
        place = self.place(folder)
        for extra in set(os.listdir(place)).difference(wanted):
            discard(Path(place, extra))

    def save(self) -> None:
        self._memory.write_text(json.dumps(self.copied))

    def _folder(self, folder: str) -> bool:
        try:
            entries = list(os.scandir(self.source(folder)))
        except OUT_OF_REACH:
            return False
        files.make_folder(Path(self.place(folder)))
        has_git = any(entry.name == ".git" for entry in entries)
        wanted = [".git"] if not folder or (has_git and self._note_repository(folder)) else []
        for entry in entries:
            if entry.name != ".git" and self._entry(f"{folder}/{entry.name}" if folder else entry.name, entry):
                wanted.append(entry.name)
        self.keep_only(folder, wanted)
        return True

    def _entry(self, name: str, entry: os.DirEntry[str]) -> bool:
        """Whether the copy has, or is going to get, this entry."""
        is_folder = is_real_folder(entry)
        if name in self._ignored or (is_folder and is_installed(Path(entry))):
            self._passed_over.append(name)
            return True
        if is_folder:
            return not (is_cache(Path(entry)) or self.copy.is_relative_to(entry)) and self._folder(name)
        try:
            if is_link(entry):
                self.symlinks[name] = link_target(entry)
                return True
            status = os.lstat(entry)  # What a folder's listing says of a file may be old on Windows.
        except OUT_OF_REACH:
            return False
        return stat.S_ISREG(status.st_mode) and self.file(name, status)

    def _note_repository(self, folder: str) -> bool:
        source = self.origin / folder
        with contextlib.suppress(GitError):
            if git_dir(source):
                self._ignored.update(f"{folder}/{name}" for name in ignored(source))
                self.repositories.append(folder)
                return True
        return False


def discard(place: Path) -> None:
    """Delete something from a copy, unless it is a cache that the copy has grown itself."""
    if is_link(place) or not is_cache(place):
        files.delete(place)


def _version(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{stat.S_IMODE(status.st_mode)}"
