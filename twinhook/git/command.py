"""Run git's plumbing. Hooks and private copies use this: importing GitPython costs more than their whole job."""

import functools
import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.process.environment import GIT_LOCAL
from twinhook.process.system import GIT_SETTINGS, OWN_GROUP

OLDEST = (2, 25)
_FATAL = (128, 129)
"""git's exit codes for a command that it cannot carry out, and for an option that it does not know."""
_PLAIN = ("core.splitIndex=false", "core.fsmonitor=false", f"core.hooksPath={os.devnull}", "log.showSignature=false")


class GitError(UsageError):
    """git has refused a command, or could not be started."""


def git(
    folder: Path, *args: str, input: bytes = b"", env: Mapping[str, str] | None = None, plain: bool = False
) -> bytes:
    """Run git in the repository at `folder`, whichever one a hook's environment names.

    Paths in `args` are not patterns. `plain` turns off the settings that start other programs or leave files behind.
    """
    settings = (*GIT_SETTINGS, *(_PLAIN if plain else ()))
    argv = ["git", *(word for setting in settings for word in ("-c", setting)), *args]
    base = {name: value for name, value in os.environ.items() if name not in GIT_LOCAL}
    base |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", **(env or {})}
    try:
        # Its own group, so that Ctrl-C reaches twinhook alone and is not taken for git's failure.
        done = subprocess.run(argv, cwd=folder, input=input, env=base, capture_output=True, **OWN_GROUP)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise GitError(f"Cannot run git in {folder}. Install git, and put it on PATH.") from error
    if done.returncode in _FATAL and args[0] != "version":
        require_supported()
    if done.returncode:
        raise GitError(f"`git {args[0]}` failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return bytes(done.stdout)


def is_turned_off(folder: Path, setting: str) -> bool:
    """Say whether git's settings hold `false` for a key. Without git or a valid value, they do not."""
    try:
        return line(git(folder, "config", "--bool", "--default", "true", "--get", setting)) == "false"
    except GitError:
        return False


def require_supported() -> None:
    """Refuse a git that is too old. This starts a process, so the idle hook gets here only after git has failed."""
    version = _version(os.environ.get("PATH"))
    if version and version < OLDEST:
        found, needed = (f"{major}.{minor}" for major, minor in (version, OLDEST))
        # Not a GitError, which callers may take for an answer.
        raise UsageError(f"git {found} is too old. Install git {needed} or later, and put it first on PATH.")


def is_at_least(wanted: tuple[int, int]) -> bool:
    """Say whether git has this version or a later one. One that names no version is taken to be new."""
    return (_version(os.environ.get("PATH")) or wanted) >= wanted


@functools.cache
def _version(_search_path: str | None) -> tuple[int, int] | None:
    found = re.search(rb"(\d+)\.(\d+)", git(Path(os.sep), "version"))
    return (int(found[1]), int(found[2])) if found else None


def line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")


def names(output: bytes) -> list[str]:
    """Split a `-z` listing into its entries."""
    return os.fsdecode(output).split("\0")[:-1]


def listing(entries: list[str]) -> bytes:
    return os.fsencode("".join(f"{entry}\0" for entry in entries))
