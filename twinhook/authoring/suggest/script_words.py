"""Read from a script what it may be looking for, and make a text that each such pattern matches."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from twinhook.commands.resolve import Resolved
from twinhook.languages.literals import literals, quoted_in
from twinhook.languages.shell.calls import calls
from twinhook.regexes import LimitedRegex, RegexTooSlow
from twinhook.tools.programs import only_prints, searched_patterns
from twinhook.tools.project import ProjectFiles
from twinhook.tools.wrappers import ASSIGNMENT, unwrap

_MOST_PATTERNS = 200
_LONGEST = 200
_POSIX_CLASSES = {
    "space": r"\s",
    "blank": r" \t",
    "digit": "0-9",
    "alpha": "a-zA-Z",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "xdigit": "0-9a-fA-F",
}
_PIECE = re.compile(
    r"(?P<open>\((?:\?(?:P?<\w+>|[a-z]*:|<?[=!]|[a-z]+(?=\))))?)|(?P<close>\))|(?P<bar>\|)"
    r"|(?P<repeat>[*+?]|\{(?P<least>\d+)(?:,\d*)?\})\??|(?P<anchor>[$^]|\\[bBAZ])"
    r"|(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|\.)|."
)
_PLAIN_FIRST = ".a1A _-/=\t" + "".join(map(chr, range(33, 127)))


@dataclass(frozen=True)
class ScriptPattern:
    """A text in a script that may be a pattern which it searches for."""

    text: str
    is_searched: bool = False
    """The script surely looks for it in files."""

    @cached_property
    def regexes(self) -> list[str]:
        """List its readings as a regex of Python's, likeliest first: extended, basic, and plain text."""
        extended = re.sub(r"\[:(\w+):\]", lambda found: _POSIX_CLASSES.get(found[1], r"\S"), self.text)
        extended = re.sub(r"\\[<>]", r"\\b", extended)
        basic = re.sub(r"\\?[(){}|+?]", lambda found: found[0][1:] or f"\\{found[0]}", extended)
        likeliest = basic if re.search(r"\\[|{]", self.text) else extended
        readings = dict.fromkeys([likeliest, extended, basic, re.escape(self.text)])
        return [regex for regex in readings if _is_usable(regex)]

    def lines_in(self, text: str) -> list[int]:
        """Number the lines that it matches, from 0."""
        for regex in self.regexes:
            try:
                if spans := LimitedRegex(regex).spans(text):
                    return list(dict.fromkeys(text.count("\n", 0, end - 1) for _, end in spans[:100]))
            except RegexTooSlow:
                continue
        return []

    @property
    def examples(self) -> list[str]:
        may_be_plain = not re.search(r"[\\^]|\]\W", self.text)
        found = [*_examples(self.regexes[0]), *[self.text] * may_be_plain]
        return [example for example in dict.fromkeys(found) if example.strip() and len(example) <= _LONGEST]


def patterns_of(resolved: Resolved, files: ProjectFiles) -> list[ScriptPattern]:
    """List the patterns of its searches, then any other text of the script that may be one."""
    searched: list[str] = []
    others: list[str] = []
    for script in resolved.scripts:
        for call in calls(script.command):
            words = unwrap(call.words)[1]
            searched += searched_patterns(words) if words else []
            if not (words and only_prints(words)):
                own = [ASSIGNMENT.sub("", word, 1) for word in (words[1:] or call.words) if not word.startswith("-")]
                others += [*own, *(piece for word in own for piece in quoted_in(word))]
        if script.is_file:  # A here-document or the list of a `for` is no call's word.
            others += quoted_in(files.text(script.file))
            others += " ".join(re.findall(r"\bfor \w+ in ([^;\n]*)", files.text(script.file))).split()
    for path in sorted(resolved.executed.difference(resolved.shell_files)):
        others += literals(path, files.text(path).encode())
    texts = [text for text in dict.fromkeys([*searched, *others]) if _may_be_pattern(text) and not files.is_file(text)]
    return [ScriptPattern(str(text), text in searched) for text in texts[:_MOST_PATTERNS]]


def _may_be_pattern(text: str) -> bool:
    is_computed = re.search(r"(?<!\\)\$[\w{(]|`", text) is not None
    return 2 < len(text) <= _LONGEST and text.isprintable() and not is_computed


def _is_usable(regex: str) -> bool:
    """Say whether it compiles, and needs some text to match."""
    with warnings.catch_warnings(action="error"):
        try:
            return re.compile(regex).search("") is None
        except (re.error, Warning, OverflowError):
            return False


def _examples(regex: str) -> list[str]:
    """Make a shortest text for each alternative, and keep those that do match."""
    found = _alternatives(_PIECE.finditer(regex))
    return [text for text in found if re.search(regex, text[:_LONGEST])]


def _alternatives(pieces: Iterator[re.Match[str]]) -> list[str]:
    """Read up to the end of a group. Each atom is a list of the texts that it may stand for."""
    done: list[str] = []
    atoms: list[list[str]] = []
    for piece in pieces:
        if piece["close"]:
            break
        if piece["bar"]:
            done, atoms = done + _joined(atoms), []
        elif piece["open"]:
            inner = _alternatives(pieces)
            atoms.append([""] if piece["open"].endswith("!") else inner)
        elif piece["repeat"] and atoms:
            times = min(int(piece["least"] or piece["repeat"] == "+"), _LONGEST)
            atoms[-1] = [text * times for text in atoms[-1]]
        elif not piece["anchor"]:
            atoms.append(
                [next((c for c in _PLAIN_FIRST if re.fullmatch(piece[0], c)), "")] if piece["set"] else [piece[0]]
            )
    return done + _joined(atoms)


def _joined(atoms: list[list[str]]) -> list[str]:
    """Give as few texts as use each alternative of each atom once."""
    most = max(map(len, atoms), default=1)
    return ["".join(atom[min(number, len(atom) - 1)] for atom in atoms) for number in range(most)]
