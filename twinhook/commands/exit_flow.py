"""Follow a script's calls, to see which of their exit codes reach the script's own."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from twinhook.languages.shell.calls import ShellCall, calls
from twinhook.tools.project import Script


@dataclass(frozen=True)
class Step:
    """One call of a script, with the shell's options at that point."""

    call: ShellCall
    following: ShellCall | None
    pipefail: bool
    errexit: bool
    decides: bool
    """It runs at most once, and if it fails, the script surely fails."""


@functools.lru_cache(maxsize=64)  # Many controls run one script.
def steps(script: Script) -> Sequence[Step]:
    found = calls(script.command)
    options = []
    pipefail, errexit = script.pipefail, script.errexit
    for call in found:
        if call.words[0] == "set":
            pipefail, errexit = _option(call.words, "pipefail", pipefail), _option(call.words, "errexit", errexit)
        options.append((pipefail, errexit))
    result: list[Step] = []
    following: ShellCall | None = None
    passes_on = True
    # Backwards, because what becomes of a call's failure depends on all that follows it.
    for call, (pipefail, errexit) in zip(reversed(found), reversed(options), strict=True):
        if call.substituted:
            result.append(Step(call, None, pipefail, errexit, decides=False))
            continue
        if call.then in ("", ";"):
            passes_on = errexit or following is None or call.words[0] == "exec"
        elif call.then == "&&":  # `set -e` passes over a failure on the left of `&&`.
            passes_on = passes_on and _ends_the_script(result)
        else:
            passes_on = passes_on and pipefail and call.then in ("|", "|&")
        decides = passes_on and not (call.tested or call.nested or script.exit_ignored or script.conditional)
        result.append(Step(call, following, pipefail, errexit, decides))
        following = call
    return result[::-1]


def _ends_the_script(later: list[Step]) -> bool:
    """Say whether the later calls, given last first, are all one chain."""
    return all(step.call.then in ("&&", "|", "|&") for step in later[1:] if not step.call.substituted)


def _option(words: tuple[str, ...], name: str, now: bool) -> bool:
    """Give a shell option's state after a `set`."""
    for word, following in zip(words, (*words[1:], ""), strict=True):
        if re.fullmatch(r"[-+]\w+", word) and (following == name or (name == "errexit" and "e" in word)):
            now = word[0] == "-"
    return now
