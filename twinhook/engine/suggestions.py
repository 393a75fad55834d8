"""Choose a few suggestions from all the defects of some files, and put them in the order to try."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import get_args

from tree_sitter import Node

from twinhook.engine import planning
from twinhook.engine.trace import LARGEST_FILE, Hits, Trace, suggester_of
from twinhook.languages.defect import Defect, DefectKind, FunctionBody
from twinhook.languages.suggester import Suggester
from twinhook.mutations.changes import Blob, Changes, FileChange
from twinhook.verdict.new_code import TriedDefect

ChangedLines = Mapping[str, Collection[int]]
"""For each file, the numbers of its lines that are new or altered, from 1."""

_KINDS = get_args(DefectKind)


@dataclass(frozen=True)
class Suggestion:
    """One defect in one file."""

    file: str
    defect: Defect
    original: Blob = field(compare=False)

    def __hash__(self) -> int:
        """Its place is enough, and far quicker than all its fields. An audit asks millions of times."""
        return hash((self.file, self.defect.start, self.defect.end))

    @property
    def line(self) -> int:
        return self.defect.line

    @property
    def kind(self) -> str:
        return self.defect.kind

    @property
    def code(self) -> bytes:
        """The source that it replaces."""
        return self.original.data[self.defect.start : self.defect.end]

    @property
    def suggester(self) -> Suggester | None:
        """Its file, as it is parsed."""
        return suggester_of(self.file, self.original.data)

    @property
    def node(self) -> Node | None:
        """The smallest one that holds all of it."""
        suggester = self.suggester
        return suggester.root.descendant_for_byte_range(self.defect.start, self.defect.end) if suggester else None

    @cached_property
    def body(self) -> FunctionBody | None:
        """The innermost function that holds all of it."""
        suggester, defect = self.suggester, self.defect
        bodies = reversed(suggester.bodies if suggester else [])
        return next((each for each in bodies if each.span[0] <= defect.start and defect.end <= each.span[1]), None)

    @property
    def changes(self) -> Changes:
        mutant = replace(self.original, data=self.defect.applied(self.original.data))
        return (FileChange(self.file, self.original, mutant),)

    @property
    def shown(self) -> TriedDefect:
        return TriedDefect(self.file, self.line, planning.shown_diff(self.changes))

    def overlaps(self, other: "Suggestion") -> bool:
        return (
            self.file == other.file and self.defect.start <= other.defect.end and other.defect.start <= self.defect.end
        )

    def is_on(self, lines: ChangedLines) -> bool:
        own = lines.get(self.file, ())
        return any(line in own for line in range(self.line, self.defect.last_line + 1))

    def is_hit(self, hits: Hits) -> bool:
        """Say whether a run came to it, with a value for which it makes a difference."""
        return self.defect.mark is not None and self.defect.fits(hits.get((self.file, self.defect.mark), frozenset()))


def suggestions_in(path: str, blob: Blob) -> list[Suggestion]:
    """List all that fit in a file, in the order of its source."""
    suggester = suggester_of(path, blob.data) if len(blob.data) <= LARGEST_FILE else None
    return [Suggestion(path, defect, blob) for defect in suggester.all_defects] if suggester else []


def in_executed_code(traced: Trace, changed_lines: ChangedLines) -> list[Suggestion]:
    """List the plain suggestions in executed code: changed lines first, one a line before any second, of mixed kinds.

    One that turns out not to compile is no gap: drop it.
    """
    found = list(_executed(traced))
    found.sort(key=lambda each: (not each.is_hit(traced.hits), _KINDS.index(each.kind), each.file, each.line))
    in_line: Counter[object] = Counter()
    of_kind: Counter[object] = Counter()
    ranked = []
    for each in found:
        is_old = each.line not in changed_lines.get(each.file, ())
        is_guess = each.defect.mark is not None and not each.is_hit(traced.hits)
        turn = (is_guess, is_old, in_line[each.file, each.line], each.defect.may_hang)
        ranked.append(((*turn, of_kind[turn, each.kind]), each))
        in_line[each.file, each.line] += 1
        of_kind[turn, each.kind] += 1
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])]


def _executed(traced: Trace) -> Iterator[Suggestion]:
    for path, file in traced.files.items():
        for defect in file.suggester.defects() if file.defects else ():
            each = Suggestion(path, defect, file.blob)
            # Any test may name a constant, so all of them count.
            if each.is_hit(traced.hits) if traced.worked and defect.mark else defect.needs_no_type:
                yield each
