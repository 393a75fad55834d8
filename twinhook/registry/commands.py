"""What a control's commands name. They are read, never run."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from twinhook.mutations.draft import trespass
from twinhook.registry.model import Command, Control

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
MAKES = ("make", "gmake")
PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"

_OPERATOR = re.compile(r"[();|&\n]+")
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--dir", "--cwd")


def words(command: Command | None) -> tuple[str, ...]:
    """A command's words, unquoted. In a string, shell operators such as `&&` and `|` are words of their own."""
    return tuple(word.strip("\n") for word in _tokens(command) if not word or word.strip("\n"))


def _tokens(command: Command | None) -> tuple[str, ...]:
    if not isinstance(command, str):
        return command or ()
    # shlex would end a word at any `#`, and swallow the line end after a comment.
    kept = r"""'[^']*'|"(?:[^"\\]|\\.)*+"|\\[^\n]"""
    line = re.sub(rf"({kept})|\\\n|(?<!\S)#[^\n]*", lambda found: found[1] or "", command, flags=re.DOTALL)
    lexer = shlex.shlex(line, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        return tuple(lexer)
    except ValueError:  # An odd quote, as in a here-document.
        return tuple(line.split())


def calls(command: Command | None, cwd: str, depth: int = 0) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each simple command with the root-relative folder that it runs in, through `cd` and `bash -c`."""
    parts: list[list[str]] = [[]]
    for word in _tokens(command):
        if isinstance(command, str) and _OPERATOR.fullmatch(word):
            parts.append([])
        else:
            parts[-1].append(word)
    for argv in filter(None, parts):
        if argv[0] in ("cd", "pushd") and len(argv) > 1:
            cwd = join(cwd, argv[-1])
            continue
        yield cwd, tuple(argv)
        if depth < 3 and (shell := arguments(tuple(argv), ("bash", "sh", "zsh", "dash"))):
            for option, script in pairwise(shell):
                if re.fullmatch("-[a-z]*c", option):
                    yield from calls(script, cwd, depth + 1)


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
    for folder, argv in calls(command, cwd):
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


def named_files(control: Control, root: Path) -> tuple[str, ...]:
    """The existing files of the project that the control's `run`, `setup` and `teardown` name."""
    paths = [
        path for command in (control.run, control.setup, control.teardown) for path in mentions(command, control.cwd)
    ]
    if control.pre_commit:
        paths += [PRE_COMMIT_CONFIG, join(control.cwd, PRE_COMMIT_CONFIG)]
    return tuple(path for path in dict.fromkeys(paths) if not trespass(path) and os.path.isfile(root / path))
