"""Ideas for a linter or a type checker: ready-made defects, for the rules that the project has switched on.

The settings are never read. One run with every defect in a few files shows which rules are on, and where.
"""

from collections.abc import Sequence
from itertools import islice

from twinhook.authoring.suggest.idea import Idea, TextFile, in_turns, of_each_kind, text_files, top_folder
from twinhook.authoring.suggest.scope import Scope
from twinhook.engine.scout import Scout
from twinhook.tools.linter import Linter
from twinhook.tools.ready_defect import ReadyDefect
from twinhook.verdict.attribution import news

_FILES_AT_ONCE = 6
_ROUNDS = 3
"""More files are tried only while the linter has found nothing in any."""


def linters_of(scout: Scout) -> list[type[Linter]]:
    return [tool for tool in scout.resolved.tools if issubclass(tool, Linter)]


def ideas_for_linter(scout: Scout, scope: Scope, linter: type[Linter]) -> list[Idea]:
    fitting = [path for path in scope.paths if any(defect.fits(path) for defect in linter.defects)]
    files = list(text_files(fitting, scout.worker.read))
    source = [file for file in files if scope.is_source(file.path)]
    others = [file for file in files if not scope.is_source(file.path)]
    waiting = (file for group in (source, others) for file in of_each_kind(group))
    # Source comes first, but a project's tests may be all that is linted.
    tried: list[TextFile] = []
    for _ in range(_ROUNDS):
        batch = list(islice(waiting, _FILES_AT_ONCE))
        tried += batch
        if batch and (found := _found(scout, linter, batch)):
            gaps = [_idea(file, _first_fit(linter, file)) for file in _unchecked(batch, found, scope)]
            return list(in_turns([_dealt_out(linter.defects, found), gaps]))
    # The proof of one defect will say whether the linter is blind, or only cannot be understood.
    return [_idea(file, _first_fit(linter, file)) for file in tried[:1]]


def _found(scout: Scout, linter: type[Linter], files: Sequence[TextFile]) -> dict[TextFile, list[ReadyDefect]]:
    """Give the defects that the linter reports, for each file in which it reports any."""
    own = {file: [defect for defect in linter.defects if defect.fits(file.path)] for file in files}
    changes = (change for file in files for change in file.appending("".join(each.text for each in own[file])))
    findings = [each for each in news(scout.explore(tuple(changes)), scout.baseline) if each.outcome == "failure"]
    rules = {(each.id.file, name.rpartition("/")[2]) for each in findings for name in each.id.names}
    found = {file: [defect for defect in own[file] if (file.path, defect.rule) in rules] for file in files}
    return {file: defects for file, defects in found.items() if defects}


def _dealt_out(defects: Sequence[ReadyDefect], found: dict[TextFile, list[ReadyDefect]]) -> list[Idea]:
    """Give each rule one file, in turn, so that the twin also notices a folder that is no longer checked."""
    files, ideas = list(found), []
    for defect in defects:
        if file := next((file for file in files if defect in found[file]), None):
            files = [*(other for other in files if other is not file), file]
            ideas.append(_idea(file, defect))
    return ideas


def _unchecked(files: Sequence[TextFile], found: dict[TextFile, list[ReadyDefect]], scope: Scope) -> list[TextFile]:
    """Pick one source file of each top folder in which nothing was found. A file that the user named counts alone."""
    place = str if scope.is_chosen else top_folder
    checked = {place(file.path) for file in found}
    silent = {place(file.path): file for file in reversed(files) if scope.is_source(file.path)}
    return [file for name, file in sorted(silent.items()) if name not in checked]


def _first_fit(linter: type[Linter], file: TextFile) -> ReadyDefect:
    return next(defect for defect in linter.defects if defect.fits(file.path))


def _idea(file: TextFile, defect: ReadyDefect) -> Idea:
    why = f"Code that breaks the rule {defect.rule}"
    return Idea(defect.rule, why, file.appending(defect.text), file.on_a_new_line(defect.text), defect.rule)
