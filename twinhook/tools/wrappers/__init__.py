"""Tools that start others. A task runner has a folder here; `unwrap` skips a mere prefix, such as `npx` or `uv run`."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise

from twinhook.languages.python import INTERPRETER, module_files

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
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
    "xvfb-run": "-n -s -e -f",
    **dict.fromkeys(("exec", "time", "command", "nohup", "cross-env", "bundle exec"), ""),
    **dict.fromkeys(("npx", "pnpx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _NPX),
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), _UV),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "rye run", "pipx run"), "--spec -p -C"),
    **dict.fromkeys(("c8", "nyc"), _NODE_COVERAGE),
}


def unwrap(words: Sequence[str]) -> tuple[int, tuple[str, ...]]:
    """Find the real program among a call's words. Gives its position, and the words from there with its bare name."""
    at = 0
    while at < len(words):
        rest = (_bare(words[at]), *words[at + 1 :])
        skipped = 1 if ASSIGNMENT.match(words[at]) else _wrapper_length(rest)
        if not skipped:
            return at, rest
        at += skipped
    return at, ()


def past_options(words: Sequence[str], at: int, valued: Sequence[str]) -> int:
    """Find the first word from `at` on that is neither an option nor the value of one."""
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in valued else 1
    return at


def named_modules(words: Sequence[str]) -> list[str]:
    """List the files that a call may name by their module, as in `python -m tool` or `unittest t.a.Case`."""
    modules = (word for before, word in pairwise(words) if before == "-m" or (before == "unittest" and "/" not in word))
    return [file for module in modules for file in module_files(module)]


def _bare(program: str) -> str:
    """Give `jest` for `node_modules/jest/bin/jest.js` and for `jest@30`, but not for the project's own `jest.js`."""
    ending = r"(@|==).*|\.[cm]?js$" if "node_modules" in program else r"(@|==).*"
    return re.sub(rf"{ending}|\.(exe|cmd|bat)$", "", os.path.basename(program))


def _wrapper_length(words: Sequence[str]) -> int:
    """Count the words of the wrapper that a call starts with."""
    if INTERPRETER.match(words[0]):
        end = past_options(words, 1, ("-X", "-W"))
        return end if "-m" in words[:end] else 0
    if words[0] == "env" and "-i" in words[:2]:
        return 0  # An empty environment hides every probe.
    if words[0] == "command" and words[1:2] in (("-v",), ("-V",)):
        return 0  # It only looks the program up.
    for length in (3, 2, 1):
        valued = _WRAPPERS.get(" ".join(words[:length]))
        if valued is not None:
            end = past_options(words, length, valued.split())
            # node is a wrapper only for a package's program. Otherwise it runs a script, or is a runner itself.
            is_package = "node_modules" in "".join(words[end : end + 1]) and "--test" not in words[:end]
            return end if words[0] != "node" or is_package else 0
    return 0
