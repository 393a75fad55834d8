"""Make defects from history: each puts back code as it was before the commit that brought a test.

A regression test may catch nothing that other tests do not, except the very bug that it was written for.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from twinhook.change.change import Change
from twinhook.change.runs.bench import Bench
from twinhook.change.runs.leads import tests_spelling
from twinhook.change.runs.traced_tests import TracedTest
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.trace import suggester_of
from twinhook.errors import UsageError
from twinhook.git import blame, trees
from twinhook.languages import language_of
from twinhook.languages.defect import Defect
from twinhook.languages.syntax import ancestors, text, walk
from twinhook.mutations.changes import Blob
from twinhook.mutations.relocate import LineEdit, applied, blocks, relocate
from twinhook.mutations.text import decode, encode, shared_ends, split_lines

_MOST_LINES = 12
"""A longer part would mostly fail other tests too. It is put back only with the rest of its file."""
_MOST_EDITS = 60
"""In one file. A commit with more is a sweep, such as a formatter's, and each edit costs a parse of the whole file."""
_MOST_FILES, _MOST_PARTS = 2, 4
"""For one test."""
_PROSE = re.compile(r"[^\W\d]{2}\S? | \S?[^\W\d]{2}")
"""A space beside a word. A string without one is rather a key or a pattern."""


def undone_for(base: Change, bench: Bench, tests: Sequence[TracedTest]) -> dict[TracedTest, list[Suggestion]]:
    """List for each test of the base the defects that undo its own commit: in a whole file, and then in parts."""
    found: dict[TracedTest, list[Suggestion]] = {test: [] for test in tests}
    with contextlib.suppress(UsageError):  # A shallow or partial clone lacks the history.
        for commit, own in _by_commit(base, tests).items():
            files = list(_changed_files(base, bench, commit))
            wholes = [each for file in files for each in file.undone([file.edits])]
            parts = [each for file in files for each in file.undone([[edit] for edit in file.edits if _is_small(edit)])]
            for test in own:
                found[test] = _nearest(bench, test, wholes)[:_MOST_FILES] + _nearest(bench, test, parts)[:_MOST_PARTS]
    return found


def carried(path: str, then: bytes, faulty: bytes, today: Blob) -> Suggestion | None:
    """Give the defect that does to `today` what made `faulty` of `then`, if all of that code is still there."""
    language = language_of(path)
    moved = decode(faulty) if today.data == then else relocate(decode(then), decode(faulty), decode(today.data))
    if language is None or moved is None:
        return None
    mutant = encode(moved)
    parsed = language.suggester(path, mutant)
    if not parsed or parsed.root.has_error or language.same_code(path, today.data, mutant):
        return None
    start, tail = shared_ends(today.data, mutant)
    end, new = len(today.data) - tail, mutant[start : len(mutant) - tail]
    line, last_line = (today.data.count(b"\n", 0, offset) + 1 for offset in (start, end))
    # It has no mark, since the earlier code may make a difference on any way through a function.
    return Suggestion(path, Defect("undone", start, end, new, line, "", None, last_line=last_line), today)


class _ChangedFile:
    """One source file of a past commit. Its `edits` lead back to the code before, and leave all prose as it is."""

    def __init__(self, path: str, before: bytes, after: bytes, today: Blob) -> None:
        self._path, self._after, self._today = path, after, today
        self._lines = split_lines(decode(after))
        every = blocks(self._lines, split_lines(decode(before)))
        self.edits = [each for each in every if len(every) <= _MOST_EDITS and not self._is_prose(each)]

    def undone(self, choices: Sequence[list[LineEdit]]) -> Iterator[Suggestion]:
        faulty = (encode(applied(self._lines, edits)) for edits in choices)
        return filter(None, (carried(self._path, self._after, each, self._today) for each in faulty))

    def _is_prose(self, edit: LineEdit) -> bool:
        """No test has to pin a comment, logging or a message."""
        suggester = suggester_of(self._path, self._after)
        assert suggester
        node = suggester.root.descendant_for_byte_range(*self._bytes_changed_by(edit))
        left_alone = list(filter(suggester.is_left_alone, (node, *ancestors(node)) if node else ()))
        strings = (text(part) for each in left_alone for part in walk(each) if part.type in suggester.strings)
        is_aside = any(each.is_extra or each.type in suggester.calls for each in left_alone)
        return is_aside or any(map(_PROSE.search, strings))

    def _bytes_changed_by(self, edit: LineEdit) -> tuple[int, int]:
        stretches = self._lines[: edit.start], self._lines[edit.start : edit.stop], edit.new
        above, code, earlier = (encode("".join(each)) for each in stretches)
        head, tail = shared_ends(code, earlier)
        start = max(head, len(code) - len(code.lstrip()))
        end = min(len(code) - tail, len(code.rstrip()))
        return len(above) + min(start, end), len(above) + end


def _is_small(edit: LineEdit) -> bool:
    return max(edit.stop - edit.start, len(edit.new)) <= _MOST_LINES


def _by_commit(base: Change, tests: Sequence[TracedTest]) -> dict[str, list[TracedTest]]:
    by_file: defaultdict[str, dict[int, TracedTest]] = defaultdict(dict)
    for test in tests:
        if test.declared and test.declared.body:
            by_file[test.home.path][test.declared.body[0] + 1] = test
    found: defaultdict[str, list[TracedTest]] = defaultdict(list)
    for path, by_line in by_file.items():
        for line, commit in blame.commits_of(base.root, base.after.head or "HEAD", path, by_line).items():
            found[commit].append(by_line[line])
    return found


def _changed_files(base: Change, bench: Bench, commit: str) -> Iterator[_ChangedFile]:
    trace = bench.suite.trace
    with contextlib.suppress(UsageError):  # The first commit has no parent.
        for old, new in (each.sides for each in trees.changed(base.root, f"{commit}^", commit)):
            if old and new and (file := trace.files.get(new.path)) and file.defects and new.path not in trace.unloaded:
                blobs = trees.blobs(base.root, (old.id, new.id))
                yield _ChangedFile(new.path, blobs[old.id], blobs[new.id], file.blob)


def _nearest(bench: Bench, test: TracedTest, undone: Sequence[Suggestion]) -> list[Suggestion]:
    """Put first the code that a test executes or spells out, and leave out the functions that it does not enter."""

    def executes(each: Suggestion, start: int, end: int) -> bool:
        return any(file == each.file and start <= mark.end and mark.start <= end for file, mark in test.hits)

    def distance(each: Suggestion) -> tuple[bool, float, bool]:
        is_executed = executes(each, each.defect.start, each.defect.end)
        return not is_executed, tests_spelling(bench, test, each), each.file not in test.files

    return sorted((each for each in undone if each.body is None or executes(each, *each.body.span)), key=distance)
