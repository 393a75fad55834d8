"""Ideas for a script: edits of the files that it reads, never of the script itself.

Nothing says what a script's rule is, so edits are tried in bulk. One green run rules out a whole family in a file, and
a red one is halved until a single edit is left.
"""

import posixpath
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from twinhook import tools
from twinhook.authoring.suggest.file_edits import EditedFile, FileEdit, numbers_in
from twinhook.authoring.suggest.idea import Idea, in_turns, of_each_kind, text_files
from twinhook.authoring.suggest.scope import Scope
from twinhook.authoring.suggest.script_words import ScriptPattern, patterns_of
from twinhook.engine.scout import Scout
from twinhook.languages import language_of_script
from twinhook.languages.files import is_code
from twinhook.languages.shell.calls import spelled
from twinhook.languages.well_formed import is_well_formed
from twinhook.mutations.changes import Changes, FileChange
from twinhook.tools.programs import is_checker
from twinhook.tools.project import ProjectFiles
from twinhook.tools.ready_defects import ready_defects
from twinhook.verdict.facts import Outcome

MOST_SECONDS = 180
_MOST_FILES = 300
_FILES_A_FAMILY = 8
_EDITS_A_FILE = 200
_RUNS_A_FILE = 24
_HARMLESS_WORD = "twinhook"

Family = Callable[[EditedFile], list[FileEdit]]


def files_read(scout: Scout, scope: Scope) -> list[str]:
    """List the files that the control may be judging. Where a cache may hide that, or nobody can tell, any may be."""
    resolved = scout.resolved
    scripts = {*resolved.executed, *(script.file for script in resolved.scripts)}
    homes = {posixpath.dirname(path) for path in resolved.executed} - {""}
    is_known = scout.opened is not None and not scope.is_chosen and not _only_checkers(scout)
    paths = [path for path in scope.paths if not is_known or path in (scout.opened or ())]
    # Code beside a script is likely a part of it. A file of settings that it sources is not.
    return [path for path in paths if not (_is_program(path, scout) and (path in scripts or _is_in(path, homes)))]


def _is_in(path: str, folders: set[str]) -> bool:
    return posixpath.dirname(path) in folders


def _is_program(path: str, scout: Scout) -> bool:
    is_started = any(script.file == path and not script.is_file for script in scout.resolved.scripts)
    return is_started or (path in scout.resolved.executed and not _is_sourced_data(path)) or is_code(path)


def _is_sourced_data(path: str) -> bool:
    return not is_code(path) and "." in posixpath.basename(path)


def _only_checkers(scout: Scout) -> bool:
    """Say whether the control has no rule of its own, and only starts checkers that anyone can install."""
    calls = [call for call in scout.resolved.calls if not (call.tool and call.tool.name in tools.TASK_RUNNERS)]
    return all(call.tool or is_checker(call.words) for call in calls)


