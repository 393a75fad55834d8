"""Keep the lines of an ignored file, such as .env, out of what is recorded and reported."""

import contextlib
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from twinhook.git import worktree
from twinhook.git.command import GitError
from twinhook.locate import work_tree
from twinhook.mutations.changes import Changes, Read, Stale
from twinhook.mutations.plan import touched
from twinhook.output import log
from twinhook.output.search import Search
from twinhook.registry.model import Control
from twinhook.verdict.facts import Observation, Problem, Trial, TwinFacts
from twinhook.verdict.test_id import TestId
from twinhook.workspace import files
from twinhook.workspace.outputs import is_direct

WITHHELD = "[a line of an ignored file]"
_LARGEST_FILE = 1 << 18
_SHORTEST_LINE = 6
"""Shorter ones, such as `}` or `true`, stand in innocent output too."""
_TELLING_START = 60
"""A line is known by this many characters, because output may be cut short."""


class IgnoredFiles:
    """Knows which of the files that controls mutate are ignored by git."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._known: dict[str, bool] = {}

    def mutated_by(self, control: Control, read: Read) -> frozenset[str]:
        """`read` gives its patches, which may not be written yet."""
        return self.among(touched(control.edits, read))

    def changed_by(self, changes: Changes) -> frozenset[str]:
        return self.among([change.path for change in changes])

    def among(self, names: Collection[str]) -> frozenset[str]:
        if new := [name for name in names if name not in self._known]:
            ignored = self._ask_git(new)
            self._known |= {name: name in ignored for name in new}
        return frozenset(name for name in names if self._known[name])

    def withhold(self, facts: TwinFacts, ignored: Iterable[str]) -> TwinFacts:
        """Take the files' lines out of all that the control printed, logs included. The mutated lines stay."""
        diff_lines = (line for trial in (*facts.mutations, *facts.neutrals) for line in trial.diff.splitlines())
        mutated = {line[1:].strip() for line in diff_lines if line.startswith(("-", "+"))}
        lines = {line for name in ignored for line in self._lines(name)} - mutated
        return _Censor(lines).facts(facts) if lines else facts

    def _ask_git(self, names: list[str]) -> set[str]:
        by_repository: dict[Path, dict[str, str]] = {}
        for name in names:  # A submodule has rules of its own.
            folder = (self._root / name).parent
            # git refuses a path through a link. `touched` also names the place that it leads to.
            if is_direct(folder) and (top := work_tree(folder)):
                by_repository.setdefault(top, {})[os.path.relpath(self._root / name, top)] = name
        try:
            return {own[path] for top, own in by_repository.items() for path in worktree.ignored_among(top, own)}
        except GitError:  # Without an answer, any of them may be private.
            return set(names)

    def _lines(self, name: str) -> list[str]:
        with contextlib.suppress(Stale):
            blob = files.reader(self._root)(name)
            if blob and len(blob.data) <= _LARGEST_FILE:
                lines = (line.strip() for line in blob.data.decode("utf-8-sig", "replace").splitlines())
                return [line for line in lines if len(line) >= _SHORTEST_LINE]
        return []


class _Censor:
    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = sorted(lines, key=len, reverse=True)

    def facts(self, facts: TwinFacts) -> TwinFacts:
        return replace(
            facts,
            baseline=tuple(map(self._observation, facts.baseline)),
            mutations=tuple(map(self._trial, facts.mutations)),
            neutrals=tuple(map(self._trial, facts.neutrals)),
            restored=tuple(map(self._observation, facts.restored)),
        )

    def _trial(self, trial: Trial) -> Trial:
        garbage = trial.garbage and self._observation(trial.garbage)
        observations = tuple(map(self._observation, trial.observations))
        # An `expect` is a piece of a line, so only the log can tell whether that line is withheld.
        search = Search(sought for expect in trial.learnable for sought in expect.sought)
        search.look_in(log.read(observations[0].log) if trial.learnable else "")
        learnable = tuple(expect for expect in trial.learnable if set(search.found).issuperset(expect.sought))
        return replace(trial, observations=observations, garbage=garbage, learnable=learnable)

    def _observation(self, seen: Observation) -> Observation:
        return replace(
            seen,
            problems=tuple(map(self._problem, seen.problems)),
            detail=self._text(seen.detail),
            lines=tuple(map(self._text, seen.lines)),
            log=log.rewrite(seen.log, self._text),
        )

    def _problem(self, problem: Problem) -> Problem:
        # A script's accident is named by the line that it printed.
        id = TestId(self._text(problem.id)) if problem.kind == "script" else problem.id
        return replace(problem, id=id, message=self._text(problem.message))

    def _text(self, text: str) -> str:
        for line in self._lines:
            if len(line) <= _TELLING_START:
                text = text.replace(line, WITHHELD)
            elif (start := line[:_TELLING_START]) in text:
                text = re.sub(f"{re.escape(start)}.*", WITHHELD, text)
        return text
