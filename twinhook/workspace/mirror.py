"""Make a private copy equal to the user's work tree, copying only what differs from last time."""

import contextlib
import json
import os
import shutil
import stat
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from twinhook import globs
from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.registry.locate import git_dir
from twinhook.workspace import files, sharing
from twinhook.workspace.sharing import is_cache, is_installed
from twinhook.workspace.timestamps import Timestamps

_LONG_AGO = 946_684_800
"""The time of ignored files: a build of the user's tree must not pass for a build of the copy's."""
_OUT_OF_REACH = (FileNotFoundError, PermissionError)
"""What has just gone, or cannot be read, is of no use to a control either."""


class Mirror:
    def __init__(self, origin: Path, copy: Path, memory: Path, timestamps: Timestamps, outputs: Sequence[str]) -> None:
        self._origin = origin
        self._copy = copy
        self._memory = memory
        self._timestamps = timestamps
        self._outputs = outputs
        self._before: dict[str, str] = {}
        self._now: dict[str, str] = {}
        self._ignored: set[str] = set()
        self._passed_over: list[str] = []
        self.nested: list[str] = []
        """The folders that are repositories of their own."""
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._before = dict(json.loads(memory.read_bytes()))

    def work_tree(self, ignored: Collection[str]) -> list[str]:
        """Gives what it left to `share`: the `ignored` things, and installed packages."""
        self._ignored = set(ignored)
        self._folder("", shared=False)
        return self._passed_over

    def share(self, names: Iterable[str]) -> None:
        """The last step. Whatever the copy has under these names is replaced."""
        for name in names:
            place = self._copy / name
            if Path(os.path.realpath(place.parent)) != place.parent or place.parent.is_file():
                continue
            place.parent.mkdir(parents=True, exist_ok=True)
            if not self._share(name) and (place.is_symlink() or not is_cache(place)):
                files.delete(place)
        self._memory.write_text(json.dumps(self._now))

    def _share(self, name: str) -> bool:
        source = self._origin / name
        if globs.matches(name, self._outputs) or self._copy.is_relative_to(source):
            return False
        with contextlib.suppress(*_OUT_OF_REACH):
            if (way := sharing.way(source)) == "link":
                sharing.link(self._origin, self._copy, name, self._outputs)
                return True
            return way == "copy" and self._entry(name, shared=True)
        return False

    def _folder(self, folder: str, shared: bool) -> None:
        entries = list(os.scandir(self._origin / folder))
        names = {entry.name for entry in entries}
        wanted = {".git"} if not folder or (not shared and ".git" in names and self._note_nested(folder)) else set()
        for entry in entries:
            name, is_folder = folder + entry.name, entry.is_dir(follow_symlinks=False)
            if entry.name == ".git" and not shared:
                continue
            if is_folder and (is_cache(Path(entry)) or self._copy.is_relative_to(entry)):
                continue
            installed = is_folder and is_installed(Path(entry))
            if shared and (installed or globs.matches(name, self._outputs)):
                kept = self._share(name)
            elif installed or name in self._ignored:
                self._passed_over.append(name)
                kept = True
            else:
                kept = self._entry(name, shared)
            if kept:
                wanted.add(entry.name)
        for extra in (self._copy / folder / name for name in set(os.listdir(self._copy / folder)) - wanted):
            if extra.is_symlink() or not is_cache(extra):
                files.delete(extra)

    def _note_nested(self, folder: str) -> bool:
        source = self._origin / folder
        with contextlib.suppress(GitError):
            if git_dir(source):
                self._ignored.update(folder + name for name in sharing.whole(source, worktree.ignored(source)))
                self.nested.append(folder)
                return True
        return False

    def _entry(self, name: str, shared: bool) -> bool:
        source, place = os.path.join(self._origin, name), os.path.join(self._copy, name)
        try:
            status = os.lstat(source)
            if stat.S_ISDIR(status.st_mode):
                files.make_folder(Path(place))
                self._folder(f"{name}/", shared)
            elif stat.S_ISLNK(status.st_mode) or stat.S_ISREG(status.st_mode):
                self._file(name, place, f"{_version(status)} {shared}", shared)
            else:
                return False
        except _OUT_OF_REACH as error:
            if os.path.normpath(error.filename or place) != source:
                raise
            return False
        return True

    def _file(self, name: str, place: str, version: str, shared: bool) -> None:
        with contextlib.suppress(FileNotFoundError):
            if self._before.get(name) == f"{version} {_version(os.lstat(place))}":
                self._now[name] = self._before[name]
                return
        source, path = self._origin / name, Path(place)
        self._timestamps.remember(path)
        files.delete(path)
        if source.is_symlink():
            path.symlink_to(self._target(source))
        else:
            shutil.copy(source, path)
            self._timestamps.renew(path)
            if shared and path.suffix not in (".py", ".pyi"):
                os.utime(path, (_LONG_AGO, _LONG_AGO))
        self._now[name] = f"{version} {_version(path.lstat())}"

    def _target(self, link: Path) -> Path | str:
        """A link into the project leads into the copy, and any other to where it led before."""
        written = os.readlink(link)
        target = Path(os.path.normpath(link.parent / written))
        if not target.is_relative_to(self._origin):
            return target
        return self._copy / target.relative_to(self._origin) if os.path.isabs(written) else written


def _version(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{stat.S_IMODE(status.st_mode)}"
