"""The worlds of one fix, in one private copy."""

from collections.abc import Sequence
from dataclasses import replace

from twinhook.engine.session import Session
from twinhook.engine.worker import Worker
from twinhook.errors import UsageError
from twinhook.fixes import candidates, ids
from twinhook.fixes.candidates import Wanted
from twinhook.fixes.change import FixChange
from twinhook.fixes.suites import SUPPORTED, NoRunner, Suites, Unsupported, shown
from twinhook.fixes.trial import BaseTrial, SuiteTrial
from twinhook.registry.model import Fixes
from twinhook.verdict.fix import FixFacts, FixPolicy, FixResult, FixWorld, Worlds, judge_fix
from twinhook.workspace.copies import Copy, Snapshot


def show(session: Session, copy: Copy, tree: str, head: str | None) -> None:
    """Bring a copy to a tree. That also clears away what the last world's tests left in it."""
    copy.snapshot = Snapshot(tree, head)
    session.refresh(copy)


def _named(text: str, change: FixChange) -> list[Wanted]:
    return [replace(each, named=True) for each in ids.named(text, change)]


class FixProver:
    def __init__(self, change: FixChange, worlds: Worlds, policy: FixPolicy) -> None:
        self.change = change
        self._worlds = worlds
        self._policy = policy
        named = [each for text in policy.tests for each in _named(text, change)]
        self._base = [_named(text, change) for text in policy.base_tests]
        self._refusals: list[UsageError] = []
        change.named = {each.file for group in (named, *self._base) for each in group}
        self.wanted: Sequence[Wanted] = named or candidates.find(change.test_side())

    def run(self, session: Session, copy: Copy, head: str | None, fixes: Fixes) -> FixResult:
        """`head` is what HEAD names in every world. Of `fixes`, only the command and its folder are read."""
        if not self.wanted:
            if foreign := self.change.foreign_tests:
                raise Unsupported(f"The tests of {foreign[0]} cannot be run one by one. check works with {SUPPORTED}.")
            return judge_fix(self._facts([]))
        show(session, copy, self.change.fixed, head)
        worker, suites = Worker(session, copy), Suites(self.change, fixes, copy.root, session.env)
        trials = self._first_runs(worker, suites)
        trees = self._trees()
        for attempt in range(1, self._policy.attempts + 1):
            for world, tree in trees.items():
                due = [trial for trial in trials if (attempt, world) != (1, "after") and not trial.is_idle]
                if due:
                    show(session, copy, tree, head)
                for trial in due:
                    trial.run(world, attempt)
                if world == "after" and (result := judge_fix(self._facts(trials, worker))).verdict == "dead":
                    session.name_left_out()
                    return result
        for trial in (trial for trial in trials if trial.has_parts):
            show(session, copy, self.change.fixed, head)
            trial.confirm_parts()
        return judge_fix(self._facts(trials, worker))

    def _first_runs(self, worker: Worker, suites: Suites) -> list[SuiteTrial]:
        """On the fix. Candidates that cannot be run are a note while others can; a base test has to run."""
        trials: list[SuiteTrial] = []
        found, refusals = suites.of(self.wanted)
        self._refusals = [*refusals]
        for suite in found:
            trial = SuiteTrial(worker, suite, len(trials), self._policy.timeout)
            try:
                trial.run("after", 1)
                trials.append(trial)
            except NoRunner as refusal:
                self._refusals.insert(0, refusal)
        if self._refusals and not any(trial.candidates for trial in trials):
            raise self._refusals[0]
        for found, refusals in map(suites.of, self._base):
            if refusals:
                raise refusals[0]
            for suite in found:
                trials.append(BaseTrial(worker, suite, len(trials), self._policy.timeout))
                trials[-1].run("after", 1)
        return trials

    def _trees(self) -> dict[FixWorld, str]:
        change = self.change
        trees: dict[FixWorld, str] = {"after": change.fixed, "before": change.world()}
        if self._worlds.neutral:
            neutral = FixChange(change.root, self._worlds.neutral, change.fixed, change.kinds)
            neutral.named, neutral.exact = change.named, True
            trees["neutral"] = neutral.world()
        return trees

    def _facts(self, trials: Sequence[SuiteTrial], worker: Worker | None = None) -> FixFacts:
        change, runs = self.change, tuple(run for trial in trials for run in trial.runs)
        frames = {file for run in runs for problem in run.observation.problems for file in problem.frames}
        known = (file for file in frames if file in change.entries or file in change.paths)
        return FixFacts(
            worlds=self._worlds,
            policy=self._policy,
            commands=tuple(shown(trial.control.run) for trial in trials),
            isolation=worker.isolation(trials[0].control) if worker else "copy",
            put_back=change.paths,
            candidates=tuple(candidate for trial in trials for candidate in trial.candidates.values()),
            runs=runs,
            source=tuple(sorted(file for file in known if not change.is_test(file))),
            notes=(*change.notes, *(f"Not judged: {str(refusal).splitlines()[0]}" for refusal in self._refusals)),
        )
