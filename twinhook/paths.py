"""Spell and follow paths alike on every system. A path inside a project is always written with `/`."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import PurePath

AnyPath = str | os.PathLike[str]

_HAS_JUNCTIONS = hasattr(os.stat_result, "st_reparse_tag")
_JUNCTION = 0xA0000003


def slashed(path: AnyPath) -> str:
    return os.fspath(path).replace(os.sep, "/")


def relative(path: AnyPath, start: AnyPath = os.curdir) -> str:
    """Spell a path from a folder. One on another drive starts with `..`, as any other outside that folder does."""
    try:
        return slashed(os.path.relpath(path, start))
    except ValueError:
        return posixpath.join("..", slashed(path))


def folders_above(name: str) -> list[str]:
    """List the folders that a relative path lies in, the nearest first. The top itself is none of them."""
    return [folder.as_posix() for folder in PurePath(name).parents[:-1]]


def is_link(path: AnyPath) -> bool:
    """Say whether a path is a symbolic link or a junction. Python takes a junction for a folder of its own."""
    if path.is_symlink() if isinstance(path, os.DirEntry) else os.path.islink(path):
        return True
    try:
        return _HAS_JUNCTIONS and getattr(os.lstat(path), "st_reparse_tag") == _JUNCTION  # noqa: B009
    except (OSError, ValueError):
        return False


def link_target(path: AnyPath) -> str:
    """Give a link's target as it is written, less the prefix that marks a long path."""
    target = os.readlink(path)
    return target.removeprefix("\\\\?\\") if target[5:6] == ":" else target


def is_real_folder(path: AnyPath) -> bool:
    is_folder = path.is_dir(follow_symlinks=False) if isinstance(path, os.DirEntry) else os.path.isdir(path)
    return is_folder and not is_link(path)


def walk(top: AnyPath, leaves_first: bool = False) -> Iterator[tuple[str, list[str], list[str]]]:
    """Do as `os.walk` does, but list every link among the files, and never enter one."""
    try:
        entries = list(os.scandir(top))
    except OSError:
        return
    is_folder = {entry.name: is_real_folder(entry) for entry in entries}
    folders = [name for name in is_folder if is_folder[name]]
    found = os.fspath(top), folders, [name for name in is_folder if not is_folder[name]]
    yield from () if leaves_first else [found]
    for name in folders:
        yield from walk(os.path.join(top, name), leaves_first)
    yield from [found] if leaves_first else ()
