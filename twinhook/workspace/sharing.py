"""How a private copy gets each ignored thing that its controls may need.

Installed packages and large data are linked. The rest is copied, so that a mutant's build stays in the copy.
Caches and large builds are neither: each copy grows its own.
"""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from twinhook import globs
from twinhook.workspace import files

MOST_FILES_COPIED = 10_000
MOST_BYTES_COPIED = 256 << 20
"""For each ignored file or folder."""

CACHES = frozenset({"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".twinhook"})
_NAMES_OF_BUILDS = re.compile(r"(?i)([._]?(build|dist|target|out|output|obj|bin|next|nuxt|gradle)([-_.].*)?)")
_BUILDS_TIED_TO_THEIR_PLACE = ("CMakeCache.txt", "meson-info")
_WRITTEN_AMONG_PACKAGES = (".cache", ".vite", ".vitest", ".vite-temp", ".tmp")


def is_installed(path: Path) -> bool:
    return path.name == "node_modules" or _holds(path, "pyvenv.cfg", "conda-meta")


def is_cache(path: Path) -> bool:
    return path.name in CACHES or (_holds(path, "CACHEDIR.TAG") and not is_installed(path))


def _holds(folder: Path, *names: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def whole(origin: Path, ignored: Iterable[str]) -> set[str]:
    """A venv or a cache that ignores itself from within is listed by git piece by piece."""
    names = set(ignored)
    folders = {str(up) for name in names for up in Path(name).parents[:-1]}
    units = {name for name in folders if is_installed(origin / name) or is_cache(origin / name)}
    return {name for name in names | units if units.isdisjoint(map(str, Path(name).parents))}


def way(source: Path) -> Literal["copy", "link"] | None:
    if source.is_symlink():
        return "copy"
    if is_installed(source):
        return "link"
    if is_cache(source) or _holds(source, *_BUILDS_TIED_TO_THEIR_PLACE):
        return None
    if not _is_large(source):
        return "copy"
    built = _NAMES_OF_BUILDS.fullmatch(source.name) if source.is_dir() else os.access(source, os.X_OK)
    return None if built else "link"


def _is_large(source: Path) -> bool:
    if not source.is_dir():
        return source.stat().st_size > MOST_BYTES_COPIED
    count = size = 0
    for parent, folders, names in os.walk(source):
        folders[:] = [name for name in folders if not (is_installed(path := Path(parent, name)) or is_cache(path))]
        count += len(names)
        size += sum(os.lstat(os.path.join(parent, name)).st_size for name in names[:MOST_FILES_COPIED])
        if count > MOST_FILES_COPIED or size > MOST_BYTES_COPIED:
            return True
    return False


def link(origin: Path, copy: Path, name: str, outputs: Sequence[str]) -> None:
    """One link, or a folder of links where the copy will write or must differ. It replaces what is there."""
    source, place = origin / name, copy / name
    if source.is_symlink():
        _point(place, _workspace_package(origin, copy, source) or source)
    elif (_holds_packages(source) or _may_hold_outputs(source, name, outputs)) and source.is_dir():
        files.make_folder(place)
        left_out = _WRITTEN_AMONG_PACKAGES if source.name == "node_modules" else ()
        children = [c for c in os.scandir(source) if c.name not in left_out]
        children = [c for c in children if not (outputs and globs.matches(f"{name}/{c.name}", outputs))]
        for extra in set(os.listdir(place)) - {child.name for child in children}:
            files.delete(place / extra)
        for child in children:
            if outputs or child.is_symlink() or child.name[0] in ".@":
                link(origin, copy, f"{name}/{child.name}", outputs)
            else:  # A thousand packages, at every commit.
                _point(f"{place}/{child.name}", child.path)
    else:
        _point(place, source)


def _point(place: Path | str, target: Path | str) -> None:
    if not os.path.islink(place) or os.readlink(place) != str(target):
        files.delete(Path(place))
        os.symlink(target, place)


def _holds_packages(path: Path) -> bool:
    in_a_group = path.parent.name == "node_modules" and (path.name == ".bin" or path.name.startswith("@"))
    return path.name == "node_modules" or in_a_group


def _workspace_package(origin: Path, copy: Path, package: Path) -> Path | None:
    """npm and pnpm link a workspace's packages into node_modules."""
    target = Path(os.path.realpath(package))
    if target.is_relative_to(origin) and "node_modules" not in (inside := target.relative_to(origin)).parts:
        return copy / inside
    return None


def _may_hold_outputs(source: Path, name: str, outputs: Sequence[str]) -> bool:
    for pattern in outputs:
        fixed = globs.fixed_part(pattern)
        reaches_down = len(Path(pattern).parts) > len(fixed.parts) + 1 and Path(name).is_relative_to(fixed)
        among_packages = "node_modules" in Path(name).parts or is_installed(source)
        if fixed.is_relative_to(name) or (reaches_down and not among_packages):
            return True
    return False


def unshare(origin: Path, copy: Path, name: str) -> None:
    """Make a path the copy's own, so that writing to it cannot reach the user's tree."""
    for part in (*reversed(Path(name).parents[:-1]), Path(name)):
        source, place = origin / part, copy / part
        if not place.is_symlink():
            continue
        if Path(os.readlink(place)) != source or not place.parent.resolve().is_relative_to(copy):
            return
        place.unlink()
        if source.is_dir():
            place.mkdir()
            for child in source.iterdir():
                (place / child.name).symlink_to(child)
        elif source.exists():
            shutil.copy(source, place)
