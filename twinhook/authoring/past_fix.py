"""A past fix, undone on today's code."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cached_property

from twinhook import globs
from twinhook.authoring import learn
from twinhook.authoring.proposal import RegistryEntry
from twinhook.authoring.prove import Proof
from twinhook.change.candidates import changed_tests
from twinhook.change.change import Change
from twinhook.change.registries import Registries
from twinhook.commands.resolve import resolve
from twinhook.git import trees
from twinhook.git.commits import Commits
from twinhook.git.revision import Commit
from twinhook.languages import LANGUAGES, language_of
from twinhook.languages.files import FileKinds, is_change_record, is_prose_or_setting
from twinhook.languages.outline import ANY, Wanted
from twinhook.mutations.changes import Blob, Changes, FileChange, Read, Stale
from twinhook.mutations.relocate import applied, blocks
from twinhook.mutations.text import decode, encode, split_lines
from twinhook.registry.model import Control, Registry
from twinhook.tools.project import ProjectFiles
from twinhook.verdict.facts import Problem
from twinhook.verdict.learning import exceptions
from twinhook.verdict.test_id import TestId
from twinhook.workspace.copies import Snapshot


def runs_tests(registry: Registry, control: Control) -> bool:
    return not control.pre_commit and bool(resolve(control, ProjectFiles(registry.root)).runners)


class CheckedFiles:
    """Which files a control is there to check."""

    def __init__(self, registry: Registry, control: Control) -> None:
        resolved = resolve(control, ProjectFiles(registry.root))
        self.kinds = FileKinds(registry.fixes.tests, registry.fixes.source)
        self.registry = registry
        self._inputs = control.inputs
        self._home = posixpath.join(posixpath.dirname(control.position.file), "")
        self._own = {*resolved.named, *resolved.executed}
        self._any_language = not (control.inputs or registry.fixes.source or resolved.runners)
        # A runner's own language is what it checks, unless the user says what source is.
        languages = {runner.language for runner in resolved.runners}
        self._languages = None if registry.fixes.source or None in languages else languages

    def choices(self, asked_for: bool) -> list[Callable[[str], bool]]:
        """List the choices of files, narrowest first. A check script that the fix changed stays, as a test does."""
        usual: list[Callable[[str], bool]] = [lambda path: self._covers(path) and path not in self._own, self._covers]
        return [*usual, self._may_hold_defects] if asked_for else usual

    def _may_hold_defects(self, path: str) -> bool:
        return path not in self.registry.files and not is_change_record(path)

    def _covers(self, path: str) -> bool:
        language = language_of(path)
        in_language = not self._languages or (language is not None and language.name in self._languages)
        is_source = self.kinds.is_source(path) and in_language
        # In a repository of several projects, the fixes of one say nothing of another's control.
        own = path.startswith(self._home) and (is_source or (self._any_language and not is_prose_or_setting(path)))
        return (own or globs.matches(path, self._inputs)) and self._may_hold_defects(path)


class PastFix:
    """One commit that claims a fix, as far as it concerns a control."""

    def __init__(self, past: Commits, checked: CheckedFiles, commit: Commit, asked_for: bool = False) -> None:
        """Raises `UsageError` if the clone lacks the commit's parent."""
        self.commit = commit
        self._past = past
        before, after = Snapshot(past.parent(commit.id), None), Snapshot(commit.id, commit.id)
        self._change = Change(past.root, before, after, Registries.unchanged(checked.registry))
        changed = [d for d in self._change.put_back if all(entry.is_file for entry in d.entries)]
        picks = ([d for d in changed if covers(d.path)] for covers in checked.choices(asked_for))
        self.source = next(filter(None, picks), [])
        """What it changed in the files that the control checks, comments and layout aside."""

    def put_back(self, read: Read) -> Changes:
        """Raises `Stale` if the code has moved on too far."""
        undone = list(self._undone())
        if not undone:
            raise Stale("no-change", "it changes nothing but tests, comments, layout or names of files")
        # Later code may use a file that the fix added, and its callers are put back anyway.
        needed = [change for change in undone if change.after] or undone
        return self._past.rebaser(self.commit.id, read).carry(tuple(needed))

    def guesses(self, proof: Proof) -> list[RegistryEntry]:
        """Guess `raises` too, if a test of the fix's own now fails by an exception from the project's code."""
        seen = proof.result.observation
        if seen is None or seen.outcome != "crash":
            return learn.guesses(proof)
        return [expect.entry for expect in exceptions(seen, self._is_the_bug)]

    def _is_the_bug(self, problem: Problem) -> bool:
        # A missing name comes from undoing a fix that later code builds on, not from the old defect.
        if any(language.missing_name_errors.intersection(problem.raises) for language in LANGUAGES):
            return False
        in_source = not all(map(self._change.is_test, problem.frames))
        return in_source and any(_is_case_of(problem.id, test) for test in self._own_tests)

    @cached_property
    def _own_tests(self) -> list[Wanted]:
        return changed_tests.find(changed_tests.test_side(self._change))

    def _undone(self) -> Iterator[FileChange]:
        data = trees.blobs(self._past.root, (entry.id for difference in self.source for entry in difference.entries))
        for difference in self.source:
            path, sides = difference.path, (difference.new, difference.old)
            fixed, faulty = (Blob(data[entry.id], int(entry.mode, 8)) if entry else None for entry in sides)
            if fixed and faulty:
                faulty = Blob(_code_only(path, fixed.data, faulty.data), faulty.mode)
            if fixed != faulty:
                yield FileChange(path, fixed, faulty)


def _is_case_of(test: TestId, wanted: Wanted) -> bool:
    """Match by the test's own name alone, because it may have moved since the fix."""
    if not wanted.names:
        return posixpath.basename(wanted.file) == posixpath.basename(test.file)
    pattern = re.escape(wanted.names[-1]).replace(ANY, ".*")
    return any(re.fullmatch(pattern, name) for name in test.names)


def _code_only(path: str, fixed: bytes, faulty: bytes) -> bytes:
    """Give the faulty code with the fix's comments and layout, which would only make the edit longer and frailer."""
    lines, language = split_lines(decode(fixed)), language_of(path)
    edits = blocks(lines, split_lines(decode(faulty)))
    if language is None or len(edits) < 2:
        return faulty
    of_code = [edit for edit in edits if not language.same_code(path, fixed, encode(applied(lines, [edit])))]
    sifted = encode(applied(lines, of_code))
    return sifted if language.same_code(path, sifted, faulty) else faulty
