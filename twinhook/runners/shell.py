"""Split a command into the programs that it calls, and keep each word's spelling, so that it can be edited."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from twinhook.registry.model import Command

_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*+\))*+\)|`[^`]*+`"
_WORD = rf"""(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\[^\n]|{_SUBSTITUTION}|[^\s|&;<>()'"\\`])++"""
_TOKEN = re.compile(
    r"(?P<gap>[ \t\r]+|\\\n|#[^\n]*)"
    rf"|(?P<redirect>(?:&>>?|\d*(?:>>|[<>]&?))[ \t]*{_WORD})"
    r"|(?P<operator>&&|\|\||\|&|[|&;()\n])"
    rf"|(?P<word>{_WORD})"
    r"|(?P<unknown>.)",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""", re.DOTALL)


class Word(str):
    """A word of a shell command, unquoted."""

    spelling: str


@dataclass
class Call:
    """One program and its arguments."""

    words: list[str]
    start: int = 0
    end: int = 0
    then: str = ""
    """The operator that follows it."""
    redirected: bool = False

    @property
    def consumed(self) -> bool:
        """Its output goes to a file or to another program."""
        return self.redirected or self.then in ("|", "|&")


def calls(command: Command) -> list[Call]:
    """Nothing for a string that needs a real parser, such as one with a here-document."""
    if not isinstance(command, str):
        return [Call(list(command))]
    found = [Call([])]
    for token in _TOKEN.finditer(command):
        call = found[-1]
        match token.lastgroup:
            case "unknown":
                return []
            case "operator":
                call.then = token[0]
                found.append(Call([]))
            case "redirect":
                call.redirected |= token[0].startswith((">", "1>", "&>")) and not token[0].endswith("&2")
            case "word" if not call.words or not command[call.end : token.start()].strip(" \t\r\\\n"):
                call.start, call.end = call.start if call.words else token.start(), token.end()
                call.words.append(_unquoted(token[0]))
    return [call for call in found if call.words]


def replaced(command: Command, call: Call, words: Sequence[str]) -> Command:
    """The command with other words for one of its calls. Globs and variables in those that stay still expand."""
    if not isinstance(command, str):
        return tuple(words)
    spelled = " ".join(word.spelling if isinstance(word, Word) else shlex.quote(word) for word in words)
    return command[: call.start] + spelled + command[call.end :]


def without(args: Sequence[str], flags: Sequence[str] = (), valued: Sequence[str] = ()) -> list[str]:
    """Arguments less some options. Those in `valued` take a value, after `=` or as the next word."""
    kept: list[str] = []
    rest = iter(args)
    for arg in rest:
        if arg in valued:
            next(rest, None)
        elif arg not in flags and arg.partition("=")[0] not in valued:
            kept.append(arg)
    return kept


def _unquoted(spelling: str) -> Word:
    word = Word(_QUOTED.sub(lambda part: part[1] or part[2] or part[3] or "", spelling))
    word.spelling = spelling
    return word
