"""Run git's plumbing. Hooks and private copies use this: importing GitPython costs more than their whole job."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.process.environment import GIT_LOCAL

_PLAIN = ("core.splitIndex=false", "core.fsmonitor=false", f"core.hooksPath={os.devnull}", "log.showSignature=false")


class GitError(UsageError):
    pass


def git(
    folder: Path, *args: str, input: bytes = b"", env: Mapping[str, str] | None = None, plain: bool = False
) -> bytes:
    """In the repository at `folder`, whichever one a hook's environment names. Paths in `args` are not patterns.

    `plain` turns off the user's settings that would start other programs or leave files behind.
    """
    argv = ["git", *(word for setting in _PLAIN if plain for word in ("-c", setting)), *args]
    # Settings given in the environment, such as safe.directory, name no repository.
    base = {name: value for name, value in os.environ.items() if name not in GIT_LOCAL or name == "GIT_CONFIG_COUNT"}
    base |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1", **(env or {})}
    try:
        # Its own group, so that Ctrl-C reaches twinhook alone and is not taken for git's failure.
        done = subprocess.run(argv, cwd=folder, input=input, env=base, capture_output=True, process_group=0)
    except FileNotFoundError as error:
        raise GitError(f"Cannot run git in {folder}. Install git, and put it on PATH.") from error
    if done.returncode:
        raise GitError(f"`git {args[0]}` failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def line(output: bytes) -> str:
    return os.fsdecode(output).removesuffix("\n")


def names(output: bytes) -> list[str]:
    """The entries of a `-z` listing."""
    return os.fsdecode(output).split("\0")[:-1]


def listing(entries: list[str]) -> bytes:
    return os.fsencode("".join(f"{entry}\0" for entry in entries))
