"""Let a hook find twinhook and the project's programs, also under a GUI client, whose PATH is bare.

A settings file is committed, so it cannot hold a path of this machine. `install` keeps those in the git dir.
"""

import contextlib
import json
import os
import shlex
import shutil
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from twinhook.git import staged
from twinhook.hooks.settings_files import writing
from twinhook.mutations.changes import Blob
from twinhook.paths import slashed
from twinhook.tools.user_environment import activated, user_environment
from twinhook.workspace import files

FOLDER = "twinhook/bin"
_NOTED = "environment.json"
SEARCH = f'PATH="$PATH:$(git rev-parse --git-common-dir)/{FOLDER}"'
"""Goes before `twinhook` in a shell command."""


def write(root: Path) -> None:
    """Note this interpreter, and the environment that `install` was run in."""
    folder = staged.common_folder(root) / FOLDER
    script = f'#!/bin/sh\nexec {shlex.quote(slashed(sys.executable))} -P -m twinhook "$@"\n'
    noted = {name: value for name, value in user_environment().items() if name in ("PATH", "VIRTUAL_ENV")}
    with writing(folder):
        files.write(folder / "twinhook", Blob(os.fsencode(script), stat.S_IFREG | 0o755))
        files.write(folder / _NOTED, Blob(json.dumps(noted | {"interpreter": sys.executable}).encode()))


def is_found(root: Path) -> bool:
    """Say whether a command that starts with `SEARCH` finds a twinhook that runs."""
    return bool(shutil.which("twinhook")) or os.access(_noted(root).get("interpreter", ""), os.X_OK)


def restore_environment(root: Path) -> None:
    """Give this process, and so its controls, the environment that the user has in a terminal."""
    os.environ.update(activated(root, _noted(root)))


@contextlib.contextmanager
def environment_of(root: Path, fallback: Path) -> Iterator[None]:
    """Restore a work tree's environment for a while. What it lacks comes from `fallback`."""
    before = dict(os.environ)
    try:
        restore_environment(root)
        restore_environment(fallback)
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _noted(root: Path) -> dict[str, str]:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads((staged.common_folder(root) / FOLDER / _NOTED).read_bytes()))
    return {}
