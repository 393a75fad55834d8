"""Make a private copy equal to the user's work tree, copying only what differs from last time."""

import contextlib
import json
import os
import shutil
import stat
from collections.abc import Collection
from pathlib import Path

from twinhook.workspace import files
from twinhook.workspace.sharing import is_cache, is_installed
from twinhook.workspace.stamps import Stamps


class Mirror:
    def __init__(self, origin: Path, copy: Path, memory: Path, stamps: Stamps) -> None:
        self._origin = origin
        self._copy = copy
        self._memory = memory
        self._stamps = stamps
        self._before: dict[str, str] = {}
        self._now: dict[str, str] = {}
        self._passed_over: list[str] = []

    def update(self, ignored: Collection[str]) -> list[str]:
        """Gives what it left to be shared: the `ignored` things, and installed packages."""
        with contextlib.suppress(OSError, ValueError):
            self._before = json.loads(self._memory.read_bytes())
        self._folder("", ignored)
        self._memory.write_text(json.dumps(self._now))
        return self._passed_over

    def _folder(self, folder: str, ignored: Collection[str]) -> None:
        wanted = {".git"} if not folder else set()
        for entry in os.scandir(self._origin / folder):
            name, source = folder + entry.name, Path(entry.path)
            is_folder = entry.is_dir(follow_symlinks=False)
            if entry.name == ".git" or (is_folder and is_cache(source)) or self._copy.is_relative_to(source):
                continue
            if name in ignored or (is_folder and is_installed(source)):
                self._passed_over.append(name)
            elif is_folder:
                place = self._copy / name
                if place.is_symlink() or not place.is_dir():
                    files.delete(place)
                    place.mkdir()
                self._folder(f"{name}/", ignored)
                wanted.add(entry.name)
            elif entry.is_symlink() or entry.is_file():
                self._file(name, entry)
                wanted.add(entry.name)
        for extra in set(os.listdir(self._copy / folder)) - wanted:
            if not is_cache(self._copy / folder / extra):
                files.delete(self._copy / folder / extra)

    def _file(self, name: str, source: os.DirEntry[str]) -> None:
        place, version = os.path.join(self._copy, name), _version(source.stat(follow_symlinks=False))
        with contextlib.suppress(FileNotFoundError):
            if self._before.get(name) == f"{version} {_version(os.lstat(place))}":
                self._now[name] = self._before[name]
                return
        path = Path(place)
        self._stamps.remember(path)
        files.delete(path)
        if source.is_symlink():
            target = Path(os.readlink(source))
            inside = target.is_relative_to(self._origin)
            path.symlink_to(self._copy / target.relative_to(self._origin) if inside else target)
        else:
            shutil.copy(source, path)
            self._stamps.renew(path)
        self._now[name] = f"{version} {_version(path.lstat())}"


def _version(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{stat.S_IMODE(status.st_mode)}"
