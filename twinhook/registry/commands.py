"""What a control's commands name. They are read, never run."""

import os
import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from twinhook.mutations.draft import trespass
from twinhook.registry.model import Command, Control
from twinhook.registry.shell import skimmed

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
MAKES = ("make", "gmake")
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"

_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--dir", "--cwd")


def located(command: Command | None, cwd: str, depth: int = 0) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each call with the root-relative folder that it runs in, through `cd` and `bash -c`."""
    for argv in map(tuple, skimmed(command or ())):
        if argv[0] in ("cd", "pushd") and len(argv) > 1:
            cwd = join(cwd, argv[-1])
            continue
        yield cwd, argv
        if depth < 3 and (shell := arguments(argv, ("bash", "sh", "zsh", "dash"))):
            for option, script in pairwise(shell):
                if re.fullmatch("-[a-z]*c", option):
                    yield from located(script, cwd, depth + 1)


def arguments(argv: tuple[str, ...], programs: tuple[str, ...]) -> tuple[str, ...] | None:
    """What follows one of `programs`, which may stand behind a wrapper such as `env` or `uv run`."""
    return next((argv[at + 1 :] for at, word in enumerate(argv) if posixpath.basename(word) in programs), None)


def work_folder(cwd: str, args: tuple[str, ...]) -> str:
    """Where make or a package manager works, after `-C` or `--prefix`."""
    for word, following in pairwise((*args, ".")):
        option, _, value = word.partition("=")
        if option in _FOLDER_OPTIONS or word.startswith("-C"):
            cwd = join(cwd, (value or following) if option in _FOLDER_OPTIONS else word[2:])
    return cwd


def join(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def mentions(command: Command | None, cwd: str) -> Iterator[str]:
    """Every root-relative path that a command may mean, whether it exists or not."""
    for folder, argv in located(command, cwd):
        for before, word in pairwise(("", *argv)):
            word = re.sub(r"^\$(PWD|\{PWD\})/", "", word)
            names = [word, word.partition("::")[0], word.partition("=")[2]]
            if before == "-m" or (before == "unittest" and "/" not in word):
                names += _module_files(word)
            yield from (join(folder, name) for name in dict.fromkeys(names) if name)
        if (args := arguments(argv, MAKES)) is not None:
            yield from (join(work_folder(folder, args), name) for name in MAKEFILES)
        if (args := arguments(argv, PACKAGE_MANAGERS)) is not None:
            yield join(work_folder(folder, args), "package.json")
        if arguments(argv, ("pre-commit", "pre_commit")) is not None:
            yield PRE_COMMIT_CONFIG


def _module_files(module: str) -> list[str]:
    """A module's own file, or that of the module which holds it if it names a test class or method."""
    parts = module.split(".")
    paths = [f"{top}{'/'.join(parts[:length])}" for top in ("", "src/") for length in range(len(parts), 0, -1)]
    return [path + end for path in paths for end in (".py", "/__main__.py")] if all(parts) else []


def named_paths(control: Control) -> list[str]:
    """All that the control's `run`, `setup` and `teardown` may name, whether it exists or not."""
    commands = (control.run, control.setup, control.teardown)
    paths = [path for command in commands for path in mentions(command, control.cwd)]
    if control.pre_commit:
        paths += [PRE_COMMIT_CONFIG, join(control.cwd, PRE_COMMIT_CONFIG)]
    return list(dict.fromkeys(paths))


def named_files(control: Control, root: Path) -> tuple[str, ...]:
    """Those of `named_paths` that are files of the project."""
    return tuple(path for path in named_paths(control) if not trespass(path) and os.path.isfile(root / path))
