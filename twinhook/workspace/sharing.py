"""Give a private copy the ignored things that its controls need.

Installed packages and anything large are linked. The rest is copied, so that a mutant's build stays in the copy.
Caches are neither: each copy grows its own.
"""

import contextlib
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from twinhook import globs

MOST_FILES_COPIED = 500
MOST_BYTES_COPIED = 16 << 20
"""For each ignored file or folder."""

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".twinhook"})
_LONG_AGO = 946_684_800
"""The time of what is copied: a build of the user's tree must not pass for a build of the copy's."""


def is_installed(path: Path) -> bool:
    return path.name == "node_modules" or (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists()


def is_cache(path: Path) -> bool:
    return path.name in CACHES or (os.path.exists(path / "CACHEDIR.TAG") and not is_installed(path))


def share(origin: Path, copy: Path, ignored: Iterable[str], outputs: Sequence[str]) -> None:
    for name in ignored:
        source, place = origin / name, copy / name
        if is_cache(source) or globs.matches(name, outputs) or os.path.lexists(place):
            continue
        with contextlib.suppress(OSError):  # Sockets, unreadable files, and files that have just gone.
            place.parent.mkdir(parents=True, exist_ok=True)
            if not place.parent.resolve().is_relative_to(copy):
                continue
            if source.name == "node_modules" and _links_to_project(origin, source):
                _link_packages(origin, copy, source)
            elif source.is_symlink() or is_installed(source) or _is_large(source):
                place.symlink_to(source)
            else:
                _copy(origin, copy, name, outputs)
    for pattern in outputs:
        unshare(origin, copy, str(globs.fixed_part(pattern)), outputs)


def unshare(origin: Path, copy: Path, name: str, outputs: Sequence[str] = ()) -> None:
    """Make a path the copy's own, so that writing to it cannot reach the user's tree."""
    for part in (*reversed(Path(name).parents[:-1]), Path(name)):
        source, place = origin / part, copy / part
        if not place.is_symlink() or Path(os.readlink(place)) != source:
            continue
        place.unlink()
        if source.is_dir():
            place.mkdir()
            for child in source.iterdir():
                if not globs.matches(str(part / child.name), outputs):
                    (place / child.name).symlink_to(child)
        elif not outputs:
            shutil.copy(source, place)


def _is_large(source: Path) -> bool:
    if not source.is_dir():
        return source.stat().st_size > MOST_BYTES_COPIED
    count = size = 0
    for parent, _, names in os.walk(source):
        count += len(names)
        size += sum(os.lstat(os.path.join(parent, name)).st_size for name in names[:MOST_FILES_COPIED])
        if count > MOST_FILES_COPIED or size > MOST_BYTES_COPIED:
            return True
    return False


def _copy(origin: Path, copy: Path, name: str, outputs: Sequence[str]) -> None:
    source, place = origin / name, copy / name
    if source.is_dir():
        place.mkdir()
        share(origin, copy, (f"{name}/{child}" for child in os.listdir(source)), outputs)
    elif source.is_file():
        shutil.copy(source, place)
        os.utime(place, (_LONG_AGO, _LONG_AGO))


def _is_group(path: Path) -> bool:
    return (path.name == ".bin" or path.name.startswith("@")) and path.is_dir()


def _workspace_target(origin: Path, package: Path) -> Path | None:
    """npm and pnpm link a workspace's packages into node_modules."""
    if package.is_symlink() and (target := package.resolve()).is_relative_to(origin):
        inside = target.relative_to(origin)
        return None if "node_modules" in inside.parts else inside
    return None


def _links_to_project(origin: Path, folder: Path) -> bool:
    return any(
        _links_to_project(origin, child) if _is_group(child) else _workspace_target(origin, child)
        for child in folder.iterdir()
    )


def _link_packages(origin: Path, copy: Path, folder: Path) -> None:
    place = copy / folder.relative_to(origin)
    place.mkdir()
    for child in folder.iterdir():
        if _is_group(child):
            _link_packages(origin, copy, child)
        else:
            inside = _workspace_target(origin, child)
            (place / child.name).symlink_to(copy / inside if inside else child)
