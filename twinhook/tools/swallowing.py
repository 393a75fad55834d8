"""Find where a control may lose the exit code of a check. These are hints for a person, and decide no verdict."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from twinhook.registry.model import Control
from twinhook.registry.shell import Call, calls
from twinhook.tools.detect import adapter_of
from twinhook.tools.scripts import Script, scripts
from twinhook.tools.wrappers import unwrapped

_NO_CHECKS = {
    *("echo", "printf", "cat", "ls", "find", "git", "sed", "awk", "sort", "uniq", "cut", "tr", "head", "tail", "tee"),
    *("rm", "mkdir", "cd", "kill", "set", "trap", "true", ":", "exit", "yes", "date", "wc", "grep"),
}
_CONDITIONS = ("if", "elif", "while", "until", "!", "case")
_KEYWORDS = ("then", "else", "do", "{")
_ALWAYS_GREEN = (["true"], [":"], ["exit", "0"], ["return", "0"])


@dataclass(frozen=True)
class _Suspect:
    place: str
    piped: bool
    named: bool
    """What loses its exit code is a tool with an adapter."""


def suspects(control: Control, root: Path) -> list[str]:
    """`file:line: text` for each line that may lose an exit code, the likeliest first."""
    return list(dict.fromkeys(each.place for each in sorted(_all(control, root), key=lambda each: not each.named)))


def unguarded_pipes(control: Control, root: Path) -> list[str]:
    """`file:line: text` for each line that pipes a check with no pipefail."""
    return list(dict.fromkeys(each.place for each in _all(control, root) if each.piped))


def _all(control: Control, root: Path) -> Iterator[_Suspect]:
    for script in scripts(control, root):
        yield from _in_script(script)


def _in_script(script: Script) -> Iterator[_Suspect]:
    pipefail, errexit = script.pipefail, script.errexit
    by_hand = any("PIPESTATUS" in text for _, text in script.lines)
    steps = [(number, text, call) for number, text in script.lines for call in calls(_as_shell(text, script))]
    for at, (number, text, call) in enumerate(steps):
        words = unwrapped(call.words[call.words[0] in _KEYWORDS :])[1]
        if words[:1] == ("set",):
            pipefail = _option(words, "pipefail", pipefail)
            errexit = _option(words, "errexit", errexit)
        if not words or words[0] in _CONDITIONS or (words[0] in _NO_CHECKS and (words[0] != "grep" or call.consumed)):
            continue
        following = steps[at + 1][2] if at + 1 < len(steps) else None
        named = adapter_of(words) is not None
        piped = call.then in ("|", "|&") and not pipefail and not by_hand
        ignored = script.recipe and "-" in text[: len(text) - len(text.lstrip("@+-"))]
        if piped or ignored or "--exit-zero" in words or _overruled(call, following, errexit, named):
            yield _Suspect(f"{script.file}:{number}: {text}", piped, named)


def _as_shell(text: str, script: Script) -> str:
    return text.lstrip("@+-").replace("$$", "$") if script.recipe else text


def _option(words: tuple[str, ...], name: str, now: bool) -> bool:
    """A shell option after a `set`."""
    for word, following in zip(words, (*words[1:], ""), strict=True):
        if re.fullmatch(r"[-+]\w+", word) and (following == name or (name == "errexit" and "e" in word)):
            now = word[0] == "-"
    return now


def _overruled(call: Call, following: Call | None, errexit: bool, named: bool) -> bool:
    """Whether what comes next decides the exit code in this call's place."""
    if following is None or call.then == "&":
        return named and call.then == "&"
    green = following.words in _ALWAYS_GREEN
    if call.then == "||":
        return green or (following.words[0] in ("echo", "printf") and following.then != "&&")
    looked_at = any("$?" in word for word in following.words)
    ends_block = following.words[0] in ("fi", "done", "esac", "}", "else")
    return call.then in ("", ";") and not errexit and not looked_at and (green or (named and not ends_block))
