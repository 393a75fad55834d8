"""Make defects from history: each puts back a few lines as they were before the commit that brought a test.

A regression test may catch nothing that other tests do not, except the very bug that it was written for.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from twinhook.change.change import Change
from twinhook.change.runs.bench import Bench
from twinhook.change.runs.traced_tests import TracedTest
from twinhook.engine.suggestions import Suggestion
from twinhook.engine.trace import suggester_of
from twinhook.errors import UsageError
from twinhook.git import blame, trees
from twinhook.languages import language_of
from twinhook.languages.defect import Defect, FunctionBody
from twinhook.languages.suggester import Suggester
from twinhook.languages.syntax import ancestors, text, walk
from twinhook.mutations.changes import Blob
from twinhook.mutations.diff import replaced_lines
from twinhook.mutations.text import shared_ends

_MOST_LINES = 12
"""More would be no small defect, and would mostly fail other tests too."""
_MOST_FOR_A_TEST = 4


def undone_for(base: Change, bench: Bench, tests: Sequence[TracedTest]) -> dict[TracedTest, list[Suggestion]]:
    """List for each test of the base the defects that undo a part of its own commit, where it executes that part."""
    found: dict[TracedTest, list[Suggestion]] = {test: [] for test in tests}
    with contextlib.suppress(UsageError):  # A shallow or partial clone lacks the history.
        for commit, own in _by_commit(base, tests).items():
            undone = list(_undone_parts(base, bench, commit))
            for test in own:
                executed = [each for each in undone if _executes(test, each.file, _body_around(each).span)]
                executed.sort(key=lambda each: not _executes(test, each.file, (each.defect.start, each.defect.end)))
                found[test] = executed[:_MOST_FOR_A_TEST]
    return found


def putting_back(path: str, blob: Blob, code: bytes, earlier: bytes) -> Suggestion | None:
    """Give the defect that puts `earlier` in place of `code`, if that stands once in a file, and inside a function."""
    suggester, language = suggester_of(path, blob.data), language_of(path)
    line_end = b"\r\n" if b"\r\n" in blob.data else b"\n"  # git may have changed them on the way to the copy.
    code, earlier = (re.sub(rb"\r?\n", line_end, each) for each in (code, earlier))
    if not (suggester and language and code.strip() and blob.data.count(b"\n" + code) == 1):
        return None
    start = blob.data.index(b"\n" + code) + 1
    end = start + len(code)
    # A body may start and end in the middle of a line.
    first, last = end - len(code.lstrip()), start + len(code.rstrip())
    around = [body.defect for body in suggester.bodies if body.span[0] <= first and last <= body.span[1]]
    head, tail = shared_ends(code, earlier)
    if not around or _is_in_a_message(suggester, max(start + head, first), min(end - tail, last)):
        return None
    mutant = blob.data[:start] + earlier + blob.data[end:]
    parsed = language.suggester(path, mutant)
    if not parsed or parsed.root.has_error or language.same_code(path, blob.data, mutant):
        return None
    line, last_line = (blob.data.count(b"\n", 0, offset) + 1 for offset in (start, last))
    # It has no mark, since the earlier code may make a difference on any way through the function.
    function, name = around[-1].function, around[-1].definition
    defect = Defect("undone", start, end, earlier, line, name, None, function=function, last_line=last_line)
    return Suggestion(path, defect, blob)


def _is_in_a_message(suggester: Suggester, start: int, end: int) -> bool:
    """No test has to pin logging or prose. A string with no space in it is rather a key or a pattern."""
    node = suggester.root.descendant_for_byte_range(min(start, end), end)
    left_alone = list(filter(suggester.is_left_alone, (node, *ancestors(node)) if node else ()))
    strings = (part for each in left_alone for part in walk(each) if part.type in suggester.strings)
    return any(each.type in suggester.calls for each in left_alone) or any(" " in text(each) for each in strings)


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


def _undone_parts(base: Change, bench: Bench, commit: str) -> Iterator[Suggestion]:
    files = bench.suite.trace.files
    with contextlib.suppress(UsageError):  # The first commit has no parent.
        for old, new in (each.sides for each in trees.changed(base.root, f"{commit}^", commit)):
            if not (old and new and new.path in files and files[new.path].defects):
                continue
            blobs = trees.blobs(base.root, (old.id, new.id))
            for earlier, code in replaced_lines(blobs[old.id], blobs[new.id]):
                is_small = max(earlier.count(b"\n"), code.count(b"\n")) <= _MOST_LINES
                if is_small and (suggestion := putting_back(new.path, files[new.path].blob, code, earlier)):
                    yield suggestion


def _body_around(suggestion: Suggestion) -> FunctionBody:
    suggester = suggester_of(suggestion.file, suggestion.original.data)
    assert suggester
    return next(body for body in suggester.bodies if body.defect.function == suggestion.defect.function)


def _executes(test: TracedTest, path: str, span: tuple[int, int]) -> bool:
    return any(file == path and span[0] <= mark.start < span[1] for file, mark in test.hits)
