"""Reads a unified diff, as `git diff` or `diff -u` writes it."""

import codecs
import re
from dataclasses import dataclass, field

from twinhook.mutations.changes import Stale
from twinhook.mutations.text import BOM, decode, encode, excerpt, split_lines

_QUOTED = r'"(?:[^"\\]|\\[0-3][0-7]{2}|\\[abfnrtv"\\])*"'
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_EXTENDED = re.compile(
    r"((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) (.+)"
)
_STAMP = re.compile(r"\t.*|(?<! ) ++\d{4}-\d\d-\d\d \d\d:\d\d:\d\d.*")
# `diff -N` dates a missing file at the epoch, in local time.
_EPOCH = re.compile(r"\s(1970-01-01|1969-12-31) [\d:]+(\.0+)? [-+]\d{4}$")
_MODES = ("100644", "100755", "120000")


@dataclass(frozen=True)
class Hunk:
    """One `@@` block of a diff."""

    start: int
    """The index of its first line in the old file."""
    new_start: int
    lines: tuple[tuple[str, str], ...]
    """Each line's sign, and its text with its line end."""

    def side(self, sign: str) -> list[str]:
        return [text for own, text in self.lines if own in (" ", sign)]


@dataclass
class Section:
    """What a patch does to one file."""

    names: list[str]
    """The old and the new as they are written, prefix and all, but never /dev/null."""
    adds: bool = False
    deletes: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    hunks: list[Hunk] = field(default_factory=list)


def parse(name: str, data: bytes) -> list[Section]:
    return _Reader(name, decode(data).removeprefix(BOM)).sections()


class _Reader:
    """Goes through the lines of a diff, one file's section after another."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        # No tool ends a header with CRLF, so the whole patch was converted after it was made.
        if re.search(r"^(\+\+\+|diff --git) .*\r$", text, re.MULTILINE):
            text = text.replace("\r\n", "\n")
        self.lines = split_lines(text if text.endswith("\n") else text + "\n")
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        return self.lines[self.at + ahead][:-1] if self.at + ahead < len(self.lines) else ""

    def fault(self, cause: str) -> Stale:
        return Stale("no-match", f"{self.name}:{min(self.at + 1, len(self.lines))}: {cause}")

    def sections(self) -> list[Section]:
        found = []
        while self.at < len(self.lines):
            line = self.peek()
            if line.startswith("diff --git "):
                found.append(self.git_section())
            elif self.at_names():
                found.append(self.body(Section([])))
            elif re.match(r"GIT binary patch|Binary files .* differ", line):
                raise self.fault("a binary patch cannot be applied; use `remove` or `move`, or `git diff --text`")
            elif line.startswith(("diff --cc ", "diff --combined ")):
                raise self.fault("a merge's combined diff cannot be applied; diff against one parent")
            elif _HUNK.match(line):
                raise self.fault("this hunk follows no `---` and `+++` lines, or the one before it is miscounted")
            else:
                self.at += 1
        if not found:
            advice = "save it as UTF-8" if "\0" in self.lines[0] else "make one with `git diff --no-color` or `diff -u`"
            raise Stale("no-match", f"{self.name} holds no unified diff; {advice}")
        return found

    def at_names(self) -> bool:
        return self.peek().startswith("--- ") and self.peek(1).startswith("+++ ")

    def git_section(self) -> Section:
        section = Section(_git_names(self.peek().removeprefix("diff --git ")))
        self.at += 1
        while header := _EXTENDED.fullmatch(self.peek()):
            key, value = header.groups()
            if (key.endswith("mode") and value not in _MODES) or (key == "index" and value.endswith(" 160000")):
                raise self.fault(f"{excerpt(header[0])} is not a file or a symlink; a submodule cannot be patched")
            section.headers[key] = _unquote(value)
            self.at += 1
        section.adds = "new file mode" in section.headers
        section.deletes = "deleted file mode" in section.headers and not section.adds
        return self.body(section) if self.at_names() else section

    def body(self, section: Section) -> Section:
        old, new = self.peek()[4:], self.peek(1)[4:]
        self.at += 2
        while self.peek().startswith("@@"):
            section.hunks.append(self.hunk())
        if not section.hunks:
            raise self.fault("a hunk that starts with `@@` must follow the file's names")
        names = [_unquote(_STAMP.sub("", written)) for written in (old, new)]
        section.names = [name for name in names if name != "/dev/null"]
        section.adds = names[0] == "/dev/null" or bool(_EPOCH.search(old) and not section.hunks[0].side("-"))
        section.deletes = names[1] == "/dev/null" or bool(_EPOCH.search(new) and not section.hunks[0].side("+"))
        if section.adds and section.deletes:
            raise self.fault("both of the file's names are /dev/null")
        return section

    def hunk(self) -> Hunk:
        header = _HUNK.match(self.peek())
        if not header:
            raise self.fault(f"{excerpt(self.peek())} is not a hunk header such as `@@ -4,7 +4,6 @@`")
        start, old, new_start, new = (int(number or 1) for number in header.groups())
        starts = max(0, start - bool(old)), max(0, new_start - bool(new))
        self.at += 1
        lines = []
        while old > 0 or new > 0:
            # Editors strip the one space of an empty context line.
            line = self.peek() if self.peek() not in ("", "\r") else " " + self.peek()
            if self.at >= len(self.lines) or line[0] not in " +-":
                raise self.fault(f"the hunk is shorter than its header `{header[0]}` says; make the patch again")
            old, new = old - (line[0] != "+"), new - (line[0] != "-")
            unended = self.peek(1).startswith("\\")
            lines.append((line[0], line[1:] + ("" if unended else "\n")))
            self.at += 1 + unended
        # `-- ` opens a mail's signature.
        if old or new or (self.peek().startswith(("+", "-")) and self.peek().rstrip() != "--" and not self.at_names()):
            raise self.fault(f"the hunk is longer than its header `{header[0]}` says; make the patch again")
        return Hunk(*starts, tuple(lines))


def _git_names(both: str) -> list[str]:
    """Unquoted names may hold spaces, but then they are equal, or `rename` lines follow and say them again."""
    if quoted := re.fullmatch(f"({_QUOTED}) ({_QUOTED})", both):
        return [_unquote(quoted[1]), _unquote(quoted[2])]
    return [both[: len(both) // 2], both[len(both) // 2 + 1 :]]


def _unquote(name: str) -> str:
    if not re.fullmatch(_QUOTED, name):
        return name
    return decode(codecs.decode(encode(name[1:-1]), "unicode_escape").encode("latin-1"))
