"""Split a command into the programs that it calls, and keep each word's spelling, so that it can be edited."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from twinhook.registry.model import Command

_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*+\))*+\)|`[^`]*+`"
_WORD = rf"""(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\[^\n]|{_SUBSTITUTION}|[^ \t\r\n|&;<>()'"\\`])++"""
_TOKEN = re.compile(
    r"(?P<gap>[ \t\r]+|\\\n|#[^\n]*)"
    rf"|(?P<redirect>(?:&>>?|\d*(?:>>|[<>]&?))[ \t]*(?P<file>{_WORD}))"
    r"|(?P<operator>&&|\|\||\|&|[|&;()\n])"
    rf"|(?P<word>{_WORD})"
    r"|(?P<unknown>.)",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\(?:([$`"\\])|\n)')
_QUOTED_OR_SUBSTITUTED = re.compile(rf"{_QUOTED.pattern}|(?P<code>{_SUBSTITUTION})", re.DOTALL)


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


def skimmed(command: Command) -> list[list[str]]:
    """The words of each call, for finding what a command names. Unlike `calls`, it steps over what it cannot read.

    After a call come those in its substitutions, and each file that it redirects as a call of one word.
    """
    if not isinstance(command, str):
        return [list(command)] if command else []
    call: list[str] = []
    found = [call]
    for token in _TOKEN.finditer(command):
        match token.lastgroup:
            case "operator":
                call = []
                found.append(call)
            case "word":
                call.append(_unquoted(token[0]))
                found += _substituted(token[0])
            case "redirect":
                found += [[_unquoted(token["file"])], *_substituted(token["file"])]
    return [call for call in found if call]


def simple_words(command: Command) -> tuple[str, ...] | None:
    """The argv of a command, or None if a shell would do more with it than split it."""
    if isinstance(command, str) and re.search(r"[|&;<>()$`*?\[{~#\n]", command.strip()):
        return None
    return next((tuple(map(str, call.words)) for call in calls(command)), None)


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


def _substituted(spelling: str) -> list[list[str]]:
    """The calls in a word's unquoted `$(...)` and backticks."""
    codes = (part["code"] for part in _QUOTED_OR_SUBSTITUTED.finditer(spelling) if part["code"])
    return [call for code in codes for call in skimmed(code.removeprefix("$")[1:-1])]


def _unquoted(spelling: str) -> Word:
    word = Word(_QUOTED.sub(_meaning, spelling))
    word.spelling = spelling
    return word


def _meaning(quoted: re.Match[str]) -> str:
    single, double, escaped = quoted.groups("")
    return single or _ESCAPED_IN_QUOTES.sub(r"\1", double) or escaped
