"""The folders around a control's outputs, so that a restore removes only those that the control made."""

import os
from collections.abc import Sequence
from pathlib import Path

from twinhook import globs


def output_folders(root: Path, outputs: Sequence[str]) -> tuple[str, ...]:
    """The folders that exist on the way to each glob's fixed part, and the empty ones below it."""
    found: set[str] = set()
    for pattern in outputs:
        fixed = globs.fixed_part(pattern)
        found.update(str(up) for up in (fixed, *fixed.parents) if (root / up).is_dir())
        for parent, folders, names in os.walk(root / fixed):
            if not folders and not names:
                found.add(os.path.relpath(parent, root))
            folders[:] = [name for name in folders if name != ".git"]
    return tuple(sorted(found))
