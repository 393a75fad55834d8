"""See through the programs that only start another: `env`, `npx`, `uv run`, `python -m`, `npm test`."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from twinhook.registry.commands import PACKAGE_MANAGERS
from twinhook.registry.model import Command
from twinhook.registry.shell import Call, calls, replaced
from twinhook.tools.package_json import package_scripts

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PYTHON = re.compile(r"(python|pypy)[\d.]*t?$")
_UV = (
    "--with --with-editable --with-requirements --python -p --group --only-group --no-group --extra --package"
    " --project --directory --env-file --from --index --resolution"
)
_NPX = "-p --package --prefix"
_NODE_COVERAGE = "-r --reporter -x --exclude -n --include --lines --branches --functions --statements -o"
# Each wrapper, and those of its options that take a value.
_WRAPPERS = {
    "env": "-u --unset -C --chdir",
    "xargs": "-n -P -I -L -d -a",
    "nice": "-n",
    "coverage run": "--source --include --omit --rcfile --data-file --context --concurrency",
    "node": "-r --require --import --loader",
    **dict.fromkeys(("exec", "time", "command", "cross-env"), ""),
    **dict.fromkeys(("npx", "pnpx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _NPX),
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), _UV),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "rye run", "pipx run"), "--spec -p -C"),
    **dict.fromkeys(("c8", "nyc"), _NODE_COVERAGE),
}
_FOLDER_OPTIONS = ("--prefix", "-C", "--dir", "--cwd")
_OTHER_PACKAGES = ("-w", "--workspace", "--workspaces", "-ws", "-r", "--recursive", "--filter", "-F")
_PREAMBLE = ("cd", "export", "set")
_DEEPEST = 4


@dataclass(frozen=True)
class Started:
    """A program that a command starts in the end."""

    words: tuple[str, ...]
    """Without wrappers, and with a bare name first."""
    assigned: frozenset[str]
    """The variables that are set on the way to it."""
    alone: bool
    """Its exit code is the command's."""
    consumed: bool


def started(command: Command, cwd: Path, depth: int = 0) -> Iterator[Started]:
    """Every program of a command, through package scripts and `sh -c`."""
    parts = calls(command)
    alone = all(call.words[0] in _PREAMBLE and call.then in ("&&", ";", "\n") for call in parts[:-1])
    assigned: frozenset[str] = frozenset()
    for call in parts:
        at, words = unwrapped(call.words)
        settings = call.words if call.words[0] == "export" else call.words[:at]
        assigned |= {word.partition("=")[0] for word in settings if _ASSIGNMENT.match(word)}
        if call.words[0] == "cd":
            cwd = cwd / call.words[-1]
        if not words or words[0] in _PREAMBLE:
            continue
        last = alone and call.then != "&" and not call.consumed
        inner, folder = _inner_commands(words, cwd) if depth < _DEEPEST else ([], cwd)
        if not inner:
            yield Started(words, assigned, last, call.consumed)
        for script in inner:
            for each in started(script, folder, depth + 1):
                only = last and each.alone and len(inner) == 1
                yield Started(each.words, assigned | each.assigned, only, call.consumed or each.consumed)


def unwrapped(words: Sequence[str]) -> tuple[int, tuple[str, ...]]:
    """Where the real program stands among the words, and the words from there on, with its bare name first."""
    at = 0
    while at < len(words):
        rest = (_bare(words[at]), *words[at + 1 :])
        skipped = 1 if _ASSIGNMENT.match(words[at]) else _wrapper_length(rest)
        if not skipped:
            return at, rest
        at += skipped
    return at, ()


def _bare(program: str) -> str:
    """`jest` for `node_modules/jest/bin/jest.js` and for `jest@30`, but not for the project's own `jest.js`."""
    ending = r"(@|==).*|\.[cm]?js$" if "node_modules" in program else r"(@|==).*"
    return re.sub(ending, "", os.path.basename(program))


def _wrapper_length(words: Sequence[str]) -> int:
    if _PYTHON.match(words[0]):
        end = _past_options(words, 1, ("-X", "-W"))
        return end if "-m" in words[:end] else 0
    if (words[0] == "env" and "-i" in words[:2]) or (words[0] == "node" and "--test" in words):
        return 0  # The first hides every probe; the second is a runner itself.
    for length in (3, 2, 1):
        if (valued := _WRAPPERS.get(" ".join(words[:length]))) is not None:
            end = _past_options(words, length, valued.split())
            return end if words[0] != "node" or "node_modules" in "".join(words[end : end + 1]) else 0
    return 0


def _past_options(words: Sequence[str], at: int, valued: Sequence[str]) -> int:
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in valued else 1
    return at


def _inner_commands(words: tuple[str, ...], cwd: Path) -> tuple[list[Command], Path]:
    """What `sh -c` or a package manager runs, with the scripts before and after it, and in which folder."""
    if words[0] in ("sh", "bash") and len(words) == 3 and re.fullmatch(r"-[a-z]*c", words[1]):
        return [words[2]], cwd
    if words[0] not in PACKAGE_MANAGERS:
        return [], cwd
    own = words[: words.index("--")] if "--" in words else words
    for word, following in zip(own, (*own[1:], "."), strict=True):
        option, _, value = word.partition("=")
        if option in _OTHER_PACKAGES:
            return [], cwd
        if option in _FOLDER_OPTIONS:
            cwd = cwd / (value or following)
    at = _past_options(words, 1, _FOLDER_OPTIONS)
    if words[at : at + 1] in (("run",), ("run-script",)):
        at = _past_options(words, at + 1, _FOLDER_OPTIONS)
    elif words[0] == "bun":
        return [], cwd
    return (_script(words[0], words[at], words[at + 1 :], cwd) if at < len(words) else []), cwd


def _script(manager: str, name: str, args: Sequence[str], cwd: Path) -> list[Command]:
    scripts = package_scripts(cwd)
    name = "test" if name in ("t", "tst") and name not in scripts else name
    if name not in scripts:
        return [] if manager == "npm" else [(name, *args)]  # The others also run a package's programs.
    main: Command = scripts[name]
    if len(parts := calls(main)) == 1:
        main = replaced(main, parts[0], [*parts[0].words, *(arg for arg in args if arg != "--")])
    return [script for script in (scripts.get(f"pre{name}"), main, scripts.get(f"post{name}")) if script]


def own_calls(command: Command) -> Iterator[tuple[Call, int, tuple[str, ...]]]:
    """The calls written in the command itself, last first so that edits do not move the others, each `unwrapped`."""
    for call in reversed(calls(command)):
        at, words = unwrapped(call.words)
        if words and not call.consumed:
            yield call, at, words
