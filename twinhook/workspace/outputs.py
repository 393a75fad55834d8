"""Find the files that a control's `outputs` cover, and the folders around them. No link is followed."""

import contextlib
import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from twinhook import globs, paths


def real_outputs(root: Path, outputs: Iterable[str]) -> tuple[str, ...]:
    """A glob that starts with a link to a folder of the project, spelled by way of that folder."""

    def real(pattern: str) -> str:
        fixed = globs.fixed_part(pattern)
        folder, rest = Path(os.path.realpath(root / fixed)), Path(pattern).parts[len(fixed.parts) :]
        if folder == root / fixed or root not in folder.parents or not rest:
            return pattern
        return "/".join([globs.escape(folder.relative_to(root).as_posix()), *rest])

    return tuple(map(real, outputs))


def output_files(root: Path, outputs: Sequence[str]) -> list[str]:
    """The files that the globs cover. What lies behind a link that a control made is not its output."""
    found = ((name, root / name) for name in globs.expand(root, outputs))
    return [name for name, path in found if is_direct(path.parent) and (paths.is_link(path) or path.is_file())]


def is_direct(folder: Path) -> bool:
    """Whether there is no link on the way to a folder."""
    return os.path.realpath(folder) == str(folder)


def output_folders(root: Path, outputs: Sequence[str]) -> tuple[str, ...]:
    """The folders that exist on the way to each glob's fixed part, and the empty ones below it."""
    found: set[str] = set()
    for fixed in {globs.fixed_part(pattern) for pattern in outputs}:
        found.update(up.as_posix() for up in (fixed, *fixed.parents) if os.path.isdir(root / up))
        for parent, folders, names in paths.walk(root / fixed) if is_direct(root / fixed) else ():
            if not folders and not names:
                found.add(paths.relative(parent, root))
            folders[:] = [name for name in folders if name not in (".git", ".twinhook")]
    return tuple(sorted(found))


def restore_folders(root: Path, outputs: Sequence[str], before: Collection[str], emptied: Iterable[str]) -> None:
    """Remove the empty folders that the control made, and bring back those that it removed."""
    old = {up for name in before for up in (Path(name), *Path(name).parents)}
    covered = (name for name in output_folders(root, outputs) if globs.matches(name, outputs))
    for name in sorted({*emptied, *covered}, reverse=True):
        with contextlib.suppress(OSError):
            for folder in (up for up in (Path(name), *Path(name).parents[:-1]) if up not in old):
                (root / folder).rmdir()
    for name in before:
        with contextlib.suppress(OSError):
            if globs.matches(name, outputs) and is_direct(root / name):
                (root / name).mkdir(parents=True, exist_ok=True)
