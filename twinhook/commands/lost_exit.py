"""Find where a control may lose the exit code of a check. These are hints for a person, and decide no verdict."""

from collections.abc import Iterator
from dataclasses import dataclass

from twinhook import tools
from twinhook.commands.exit_flow import Step, steps
from twinhook.commands.resolve import Resolved
from twinhook.languages.shell.calls import spelled
from twinhook.tools.project import Script
from twinhook.tools.wrappers import unwrap

_NO_CHECKS = {
    *("echo", "printf", "cat", "ls", "find", "git", "sed", "awk", "sort", "uniq", "cut", "tr", "head", "tail", "tee"),
    *("rm", "mkdir", "cd", "kill", "set", "trap", "true", ":", "exit", "yes", "date", "wc", "grep"),
    *("export", "local", "declare", "unset", "[", "[["),
}
_ALWAYS_GREEN = (("true",), (":",), ("exit", "0"), ("return", "0"))


@dataclass(frozen=True)
class _Suspect:
    """A line of a script that may lose an exit code."""

    place: str
    piped: bool
    is_tool: bool
    """What loses its exit code is a test runner or a linter."""


def suspects(resolved: Resolved) -> list[str]:
    """Give `file:line: text` for each line that may lose an exit code, the likeliest first."""
    likeliest_first = sorted(_all(resolved), key=lambda each: not each.is_tool)
    return list(dict.fromkeys(each.place for each in likeliest_first))


def unguarded_pipes(resolved: Resolved) -> list[str]:
    """Give `file:line: text` for each line that pipes a check with no pipefail."""
    return list(dict.fromkeys(each.place for each in _all(resolved) if each.piped))


def _all(resolved: Resolved) -> Iterator[_Suspect]:
    for script in resolved.scripts:
        if isinstance(script.command, str):
            yield from _in_script(script, script.command)


def _in_script(script: Script, code: str) -> Iterator[_Suspect]:
    lines = code.split("\n")
    for step in steps(script):
        call, words = step.call, unwrap(step.call.words)[1]
        if not words or call.tested or call.substituted:
            continue
        if words[0] in _NO_CHECKS and (words[0] != "grep" or call.consumed):
            continue
        tool = tools.tool_of(words)
        is_tool = tool is not None and tool.name in tools.RUNNERS
        piped = call.then in ("|", "|&") and not step.pipefail and "PIPESTATUS" not in code
        if piped or script.exit_ignored or "--exit-zero" in words or _is_overruled(step, is_tool):
            text = script.written or lines[call.line - 1].strip() or spelled(words)
            yield _Suspect(f"{script.file}:{call.line if script.is_file else script.line}: {text}", piped, is_tool)


def _is_overruled(step: Step, is_tool: bool) -> bool:
    """Say whether what comes next decides the exit code in this call's place."""
    call, following = step.call, step.following
    if following is None or call.then == "&":
        return is_tool and call.then == "&"
    green = following.words in _ALWAYS_GREEN
    if call.then == "||":
        only_speaks = following.words[0] in ("echo", "printf") and following.then == ""
        return green or only_speaks
    looked_at = any("$?" in word for word in following.words)
    if call.then not in ("", ";") or step.errexit or looked_at:
        return False
    return green or (is_tool and not call.nested)
