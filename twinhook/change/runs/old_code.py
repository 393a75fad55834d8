"""Run the tests of a change on the new code, on the old code, and on the new code again."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

from twinhook.change.candidates import changed_tests, named_tests
from twinhook.change.change import Change, paths_of
from twinhook.change.policy import Policy
from twinhook.change.runs import idle_credit
from twinhook.change.runs.chosen_tests import BaseTests, ChosenTests
from twinhook.change.runs.compared_tests import ComparedTests
from twinhook.change.runs.suite_runs import BETWEEN_ATTEMPTS, SuiteRuns
from twinhook.change.runs.suites import NoRunner, Suite, Suites, Unsupported
from twinhook.change.runs.whole_proofs import ScriptProof, TypeProof
from twinhook.commands.resolve import resolve
from twinhook.engine.engine import Engine
from twinhook.engine.place import Place
from twinhook.engine.worker import Worker
from twinhook.engine.world import OtherCode
from twinhook.errors import UsageError
from twinhook.git import trees
from twinhook.languages import language_of
from twinhook.languages.outline import Wanted
from twinhook.languages.shell.calls import spelled
from twinhook.tools.project import ProjectFiles
from twinhook.verdict.fix import (
    EXECUTES_NOTHING,
    USES_NEW_NAME,
    FixFacts,
    FixPolicy,
    FixResult,
    FixWorld,
    Worlds,
    judge_fix,
)


def fix_policy(change: Change, raises: Sequence[str], attempts: int = 2, expect: str | None = None) -> FixPolicy:
    """Give the settings for a change that no command line describes. `raises` and `expect` come from its trailers."""
    fixes = change.registries.fixes
    accepted = tuple(dict.fromkeys((*fixes.raises, *raises)))
    return FixPolicy(attempts=attempts, raises=accepted, test_globs=fixes.tests, expect=expect)


class OldCodeRuns:
    """Finds the candidates of a change, and sees which of them fail without it. Call `run` once."""

    def __init__(
        self,
        change: Change,
        settings: FixPolicy,
        policy: Policy,
        worlds: Worlds | None = None,
        wanted: Sequence[Wanted] | None = None,
    ) -> None:
        """`worlds` adds a neutral. The `wanted` tests are judged in place of all candidates."""
        named = [each for text in settings.tests for each in named_tests.named(text, change)]
        self._base_tests = [named_tests.named(text, change) for text in settings.base_tests]
        # A file with inline tests holds the fix too, so naming one of its tests does not make it a test file.
        files = {each.file for group in (named, *self._base_tests) for each in group}
        self.change = change.with_tests([path for path in files if not change.kinds.may_hold_tests(path)])
        self.wanted: Sequence[Wanted] = named or wanted or changed_tests.find(changed_tests.test_side(self.change))
        self.suites: list[SuiteRuns] = []
        self._settings = settings
        self._policy = policy
        self._worlds = worlds or Worlds(change.before.tree, change.after.tree)
        self._refusals: list[UsageError] = []
        self._lent_names: set[str] = set()
        """Those that only the fix has, and that the old code was given because a test uses them."""

    def run(self, engine: Engine, as_fix: bool = True, worker: Worker[Place] | None = None) -> FixResult:
        """Only `as_fix` are there further runs: for a change of tests alone, with its new names, and of the types.

        A `worker` has the new code.
        """
        if not (self.wanted or self.change.changed_tests or self._settings.expect):
            return self._judge()
        with nullcontext(worker) if worker else engine.worker(self.change.checkout(self.change.after)) as self._worker:
            suites = Suites(self.change, self._worker.root, engine.env)
            self._begin(suites)
            if not (as_fix or self.change.put_back):
                return self._judge()
            result = self._run_other_worlds(self.suites)
            result = self._without_idle_credit(result, may_run_again=as_fix)
            has_second_chance = as_fix and result.weak and result.reason == "not-caught"
            return self._try_types(suites, result) if has_second_chance else result

    def _begin(self, suites: Suites) -> None:
        """Make the first runs, on the fix. Tests that cannot be run are only a note as long as others can."""
        if self._settings.expect is not None:
            self._begin_script(suites, self._settings.expect)
        else:
            self._begin_candidates(suites)
        for found, refusals in map(suites.of, self._base_tests):
            if refusals:
                raise refusals[0]
            for suite in found:
                self._start(BaseTests, suite)
        for compared in (each for each in self.suites if isinstance(each, ComparedTests)):
            old_commit = OtherCode(self.change.before.tree, paths_of(self.change.put_back))
            compared.find_new_tests(old_commit, trees.paths(self.change.root, old_commit.tree))

    def _begin_candidates(self, suites: Suites) -> None:
        found, refusals = suites.of(self.wanted)
        self._refusals = [*refusals]
        if not found and (whole := suites.whole()):
            found, self._refusals = [whole], []
        for suite in found:
            if suite.choices[0].in_place:
                self._refusals.append(Unsupported("Its tests have `in-place: true`, and old code runs only in a copy."))
            elif suite.by_comparison and not self._policy.can_run(suite.choices[0]):
                self._refusals.append(Unsupported("Its tests can only run whole, and their control has `hook: false`."))
            else:
                try:
                    self._start(ComparedTests if suite.by_comparison else ChosenTests, suite)
                except NoRunner as refusal:
                    self._refusals.insert(0, refusal)
        if self._refusals and not any(each.candidates or each.suite.by_comparison for each in self.suites):
            raise self._refusals[0]

    def _begin_script(self, suites: Suites, text: str) -> None:
        control = suites.script(self.change)
        self.change = self.change.with_tests(resolve(control, ProjectFiles(self._worker.root)).named)
        self.suites.append(ScriptProof(self._worker, Suite(None, (), (control,)), self._settings.timeout, text))
        self.suites[-1].begin()

    def _start(self, kind: type[SuiteRuns], suite: Suite) -> None:
        runs = kind(self._worker, suite, len(self.suites), self._settings.timeout)
        runs.begin()
        self.suites.append(runs)

    def _run_other_worlds(self, suites: Sequence[SuiteRuns], old_code: OtherCode | None = None) -> FixResult:
        if (result := self._judge()).verdict == "dead":
            self._worker.place.mention_missing_data()
            return result
        attempts = range(1, self._settings.attempts + 1)
        other_code = self._other_code(old_code)
        for suite in (each for each in suites if not each.is_idle):
            for world, code in other_code.items():
                for attempt in attempts:
                    suite.run_on(world, attempt, code)
            # The later attempts on the fix show that it is green again. With only one, a catch needs a further run.
            has_catch = any(test.verdict == "caught" and test.id in suite.candidates for test in self._judge().tests)
            for attempt in attempts[1:] or [BETWEEN_ATTEMPTS] * has_catch:
                suite.run_on_fix_again(attempt)
        return self._judge()

    def _without_idle_credit(self, result: FixResult, may_run_again: bool) -> FixResult:
        """Judge again where a name that the fix only added, or the mere text of its source, has decided."""
        suites = [each for each in self.suites if isinstance(each, ChosenTests)]
        with_names = idle_credit.with_added_names(self.change)
        for suite in suites:
            own = [test for test in result.tests if test.id in suite.candidates]
            users = idle_credit.users_of(self.change, suite, own, with_names.names if with_names else set())
            if with_names and may_run_again and idle_credit.is_decided_by(with_names, suite, own):
                self._lent_names.update(
                    name for name in with_names.names if idle_credit.users_of(self.change, suite, own, {name})
                )
                suite.forget_old_code()
                self._run_other_worlds([suite], with_names.code)
            elif users:
                suite.reread_old_code(idle_credit.denying([test.candidate.id for test in users], USES_NEW_NAME))
            caught = [test.candidate.id for test in self._judge().tests if test.verdict == "caught"]
            idle = idle_credit.only_inspecting(self.change, suite, caught)
            suite.reread_old_code(idle_credit.denying(idle, EXECUTES_NOTHING))
            if idle_credit.brings_migration(self.change):
                suite.reread_old_code(idle_credit.without_database_errors)
        return self._judge() if suites else result

    def _other_code(self, old_code: OtherCode | None) -> dict[FixWorld, OtherCode]:
        change = self.change
        code: dict[FixWorld, OtherCode] = {"before": old_code or change.reverting(change.put_back)}
        if self._worlds.neutral:  # Its comments and layout count too.
            neutral = change.between(self._worlds.neutral, change.after)
            code["neutral"] = neutral.reverting(neutral.outside_tests)
        return code

    def _try_types(self, suites: Suites, result: FixResult) -> FixResult:
        """Give tests that pass on the old code a second chance under the project's type checker."""
        control = suites.type_checker(self.wanted[0].file) if self.wanted else None
        if control is None:
            return result
        self._start(TypeProof, Suite(None, tuple(self.wanted), (control,)))
        with_types = self._run_other_worlds(self.suites[-1:])
        return with_types if with_types.verdict == "verified" else result

    def _judge(self) -> FixResult:
        change, runs = self.change, tuple(run for each in self.suites for run in each.runs)
        put_back = paths_of(change.put_back)
        frames = {file for run in runs for problem in run.observation.problems for file in problem.frames}
        known = (file for file in frames if file in change.entries or file in put_back)
        refusals = (f"Not judged: {str(refusal).splitlines()[0]}" for refusal in self._refusals)
        facts = FixFacts(
            worlds=self._worlds,
            policy=self._settings,
            commands=tuple(spelled(each.control.run or ()) for each in self.suites),
            put_back=put_back,
            candidates=tuple(candidate for each in self.suites for candidate in each.candidates.values()),
            runs=runs,
            source=tuple(sorted(file for file in known if not change.is_test(file))),
            notes=(*_notes(change, self._lent_names), *refusals),
        )
        if self.suites:
            is_fenced = all(self._worker.backend(each.control).is_fenced for each in self.suites)
            facts = replace(facts, isolation=self._worker.isolation(self.suites[0].control), fenced=is_fenced)
        return judge_fix(facts)


def _notes(change: Change, lent_names: set[str]) -> list[str]:
    """Say what of a change cannot be judged by putting the old code back."""
    notes = []
    if lent_names:
        names = ", ".join(sorted(lent_names))
        notes.append(f"The old code was given what the fix only adds, so a test of that alone proves no fix: {names}")
    for difference in change.outside_tests:
        language = language_of(difference.path)
        marks = language.example_marks if language else ()
        old, new = (change.changed_code.get(entry.id, b"") if entry and marks else b"" for entry in difference.sides)
        before, after = (sum(line.strip().startswith(marks) for line in data.splitlines()) for data in (old, new))
        if after > before:
            notes.append(f"The examples inside {difference.path} cannot be split from the fix, so they are not judged.")
    return notes if change.put_back else [*notes, "Outside the tests, nothing changed but comments and layout."]
