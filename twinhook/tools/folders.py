"""Tell what a folder is for: installed packages, a tool's cache, or a build that cannot be moved."""

import os
from pathlib import Path

from twinhook.tools import specs

PACKAGES = "node_modules"
CACHES = frozenset({".twinhook", *(name for spec in specs() for name in spec.project_caches)})

_MARKS_OF_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_MARKS_OF_TOX = (".tox-info.json", ".tox-config1")
_MARKS_OF_FIXED_BUILD = ("CMakeCache.txt", "meson-info")


def is_environment(path: Path) -> bool:
    """Whether this is a venv or a conda environment."""
    return _holds(path, *_MARKS_OF_ENVIRONMENT)


def is_vendor(path: Path) -> bool:
    """Whether this is where Composer has installed packages."""
    return path.name == "vendor" and _holds(path, "autoload.php")


def is_installed(path: Path) -> bool:
    """Whether this folder holds installed packages, which a private copy may link to."""
    if path.name == PACKAGES or is_vendor(path):
        return True
    if is_environment(path):
        return not _holds(path, *_MARKS_OF_TOX)
    return _holds(path, "specifications") and _holds(path, "gems")


def is_cache(path: Path) -> bool:
    """Whether a tool makes this folder again by itself. Each private copy grows its own."""
    if path.name in CACHES:
        return True
    return _holds(path, "CACHEDIR.TAG", *_MARKS_OF_TOX) and not is_installed(path)


def is_fixed_build(path: Path) -> bool:
    """Whether this build folder names its sources by absolute path, so that a copy of it would build the original."""
    return _holds(path, *_MARKS_OF_FIXED_BUILD)


def is_installed_program(path: Path) -> bool:
    """Whether this file is a program that finds its libraries from where it lies."""
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):
        return False
    return path.parent.name in ("bin", "sbin") or any(map(is_installed, path.parents))


def packages_above(project: Path) -> Path | None:
    """Find the packages that a project gets from a parent folder, as a worktree inside its main checkout does."""
    return next((up / PACKAGES for up in project.parents if os.path.isdir(up / PACKAGES)), None)


def _holds(folder: Path, *names: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)