class ScriptSearch:
    """Finds the edits that a script objects to, by running it on edited files."""

    def __init__(self, scout: Scout, scope: Scope) -> None:
        self._scout = scout
        self._scope = scope
        self._project = ProjectFiles(scout.worker.root)
        self._outcomes: dict[Changes, Outcome] = {}
        self._deadline = time.monotonic() + MOST_SECONDS
        self._answered: set[ScriptPattern] = set()
        self._matches: dict[EditedFile, dict[ScriptPattern, list[int]]] = {}
        texts = list(text_files(files_read(scout, scope), scout.worker.read))
        named, opened = scout.resolved.paths, scout.opened or ()
        ordered = sorted(
            of_each_kind(texts), key=lambda f: (f.path not in opened, f.path not in named, f.path[0] == ".")
        )
        self._files = [EditedFile(file) for file in ordered[:_MOST_FILES]]

    def ideas(self, limit: int) -> list[Idea]:
        found = list(islice(_distinct(in_turns(self._searches())), limit))
        if self._is_late:
            self._scout.worker.session.progress.notice(
                f"The search was stopped after {MOST_SECONDS} s. To go on, name the files that the control checks."
            )
        elif len(found) < limit:
            found += self._gaps()
        return found if any(idea.is_guess for idea in found) else [*self._removals(), *found]

    def silent_rules(self) -> list[str]:
        """List the patterns that the script searches for, and that no edit makes it object to."""
        searched = [each for each in self._patterns if each.is_searched and not _only_checkers(self._scout)]
        silent = [each.text for each in searched if each not in self._answered and not any(self._by_pattern(each))]
        return [] if self._is_late else silent

    def _searches(self) -> Iterator[Iterator[Idea]]:
        if not _only_checkers(self._scout):
            yield from (self._by_pattern(pattern) for pattern in self._patterns if pattern.is_searched)
            yield self._by_family(self._required, most=3)
            yield self._by_family(self._forbidden, most=3)
            paths = set(self._scope.paths)
            yield self._by_family(lambda file: file.misdirected(self._open_lines(file), paths))
            for family in (EditedFile.raised, EditedFile.lowered, EditedFile.greyed, EditedFile.flipped):
                yield self._by_values(family)
            yield self._by_family(lambda file: [] if self._is_code(file) else file.deleted(range(len(file.lines))))
        defects = ready_defects()
        yield self._by_family(lambda file: file.with_ready(defects), most=4, only_well_formed=False)

    @cached_property
    def _patterns(self) -> list[ScriptPattern]:
        return patterns_of(self._scout.resolved, self._project)

    @cached_property
    def _listed_words(self) -> list[str]:
        """A short file that the script names may be its list of forbidden words."""
        lists = (file for file in self._files if file.file.path in self._scout.resolved.paths and len(file.lines) < 100)
        return [line.strip() for file in lists for line in file.plain.splitlines() if 2 < len(line.strip()) < 40]

    def _lines_of(self, file: EditedFile) -> dict[ScriptPattern, list[int]]:
        if file not in self._matches:
            self._matches[file] = {pattern: pattern.lines_in(file.plain) for pattern in self._patterns}
        return self._matches[file]

    def _is_code(self, file: EditedFile) -> bool:
        path, data = file.file.path, file.file.blob.data
        return is_code(path) or path in self._scout.resolved.executed or bool(language_of_script(path, data))

    def _open_lines(self, file: EditedFile) -> Sequence[int]:
        """In code, only the lines that the script speaks of are changed: it may run that code, with any effect."""
        if not self._is_code(file):
            return range(len(file.lines))
        return sorted({number for numbers in self._lines_of(file).values() for number in numbers})

    def _required(self, file: EditedFile) -> list[FileEdit]:
        patterns = (pattern for pattern, lines in self._lines_of(file).items() if lines and not pattern.is_searched)
        return [edit for pattern in patterns for edit in file.without(pattern)]

    def _forbidden(self, file: EditedFile) -> list[FileEdit]:
        absent = (pattern for pattern, lines in self._lines_of(file).items() if not (lines or pattern.is_searched))
        words = [*(example for pattern in absent for example in pattern.examples), *self._listed_words]
        return self._with_words(file, [word for word in dict.fromkeys(words) if word not in file.plain])

    def _with_words(self, file: EditedFile, words: Sequence[str]) -> list[FileEdit]:
        edits = [edit for word in words for edit in file.with_word(word)]
        is_executed = file.file.path in self._scout.resolved.executed
        if not edits or is_executed or self._outcome(file, file.with_word(_HARMLESS_WORD)[:1]) != "pass":
            return []  # It objects to any new line, so a word would prove nothing.
        return edits

    def _edits_for(self, pattern: ScriptPattern) -> Iterator[tuple[EditedFile, list[FileEdit]]]:
        """Take a pattern out of the files that have it, or else put it into those that do not."""
        having = [file for file in self._files if self._lines_of(file)[pattern]]
        for file in having[:_FILES_A_FAMILY]:
            yield file, file.without(pattern)
        for file in [file for file in self._files if file not in having][:_FILES_A_FAMILY]:
            yield file, self._with_words(file, pattern.examples)

    def _by_pattern(self, pattern: ScriptPattern) -> Iterator[Idea]:
        for file, edits in self._edits_for(pattern):
            for edit in islice(_distinct_edits(self._red_edits(file, edits, only_well_formed=False)), 3):
                self._answered.add(pattern)
                yield file.idea(edit)

    def _by_values(self, family: Callable[[EditedFile, Sequence[int]], list[FileEdit]]) -> Iterator[Idea]:
        return self._by_family(lambda file: family(file, self._open_lines(file)), most=2)

    def _by_family(self, family: Family, most: int = 1, only_well_formed: bool = True) -> Iterator[Idea]:
        """Give up to `most` ideas from each of the first files that have edits of this family."""

        def in_file(file: EditedFile, edits: list[FileEdit]) -> Iterator[Idea]:
            for edit in islice(_distinct_edits(self._red_edits(file, edits, only_well_formed)), most):
                smaller = (each for each in file.nearer(edit, self._bounds) if self._outcome(file, [each]) == "failure")
                yield file.idea(next(smaller, edit))

        having = ((file, edits) for file in self._files if (edits := family(file)))
        yield from in_turns([in_file(*pair) for pair in islice(having, _FILES_A_FAMILY)])

    @cached_property
    def _script_text(self) -> str:
        commands = (spelled(script.command) for script in self._scout.resolved.scripts)
        return "\n".join([*commands, *map(self._project.text, sorted(self._scout.resolved.executed))])

    @cached_property
    def _bounds(self) -> set[str]:
        return set(numbers_in(self._script_text))

    def _red_edits(self, file: EditedFile, edits: Sequence[FileEdit], only_well_formed: bool) -> Iterator[FileEdit]:
        """List the edits that make the control fail alone. A parser's complaint would not be the script's rule."""
        path, runs = file.file.path, 0
        must_parse = only_well_formed and is_well_formed(path, file.file.blob.data)
        waiting = [edits[:_EDITS_A_FILE]] if edits else []
        while waiting and runs < _RUNS_A_FILE:
            group = waiting.pop()
            mutant = file.changes(group)[0].after
            assert mutant
            if must_parse and not is_well_formed(path, mutant.data):
                outcome: Outcome = "broken"
            else:
                outcome, runs = self._outcome(file, group), runs + 1
            if outcome not in ("pass", "timeout") and group[1:]:
                waiting += [group[len(group) // 2 :], group[: len(group) // 2]]
            elif outcome == "failure":
                yield group[0]

    def _outcome(self, file: EditedFile, edits: Sequence[FileEdit]) -> Outcome:
        changes = file.changes(edits)
        if changes not in self._outcomes:
            self._outcomes[changes] = "timeout" if self._is_late else self._scout.explore(changes).outcome
        return self._outcomes[changes]

    @property
    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _gaps(self) -> Iterator[Idea]:
        """Offer one edit for each pattern that the script searches for, and that made no difference."""
        for pattern in (each for each in self._patterns if each.is_searched and each not in self._answered):
            ideas = (file.idea(edits[0], is_guess=False) for file, edits in self._edits_for(pattern) if edits)
            yield from islice(ideas, 1)

    def _removals(self) -> Iterator[Idea]:
        """Remove the files that the script names and never opens: all that it can know of them is that they exist."""
        opened = {*(self._scout.opened or ()), *self._scout.resolved.executed}
        unopened = (path for path in self._scope.paths if path in self._script_text and path not in opened)
        for file in islice(text_files(unopened, self._scout.worker.read), _FILES_A_FAMILY):
            changes = (FileChange(file.path, file.blob, None),)
            if self._scout.explore(changes).outcome == "failure":
                yield Idea(f"{file.path} removed", "A file that the check needs is removed", changes, is_guess=True)


def _distinct(ideas: Iterator[Idea]) -> Iterator[Idea]:
    seen = set()
    for idea in ideas:
        if idea.changes not in seen:
            seen.add(idea.changes)
            yield idea


def _distinct_edits(edits: Iterator[FileEdit]) -> Iterator[FileEdit]:
    """Keep one spelling of each word."""
    names = set()
    for edit in edits:
        if edit.name not in names:
            names.add(edit.name)
            yield edit
