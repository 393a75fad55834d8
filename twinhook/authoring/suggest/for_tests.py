"""Ideas for a control that executes the project's code: small defects in the lines that it runs."""

import posixpath
from collections.abc import Iterator, Sequence
from itertools import islice

from twinhook.authoring.suggest.idea import Idea, grouped, in_turns
from twinhook.authoring.suggest.scope import Scope
from twinhook.engine.scout import Scout
from twinhook.engine.suggestions import Suggestion, in_executed_code
from twinhook.engine.trace import trace
from twinhook.languages import language_of
from twinhook.languages.defect import FEARED

MOST_FILES = 400
"""So many get marks. In a larger project they are a sample from each folder."""
_WHAT_CHANGES = {
    "guard": "A guard is dropped",
    "filter": "A filter is dropped",
    "lock": "A lock or transaction is dropped",
    "role": "A role is swapped",
    "await": "An await is dropped",
    "return": "Another value is returned",
    "condition": "A condition is forced",
    "operator": "An operator is swapped",
    "constant": "A constant is changed",
    "dropped": "A statement is dropped",
    "value": "A value is changed",
    "boundary": "A boundary is moved",
}


def ideas_for_tests(scout: Scout, scope: Scope, paths: Sequence[str]) -> list[Idea]:
    runs_tests = bool(scout.resolved.runners or scout.baseline.executed)
    own = (path for path in paths if scope.is_source(path) and language_of(path))
    source = list(islice(in_turns(grouped(own, posixpath.dirname)), MOST_FILES))
    if not source:
        return []
    traced = trace(scout.trial, source)
    if not (runs_tests or traced.hits):
        return []  # A script that only reads the code.
    if not traced.worked:
        scout.worker.session.progress.notice(
            f"{scout.control.id} is red with marks in the code, so a survivor may be in a line that no test runs."
        )
    found = in_executed_code(traced, scope.changed_lines)
    new = [each for each in found if each.line in scope.changed_lines.get(each.file, ())]
    old = [each for each in found if each.line not in scope.changed_lines.get(each.file, ())]
    return [_idea(each) for group in (new, old) for each in sorted(_spread(group), key=lambda s: s.kind not in FEARED)]


def _spread(found: Sequence[Suggestion]) -> Iterator[Suggestion]:
    """Give each file a turn, largest first, and in it each definition. Among those left, the rarest kind goes first."""
    files = sorted(grouped(found, lambda each: each.file), key=len, reverse=True)
    definitions = (sorted(grouped(file, lambda each: each.defect.definition), key=len, reverse=True) for file in files)
    kinds: list[str] = []
    lines: list[tuple[str, int]] = []

    def varied(group: list[Suggestion]) -> Iterator[Suggestion]:
        while group:
            best = min(group[:20], key=lambda s: ((s.file, s.line) in lines, s.defect.may_hang, kinds.count(s.kind)))
            group.remove(best)
            kinds.append(best.kind)
            lines.append((best.file, best.line))
            yield best

    return islice(in_turns(in_turns(map(varied, file)) for file in definitions), 1000)


def _idea(found: Suggestion) -> Idea:
    place = found.defect.definition or posixpath.splitext(posixpath.basename(found.file))[0]
    return Idea(f"{place} {found.kind}", f"{_WHAT_CHANGES[found.kind]} in {place}", found.changes)
