"""A past fix, undone on today's code."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cached_property

from twinhook import globs
from twinhook.authoring import learn
from twinhook.authoring.proposal import RegistryEntry
from twinhook.authoring.prove import Proof
from twinhook.authoring.rebase_edit import Rebaser
from twinhook.authoring.relocate import LineEdit, applied, blocks
from twinhook.fixes import candidates
from twinhook.fixes.change import FixChange
from twinhook.fixes.files import Kinds
from twinhook.fixes.languages.outline import reader
from twinhook.git import trees
from twinhook.git.commits import Commit, Commits
from twinhook.mutations.changes import Blob, Change, Changes, Read, Stale
from twinhook.mutations.text import decode, encode, split_lines
from twinhook.registry.commands import named_files
from twinhook.registry.model import Control, Registry
from twinhook.tools.detect import detect
from twinhook.verdict.facts import Problem

_RECORDS = re.compile(r"(?i)(.*/)?(change(log|s)|news|history|releases?)(\.(md|rst|txt))?$|.*\.patch$")
_ASIDE = re.compile(r"(?i)docs?/|(.*/)?\.|.*\.(md|rst|txt|lock)$")
"""Prose and the settings of tools. A control that reads them says so in its `inputs`."""
_TOP = re.compile(r"[A-Za-z_@]")


def runs_tests(registry: Registry, control: Control) -> bool:
    tool = control.run and detect(control, control.run, registry.root / control.cwd).tool
    return bool(tool and tool.runs_tests)


class CheckedFiles:
    """Which files a control is there to check."""

    def __init__(self, registry: Registry, control: Control) -> None:
        self.kinds = Kinds.of(registry.fixes)
        self._registry = registry
        self._inputs = control.inputs
        self._home = posixpath.join(posixpath.dirname(control.position.file), "")
        self._own = set(named_files(control, registry.root))
        self._any_language = not (control.inputs or registry.fixes.source or runs_tests(registry, control))

    def choices(self, asked_for: bool) -> list[Callable[[str], bool]]:
        """Narrowest first. A check script that was fixed along with the code stays fixed, as a test does."""
        usual: list[Callable[[str], bool]] = [lambda path: self._covers(path) and path not in self._own, self._covers]
        return [*usual, self._may_hold_defects] if asked_for else usual

    def _may_hold_defects(self, path: str) -> bool:
        return path not in self._registry.files and not _RECORDS.match(path)

    def _covers(self, path: str) -> bool:
        code = self.kinds.is_source(path) or (path.endswith(".rs") and not self._registry.fixes.source)
        # In a repository of several projects, the fixes of one say nothing of another's control.
        own = path.startswith(self._home) and (code or (self._any_language and not _ASIDE.match(path)))
        return (own or globs.matches(path, self._inputs)) and self._may_hold_defects(path)


class PastFix:
    def __init__(self, past: Commits, subject: CheckedFiles, commit: Commit, asked_for: bool = False) -> None:
        """Raises `UsageError` if the clone lacks the commit's parent."""
        self.commit = commit
        self._past = past
        self._split = FixChange(past.root, past.parent(commit.id), commit.id, subject.kinds)
        changed = [d for d in self._split.put_back if all(entry.is_file for entry in d.entries)]
        picks = ([d for d in changed if covers(d.entries[-1].path)] for covers in subject.choices(asked_for))
        self.source = next(filter(None, picks), [])
        """What it changed in the control's subject, comments and layout aside."""

    def put_back(self, read: Read) -> Changes:
        """Raises `Stale` if the code has moved on too far."""
        undone = list(self._undone())
        if not undone:
            raise Stale("no-change", "it changes nothing but tests, comments, layout or names of files")
        # Later code may use a file that the fix added, and its callers are put back anyway.
        needed = [change for change in undone if change.after] or undone
        return Rebaser(self._past, self.commit.id, read).carry(tuple(needed))

    def guesses(self, proof: Proof) -> list[RegistryEntry]:
        """Also `raises`, if a test of the fix's own now fails by an exception from the project's code."""
        seen = proof.result.observation
        if seen is None or seen.outcome != "crash":
            return learn.guesses(proof)
        kinds = (problem.raises[0] for problem in seen.problems if self._is_the_bug(problem))
        return [{"raises": kind} for kind in dict.fromkeys(kinds)]

    def _is_the_bug(self, problem: Problem) -> bool:
        # A missing name comes from undoing a fix that later code builds on, not from the old defect.
        raises = problem.raises
        if not raises or raises[0] in ("NameError", "ReferenceError") or "ImportError" in raises:
            return False
        in_source = not all(map(self._split.is_test, problem.frames))
        return in_source and any(_names(test, problem.id) for test in self._own_tests)

    @cached_property
    def _own_tests(self) -> list[candidates.Wanted]:
        return candidates.find(self._split.test_side())

    def _undone(self) -> Iterator[Change]:
        data = trees.blobs(self._past.root, (entry.id for difference in self.source for entry in difference.entries))
        for difference in self.source:
            path, sides = difference.entries[-1].path, (difference.new, difference.old)
            fixed, faulty = (Blob(data[entry.id], int(entry.mode, 8)) if entry else None for entry in sides)
            if fixed and faulty:
                faulty = Blob(_code_only(path, fixed.data, faulty.data), faulty.mode)
            if fixed != faulty:
                yield Change(path, fixed, faulty)


def _names(test: candidates.Wanted, id: str) -> bool:
    if not test.names:
        return posixpath.basename(test.file) in id
    return re.search(rf"(?<!\w){re.escape(test.names[-1])}(?!\w)", id) is not None


def _code_only(path: str, fixed: bytes, faulty: bytes) -> bytes:
    """The faulty code with the fix's comments and docstrings, which would only make the edit longer and frailer."""
    lines = split_lines(decode(fixed))
    found, language = blocks(lines, split_lines(decode(faulty))), reader(path)
    if language is None or len(found) < 2:
        return faulty
    # One definition at a time, because parsing a long file for each block takes seconds.
    tops = [0, *(at for at in range(1, len(lines)) if _TOP.match(lines[at]) and lines[at - 1].isspace()), len(lines)]

    def is_code(block: LineEdit) -> bool:
        start = max(top for top in tops if top <= block.start)
        stop = min((top for top in tops if top >= block.stop and top > start), default=len(lines))
        undone = [*lines[start : block.start], *block.new, *lines[block.stop : stop]]
        return not language.same_code(path, encode("".join(lines[start:stop])), encode("".join(undone)))

    if len(code := list(filter(is_code, found))) == len(found):
        return faulty
    sifted = encode(applied(lines, code))
    return sifted if language.same_code(path, sifted, faulty) else faulty
