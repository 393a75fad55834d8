"""The small edits of a file that a script may object to, in families. Several of one family can be made at once."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from twinhook.authoring.suggest.idea import Idea, TextFile
from twinhook.authoring.suggest.script_words import ScriptPattern
from twinhook.languages import language_of_script
from twinhook.mutations.changes import Changes
from twinhook.mutations.text import Span, Text, decode, encode
from twinhook.tools.project import join
from twinhook.tools.ready_defect import ReadyDefect

_NUMBER = r"(?<![\w#])(?<![^\W\d]-)\d{1,12}(?:\.\d{1,6})?(?!\d)"
_SWITCHES = {"true": "false", "yes": "no", "on": "off", "True": "False"}
_OPPOSITES = _SWITCHES | {off: on for on, off in _SWITCHES.items()}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class FileEdit:
    """One small edit of a file's text, and the reason to try it."""

    name: str
    why: str
    spans: tuple[Span, ...]
    """In the file's plain text. With none, `new` goes at the end of the file."""
    new: str = ""


class EditedFile:
    """Lists the edits of each family that fit in one file, and makes changes of them."""

    def __init__(self, file: TextFile) -> None:
        self.file = file
        self._text = Text(decode(file.blob.data))
        self.plain = self._text.plain
        self.lines = [found.span() for found in re.finditer(r"[^\n]*\n|[^\n]+", self.plain)]

    def changes(self, edits: Sequence[FileEdit]) -> Changes:
        if not edits[0].spans:
            return self.file.appending("".join(edit.new for edit in edits))
        replacements = sorted({(span, edit.new) for edit in edits for span in edit.spans})
        return self.file.holding(encode(self._text.splice(replacements)))

    def idea(self, edit: FileEdit, is_guess: bool = True) -> Idea:
        appended = None if edit.spans else self.file.on_a_new_line(edit.new)
        return Idea(edit.name, edit.why, self.changes([edit]), appended, is_guess=is_guess)

    # The families. Those that change a value do so in the given `lines`.

    def without(self, pattern: ScriptPattern) -> list[FileEdit]:
        """Delete all lines that match, because one that stayed would satisfy a search."""
        spans = tuple(self.lines[number] for number in pattern.lines_in(self.plain))
        name = f"without {(pattern.examples or [pattern.text])[0]}"
        return [FileEdit(name, "A line that the check looks for is deleted", spans)] if 0 < len(spans) <= 5 else []

    def deleted(self, lines: Collection[int]) -> list[FileEdit]:
        spans = [self.lines[number] for number in lines if re.search(r"\w", self._at(self.lines[number]))]
        return [
            FileEdit(f"without {self._at(span)}", "A line that the check needs is deleted", (span,)) for span in spans
        ]

    def raised(self, lines: Collection[int]) -> list[FileEdit]:
        return self._values(lines, _NUMBER, "raised", lambda old: "9" * (len(old.partition(".")[0]) + 3))

    def lowered(self, lines: Collection[int]) -> list[FileEdit]:
        return self._values(lines, _NUMBER, "lowered", lambda _: "0")

    def flipped(self, lines: Collection[int]) -> list[FileEdit]:
        return self._values(lines, rf"(?<=[=:] )({'|'.join(_OPPOSITES)})\b(?! \w)", "flipped", _OPPOSITES.__getitem__)

    def greyed(self, lines: Collection[int]) -> list[FileEdit]:
        return self._values(lines, r"#([0-9a-fA-F]{3}){1,2}\b", "greyed", lambda _: "#999999")

    def misdirected(self, lines: Collection[int], paths: Collection[str]) -> list[FileEdit]:
        """Misspell the name of another of the project's files."""

        def misspelt(name: str) -> str:
            meanings = (join(posixpath.dirname(self.file.path), name), join(".", name.lstrip("/")))
            is_file = any(path in paths for path in meanings)
            return "-gone".join(posixpath.splitext(name)) if is_file else name

        return self._values(lines, r"(?<![\w./-])[\w./-]{0,200}\w\.\w+", "misspelt", misspelt)

    def nearer(self, edit: FileEdit, bounds: Collection[str]) -> list[FileEdit]:
        """List smaller moves of a number, smallest first: by one step, and by one step past each of the `bounds`."""
        old = self._at(edit.spans[0]) if edit.spans else ""
        if not (re.fullmatch(_NUMBER, old) and edit.new.isdigit()):
            return []
        places = len(old.partition(".")[2])
        low, high = sorted((float(old), float(edit.new)))
        step = 10**-places * (1 if float(edit.new) > float(old) else -1)
        values = {float(start) + step for start in (old, *bounds)}
        between = sorted((value for value in values if low < value < high), key=lambda value: abs(value - float(old)))
        return [FileEdit(edit.name, edit.why, edit.spans, f"{value:.{places}f}") for value in between[:4]]

    def with_word(self, example: str) -> list[FileEdit]:
        """Put in a text that the script may forbid. In code, a bare name is also tried as a call and as an import."""
        language = language_of_script(self.file.path, self.file.blob.data)
        lines = [example + "".join(_CLOSERS[each] for each in reversed(example) if _is_open(example, each))]
        if language and re.fullmatch(r"[A-Za-z_][\w.]*", example):
            lines = [f"{example}()", example, f"import {example}"]
        place = language.never_run if language else "LINE"
        why = "A text that the check forbids is put in"
        return [FileEdit(f"with {example}", why, (), place.replace("LINE", line) + "\n") for line in lines]

    def with_ready(self, defects: Sequence[ReadyDefect]) -> list[FileEdit]:
        fitting = (defect for defect in defects if defect.fits(self.file.path))
        return [FileEdit(defect.rule, f"A ready-made defect: {defect.rule}", (), defect.text) for defect in fitting]

    def _values(self, lines: Collection[int], regex: str, how: str, changed: Callable[[str], str]) -> list[FileEdit]:
        return [
            FileEdit(f"{label} {how}", f"A value that the check judges is {how}", (found.span(),), new)
            for label, found in self._found(lines, regex)
            if (new := changed(found[0])) != found[0]
        ]

    def _found(self, lines: Collection[int], regex: str) -> Iterator[tuple[str, re.Match[str]]]:
        """Give each match, with the word before it."""
        for start, end in (self.lines[number] for number in lines):
            for found in re.compile(regex).finditer(self.plain, start, end):
                before = re.findall(r"[^\W\d][\w-]*", self.plain[max(start, found.start() - 80) : found.start()])
                yield before[-1] if before else "value", found

    def _at(self, span: Span) -> str:
        return self.plain[span[0] : span[1]]


def numbers_in(text: str) -> list[str]:
    return re.findall(_NUMBER, text)


def _is_open(text: str, bracket: str) -> bool:
    return bracket in _CLOSERS and text.count(bracket) > text.count(_CLOSERS[bracket])
