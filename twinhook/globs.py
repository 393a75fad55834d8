"""The one glob dialect: `*`, `**`, `?`, `[...]` and `{a,b}`. A glob that names a folder covers all that is in it."""

import functools
import itertools
import os
import re
from collections.abc import Iterable
from pathlib import Path

from twinhook import paths
from twinhook.errors import UsageError

MOST_ALTERNATIVES = 1000


def _flags() -> int:
    from wcmatch import glob  # Late: most runs have no glob, and the import is slow.

    return glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX


@functools.cache
def fault(pattern: str) -> str | None:
    """Why a glob cannot be used, if it cannot."""
    if "{" not in pattern:
        return None
    import bracex

    try:
        for _ in bracex.iexpand(pattern, keep_escapes=True, limit=MOST_ALTERNATIVES):
            pass
    except (bracex.ExpansionLimitException, RecursionError, OverflowError, ValueError):
        return f"has braces that nest too deep or give over {MOST_ALTERNATIVES} names; use `*` or `[0-9]` instead"
    return None


def _require_usable(patterns: Iterable[str]) -> None:
    for pattern in patterns:
        if cause := fault(pattern):
            raise UsageError(f"The glob {pattern[:120]!r} {cause}.")


def escape(path: str) -> str:
    """A glob that stands for just this path."""
    return re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", path)


@functools.cache
def regex(globs: tuple[str, ...]) -> re.Pattern[str]:
    """A pattern whose `match` accepts the root-relative paths that `globs` cover."""
    if not globs:
        return re.compile(r"(?!)")
    from wcmatch import glob

    _require_usable(globs)
    bare = [pattern.rstrip("/") for pattern in globs]
    covering = ["**" if pattern == "." else f"{pattern}/**" for pattern in bare]
    return re.compile("|".join(glob.translate(bare + covering, flags=_flags(), limit=0)[0]))


def matches(path: str, globs: Iterable[str]) -> bool:
    return regex(tuple(globs)).match(path) is not None


def fixed_part(glob: str) -> Path:
    """The leading names of a glob that hold no wildcard."""
    return Path(*itertools.takewhile(lambda part: not re.search(r"[*?\[{]", part), glob.split("/")))


def expand(root: Path, globs: Iterable[str]) -> list[str]:
    """The files and links under `root` that `globs` cover, sorted, and never one in `.git` or `.twinhook`."""
    patterns = list(globs)
    if not patterns:
        return []
    from wcmatch import glob

    _require_usable(patterns)
    found: set[str] = set()
    for name in glob.iglob(patterns, flags=_flags(), root_dir=root, limit=0):
        path = root / name
        found.update(files_under(root, path) if paths.is_real_folder(path) else [paths.slashed(os.path.normpath(name))])
    return sorted(name for name in found if _PRIVATE.isdisjoint(name.split("/")))


def files_under(root: Path, folder: Path) -> list[str]:
    """Root-relative names of the files and links below `folder`. Links are not followed."""
    found = []
    for parent, folders, files in paths.walk(folder):
        folders[:] = [name for name in folders if name not in _PRIVATE]
        found += [paths.relative(os.path.join(parent, name), root) for name in files]
    return found


_PRIVATE = frozenset({".git", ".twinhook"})
