"""Choose a few suggestions from all the defects of some files, and put them in the order to try."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import get_args

from twinhook.engine.trace import Hits, Trace
from twinhook.languages.defect import Defect, DefectKind
from twinhook.mutations.changes import Blob, Changes, FileChange

ChangedLines = Mapping[str, Collection[int]]
"""For each file, the numbers of its lines that are new or altered, from 1."""

_KINDS = get_args(DefectKind)


@dataclass(frozen=True)
class Suggestion:
    file: str
    defect: Defect
    original: Blob

    @property
    def line(self) -> int:
        return self.defect.line

    @property
    def kind(self) -> str:
        return self.defect.kind

    @property
    def changes(self) -> Changes:
        mutant = replace(self.original, data=self.defect.applied(self.original.data))
        return (FileChange(self.file, self.original, mutant),)

    def is_hit(self, hits: Hits) -> bool:
        """Say whether a run came to it, with a value for which it makes a difference."""
        return self.defect.mark is not None and self.defect.fits(hits.get((self.file, self.defect.mark), set()))


def in_executed_code(traced: Trace, changed_lines: ChangedLines) -> list[Suggestion]:
    """List the suggestions for a trace of a whole control. One that turns out not to compile is no gap: drop it."""
    # Any test may name a constant, so all of them count.
    names = {defect.definition for file in traced.files.values() for defect in file.defects if not defect.mark}
    return in_order(traced, changed_lines, names, constants_only=True)


def in_order(
    traced: Trace, changed_lines: ChangedLines, names: Collection[str], constants_only: bool = False
) -> list[Suggestion]:
    """List the suggestions in executed code: changed lines first, one a line before any second, and of mixed kinds.

    `names` are the top-level definitions that count as executed because a test names them.
    """
    found = list(_executed(traced, names, constants_only))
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


def is_named(suggestion: Suggestion, traced: Trace, names: Collection[str]) -> bool:
    """Say whether it counts as executed only by name: in a constant, or in a definition that nothing has run."""
    defect = suggestion.defect
    if defect.definition not in names or not _needs_no_type(defect):
        return False
    return defect.mark is None or (suggestion.file, defect.definition) not in traced.entered


def _executed(traced: Trace, names: Collection[str], constants_only: bool) -> Iterator[Suggestion]:
    used = _words_in_executed_lines(traced)
    for path, file in traced.files.items():
        for defect in file.defects:
            each = Suggestion(path, defect, file.blob)
            if not traced.worked or (defect.mark is None and defect.definition in used):
                is_executed = _needs_no_type(defect)
            elif constants_only and defect.mark:
                is_executed = each.is_hit(traced.hits)
            else:
                is_executed = each.is_hit(traced.hits) or is_named(each, traced, names)
            if is_executed:
                yield each


def _needs_no_type(defect: Defect) -> bool:
    return defect.kind == "condition" or not defect.needs


def _words_in_executed_lines(traced: Trace) -> set[str]:
    """List the names in the code that ran. A constant among them is executed too."""
    words = {definition for _, definition in traced.entered}
    for path, file in traced.files.items():
        lines = file.blob.data.split(b"\n")
        ran = [defect for defect in file.defects if (path, defect.mark) in traced.hits]
        for number in {defect.line for defect in ran}:
            words.update(re.findall(r"\w+", lines[number - 1].decode(errors="replace")))
    return words
