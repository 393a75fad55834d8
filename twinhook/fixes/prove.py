"""Run the worlds of one fix, in one private copy."""

from collections.abc import Sequence
from dataclasses import replace

from twinhook.commands.resolve import resolve
from twinhook.engine.engine import Engine
from twinhook.errors import UsageError
from twinhook.fixes import candidates, named_tests
from twinhook.fixes.change import FixChange
from twinhook.fixes.chosen_tests import BaseTests, ChosenTests
from twinhook.fixes.compared_tests import ComparedTests
from twinhook.fixes.suite_runs import SuiteRuns
from twinhook.fixes.suites import NoRunner, Suite, Suites, Unsupported
from twinhook.fixes.whole_proofs import ScriptProof, TypeProof
from twinhook.languages.outline import Wanted
from twinhook.languages.shell.calls import spelled
from twinhook.registry.model import Registry
from twinhook.tools.project import ProjectFiles
from twinhook.verdict.fix import FixFacts, FixPolicy, FixResult, FixWorld, Worlds, judge_fix
from twinhook.workspace.copies import Snapshot


class FixProver:
    def __init__(self, change: FixChange, worlds: Worlds, policy: FixPolicy) -> None:
        self.change = change
        self._worlds = worlds
        self._policy = policy
        self._refusals: list[UsageError] = []
        self.suites: list[SuiteRuns] = []
        named = [each for text in policy.tests for each in named_tests.named(text, change)]
        self._base = [named_tests.named(text, change) for text in policy.base_tests]
        # A file with inline tests holds the fix too, so naming one of its tests does not make it a test file.
        files = {each.file for group in (named, *self._base) for each in group}
        change.named = {path for path in files if change.kinds.is_test(path) or not change.kinds.may_hold_tests(path)}
        self.wanted: Sequence[Wanted] = named or candidates.find(change.test_side())

    def run(self, engine: Engine, registry: Registry, head: str | None, in_hook: bool = False) -> FixResult:
        """`head` is the commit that HEAD names in every world."""
        if not (self.wanted or self.change.changed_tests or self._policy.expect):
            return self._judge()
        self._head, self._in_hook = head, in_hook
        with engine.worker(Snapshot(self.change.fixed, head)) as self._worker:
            suites = Suites(self.change, registry, self._worker.root, engine.env)
            self._begin(suites)
            result = self._run_worlds(self.suites)
            return self._try_types(suites, result) if result.weak and result.reason == "not-caught" else result

    def _begin(self, suites: Suites) -> None:
        """Make the first runs, on the fix. Tests that cannot be run are only a note as long as others can."""
        if self._policy.expect is not None:
            self._begin_script(suites, self._policy.expect)
        else:
            self._begin_candidates(suites)
        for found, refusals in map(suites.of, self._base):
            if refusals:
                raise refusals[0]
            for suite in found:
                self._start(BaseTests(self._worker, suite, len(self.suites), self._policy.timeout))
        for compared in (each for each in self.suites if isinstance(each, ComparedTests)):
            self._show(self.change.other)
            compared.find_new_tests()

    def _begin_candidates(self, suites: Suites) -> None:
        found, refusals = suites.of(self.wanted)
        self._refusals = [*refusals]
        if not found and (whole := suites.whole()):
            found, self._refusals = [whole], []
        for suite in found:
            if self._in_hook and suite.by_comparison and not suite.choices[0].hook:
                self._refusals.append(Unsupported("Its tests can only run whole, and their control has `hook: false`."))
                continue
            if suite.choices[0].in_place:
                self._refusals.append(Unsupported("Its tests have `in-place: true`, and old code runs only in a copy."))
                continue
            kind = ComparedTests if suite.by_comparison else ChosenTests
            try:
                self._start(kind(self._worker, suite, len(self.suites), self._policy.timeout))
            except NoRunner as refusal:
                self._refusals.insert(0, refusal)
        if self._refusals and not any(each.candidates or each.suite.by_comparison for each in self.suites):
            raise self._refusals[0]

    def _begin_script(self, suites: Suites, text: str) -> None:
        control = suites.script()
        self.change.keep(resolve(control, ProjectFiles(self._worker.root)).named)
        self._start(ScriptProof(self._worker, Suite(None, (), (control,)), self._policy.timeout, text))

    def _start(self, runs: SuiteRuns) -> None:
        runs.begin()
        self.suites.append(runs)

    def _run_worlds(self, suites: Sequence[SuiteRuns]) -> FixResult:
        trees = self._trees()
        if self._in_hook and not self.change.put_back:
            del trees["before"]  # A commit of tests alone has no old code.
        for attempt in range(1, self._policy.attempts + 1):
            for world, tree in trees.items():
                due = [each for each in suites if (attempt, world) != (1, "after") and not each.is_idle]
                if due:
                    self._show(tree)
                for each in due:
                    each.run(world, attempt)
                if world == "after" and (result := self._judge()).verdict == "dead":
                    self._worker.session.name_left_out()
                    return result
        for each in suites:
            if each.needs_confirming:
                self._show(self.change.fixed)
                each.confirm()
        return self._judge()

    def _try_types(self, suites: Suites, result: FixResult) -> FixResult:
        """Give tests that pass on the old code a second chance under the project's type checker."""
        control = suites.type_checker(self.wanted[0].file) if self.wanted else None
        if control is None:
            return result
        self._show(self.change.fixed)
        self._start(
            TypeProof(self._worker, Suite(None, tuple(self.wanted), (control,)), len(self.suites), self._policy.timeout)
        )
        with_types = self._run_worlds(self.suites[-1:])
        return with_types if with_types.verdict == "verified" else result

    def _show(self, tree: str) -> None:
        """Bring the copy to a tree. That also clears away what the last world's tests left in it."""
        changed = () if tree == self.change.fixed else self.change.paths
        self._worker.show(Snapshot(tree, self._head), changed)

    def _trees(self) -> dict[FixWorld, str]:
        change = self.change
        trees: dict[FixWorld, str] = {"after": change.fixed, "before": change.world()}
        if self._worlds.neutral:
            neutral = FixChange(change.root, self._worlds.neutral, change.fixed, change.kinds)
            neutral.named, neutral.exact = change.named, True
            trees["neutral"] = neutral.world()
        return trees

    def _judge(self) -> FixResult:
        change, runs = self.change, tuple(run for each in self.suites for run in each.runs)
        frames = {file for run in runs for problem in run.observation.problems for file in problem.frames}
        known = (file for file in frames if file in change.entries or file in change.paths)
        facts = FixFacts(
            worlds=self._worlds,
            policy=self._policy,
            commands=tuple(spelled(each.control.run or ()) for each in self.suites),
            put_back=change.paths,
            candidates=tuple(candidate for each in self.suites for candidate in each.candidates.values()),
            runs=runs,
            source=tuple(sorted(file for file in known if not change.is_test(file))),
            notes=(*change.notes, *(f"Not judged: {str(refusal).splitlines()[0]}" for refusal in self._refusals)),
        )
        if self.suites:
            is_fenced = all(self._worker.is_fenced(each.control) for each in self.suites)
            facts = replace(facts, isolation=self._worker.isolation(self.suites[0].control), fenced=is_fenced)
        return judge_fix(facts)
