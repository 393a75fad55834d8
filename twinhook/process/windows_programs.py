"""Find the program that a command means on Windows, as Git's bash would, and spell its command line."""

import errno
import functools
import os
import re
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from identify.identify import parse_shebang_from_file

_NATIVE = (".exe", ".com", ".cmd", ".bat")
_IN_BASH = ("bash", "-o", "pipefail", "-c")
_NEEDS_A_SHELL = frozenset("|&;<>()$`*?[{~#!\n")
_SCRIPT = "TWINHOOK_COMMAND"


def which(program: str, cwd: Path, env: Mapping[str, str]) -> str | None:
    """Windows itself would search twinhook's own folder and PATH, and know no `#!` line."""
    folder, name = os.path.split(program)
    name = "python" if name == "python3" else name  # That name leads to the Store, if anywhere.
    folders = [cwd / folder] if folder else list(map(Path, search_path(env)))
    for each in folders:
        for home in (each, each.with_name("Scripts")) if each.name == "bin" else (each,):
            for path in (str(home / f"{name}{ending}") for ending in (*_NATIVE, "")):
                if os.path.isfile(path) and (path.lower().endswith(_NATIVE) or parse_shebang_from_file(path)):
                    return path
    return None


def search_path(env: Mapping[str, str]) -> list[str]:
    """Put Git's tools before Windows' own, whose `find` and `sort` are others, and whose `bash` starts WSL."""
    folders = list(filter(None, os.get_exec_path(env)))
    windows = Path(os.environ["SYSTEMROOT"])
    at = next((at for at, each in enumerate(folders) if Path(each).is_relative_to(windows)), len(folders))
    return [*folders[:at], *_gits_tools(os.environ.get("PATH", "")), *folders[at:]]


@functools.cache
def _gits_tools(path: str) -> list[str]:
    gits = (Path(folder, "git.exe") for folder in path.split(os.pathsep))
    homes = (home for git in gits if os.path.isfile(git) for home in git.parents)
    return [str(home / "usr/bin") for home in homes if os.path.isfile(home / "usr/bin/bash.exe")][:1]


def command_line(argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Give the line and the environment that start a command. Raises `FileNotFoundError` for a missing program."""
    words, env = list(argv), {**env, "PATH": os.pathsep.join(search_path(env))}
    if tuple(words[:-1]) == _IN_BASH:
        # bash would turn a crash's status into a small number, and it splits its command line by rules of its own.
        plain = _plain_words(words[-1])
        is_one_program = bool(plain) and which(plain[0], cwd, env) is not None
        env |= {} if is_one_program else {_SCRIPT: words[-1]}
        words = plain if is_one_program else [*_IN_BASH, f'eval "${_SCRIPT}"']
    program = _required(words[0], cwd, env)
    if not program.lower().endswith(_NATIVE):
        interpreter, *options = parse_shebang_from_file(program)
        words = [interpreter, *options, program.replace(os.sep, "/"), *words[1:]]
        program = _required(os.path.basename(interpreter), cwd, env)
    if program.lower().endswith((".cmd", ".bat")):
        # cmd would obey a `&` or a `%` on its line. It takes what a variable holds as it is, if that is in quotes.
        given = {f"{_SCRIPT}_{number}": _in_quotes(word) for number, word in enumerate([program, *words[1:]])}
        line = " ".join(f"%{name}%" for name in given)
        return f'"{os.environ["COMSPEC"]}" /d /v:off /s /c "{line}"', env | given
    return subprocess.list2cmdline([program, *words[1:]]), env


def _in_quotes(word: str) -> str:
    """Quote a word for cmd and for the program behind it. A plain one stays, since a batch file may compare it."""
    if re.fullmatch(r"[\w./:@+-]+", word):
        return word
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'


def _plain_words(script: str) -> list[str]:
    try:
        return shlex.split(script) if _NEEDS_A_SHELL.isdisjoint(script.strip()) else []
    except ValueError:  # bash will say what is wrong with the quotes.
        return []


def _required(program: str, cwd: Path, env: Mapping[str, str]) -> str:
    if found := which(program, cwd, env):
        return found
    advice = "; install Git for Windows" if program in ("bash", "sh") else ""
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT) + advice, program)
