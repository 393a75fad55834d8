"""Run the tests that a fix's source shows to be new or changed, and the base tests that the user names."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from twinhook.change.runs.suite_runs import BETWEEN_ATTEMPTS, SuiteRuns, reported, with_ids
from twinhook.change.runs.suites import Suite
from twinhook.engine.place import Place
from twinhook.engine.trial import NotGreen
from twinhook.engine.worker import Worker
from twinhook.engine.world import OtherCode, Strategy, World
from twinhook.languages.outline import ANY, Wanted
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Observation, Problem
from twinhook.verdict.fix import Candidate, FixRun, FixWorld, outcome_of
from twinhook.verdict.test_id import TestId

Group = tuple[TestId, ...]


class ChosenTests(SuiteRuns):
    """Its candidates are known from the source, and its runner can be asked for just those."""

    def __init__(self, worker: Worker[Place], suite: Suite, number: int, timeout: float | None) -> None:
        super().__init__(worker, suite, number, timeout)
        self.source_of: dict[TestId, Wanted] = {}
        self._first_ids: set[TestId] = set()
        self._passing: Group = ()
        self._asked: Group = ()
        """The candidates that the present run is for."""
        self._hung: set[TestId] = set()
        self._part = self._only(suite.wanted)

    @property
    def is_idle(self) -> bool:
        return not self._passing

    def begin(self) -> None:
        seen = self._find_command()
        if self._may_miss_others(seen):
            self._part = Part.of_source(self.suite.wanted, self.suite.language)
            seen = self._run_on_fix()
        self._find_candidates(seen)
        if self._was_stopped_by_another_test(seen):
            self._part = self._by_ids(tuple(self.candidates))
            seen = self._run_on_fix()
            self._find_candidates(seen)
        if self.candidates:
            self._asked = tuple(self.candidates)
            self._keep("after", 1, seen)
            self._asked = self._passing = tuple(test for test in self.candidates if self._runs[-1].report(test) == [])

    def _only(self, wanted: Sequence[Wanted]) -> Part:
        return replace(Part.of_source(wanted, self.suite.language), spares_others=True)

    def _may_miss_others(self, seen: Observation) -> bool:
        """A test that is red may need one before it in its file, which was spared."""
        was_spared = self._part is not None and self._part.spares_others and self.runner.runs_whole_files
        return was_spared and seen.outcome in ("failure", "crash")

    def forget_old_code(self) -> None:
        self._runs, self._hung = [run for run in self._runs if run.world == "after"], set()

    def reread_old_code(self, edit: Callable[[Problem], Problem]) -> None:
        """Record the problems on the old code anew, with what has been learned of them since."""
        for number, run in enumerate(self._runs):
            if run.world == "before":
                seen = replace(run.observation, problems=tuple(map(edit, run.observation.problems)))
                self._runs[number] = replace(run, observation=seen)

    def cases_by_test(self) -> dict[Wanted, list[TestId]]:
        """Group the candidates by the test that makes them. One that the outline lacks has its runner's name."""
        groups: dict[Wanted, list[TestId]] = {}
        for test, wanted in self.source_of.items():
            groups.setdefault(wanted if wanted.names else replace(wanted, names=test.names), []).append(test)
        return groups

    def _find_candidates(self, seen: Observation) -> None:
        """Learn what the runner calls the wanted tests. The id of one that it did not report is a guess."""
        self.candidates, self.source_of = {}, {}
        ids, whole = reported(seen), FixRun("after", 1, seen)
        self._first_ids = set(ids)
        by_file: dict[str, list[TestId]] = {}
        for test in ids:
            by_file.setdefault(test.file, []).append(test)
        for wanted in sorted(self.suite.wanted, key=_vagueness):
            nearby = [*by_file.get(wanted.file, ()), *by_file.get("", ())]
            found = [test for test in nearby if self.runner.is_wanted(test, wanted)]
            guess = self.runner.id_of(wanted, self.control.cwd)
            file_failed = not wanted.names and outcome_of(whole, guess).outcome != "empty"
            is_only_trace = file_failed and all(each.file != wanted.file for each in self.candidates.values())
            for test in found or ([guess] if wanted.expected or is_only_trace else []):
                self.candidates.setdefault(test, Candidate(test, wanted.file, wanted.added, self._number))
                self.source_of.setdefault(test, wanted)

    def _was_stopped_by_another_test(self, seen: Observation) -> bool:
        """Say whether a red test that is no candidate may have kept one from running, as it does under `--bail`."""
        run = FixRun("after", 1, seen)
        reports = [run.report(test) for test in self.candidates]
        is_red = seen.outcome in ("failure", "crash") and bool(seen.problems)
        return self.runner.runs_whole_files and is_red and None in reports and not any(reports)

    def run_on(self, world: FixWorld, attempt: int, code: OtherCode) -> None:
        """A hang, a crash, `-x` or a file that cannot be loaded may hide other candidates. Those run again."""
        pending = tuple(test for test in self._passing if world != "before" or test not in self._hung)
        waiting = [(pending, self._part if pending == self._passing else self._by_ids(pending))] if pending else []
        while waiting:
            group, part = waiting.pop()
            if not (run := self._run_group(world, attempt, code, group, part)):
                continue
            missing = tuple(test for test in group if run.report(test) is None)
            if missing and part and part.tests and run.observation.outcome in ("pass", "empty"):
                waiting.append((missing, self._by_source(missing)))  # Their ids may be others in this run.
                continue
            is_retry_by_source = bool(part and part.wanted) and part is not self._part
            smaller = [] if is_retry_by_source else self._split(group, missing, run.observation, part is self._part)
            waiting += [(each, self._by_ids(each)) for each in reversed(smaller)]
            settled = set(group).difference(*smaller)
            self._hung |= {test for test in settled if outcome_of(run, test).outcome == "timeout"}

    def _run_group(
        self, world: FixWorld, attempt: int, code: OtherCode, group: Group, part: Part | None
    ) -> FixRun | None:
        """Gives None if the group is red on the fix too, as a test may be when it runs apart from the others."""
        self._asked, other, strategy = group, World(world, other_code=code), Strategy(part)
        try:
            if (world, attempt) == ("before", 1):
                self._keep(world, attempt, self.trial.changed_if(self._has_red, other, strategy))
            else:
                self._keep(world, attempt, self.trial.explore(other, strategy))
            return self._runs[-1]
        except NotGreen as error:
            self._keep("after", BETWEEN_ATTEMPTS, error.seen)
            return None
        finally:
            self._asked = self._passing

    def _split(self, group: Group, missing: Group, seen: Observation, was_first: bool) -> list[Group]:
        """Divide the tests that a run did not report into the groups to try next."""
        if not missing or seen.outcome in ("pass", "empty"):
            return []
        # The first run may have held tests that are no candidates, and one of those may have stopped it.
        had_others = was_first and seen.outcome != "broken" and self.runner.runs_whole_files
        if missing != group or (had_others and (seen.exit is not None or len(group) == 1)):
            return [missing]
        files = dict.fromkeys(self.candidates[test].file for test in group)
        if len(files) > 1 and not self.runner.builds_folders:
            return [tuple(test for test in group if self.candidates[test].file == file) for file in files]
        return [(test,) for test in group] if len(group) > 1 and seen.outcome != "broken" else []

    def _by_ids(self, tests: Group) -> Part:
        files = tuple(dict.fromkeys(self.candidates[test].file for test in tests))
        return Part(files, tests, language=self.suite.language)

    def _by_source(self, tests: Group) -> Part:
        return Part.of_source(dict.fromkeys(self.source_of[test] for test in tests), self.suite.language)

    def _keep(self, world: FixWorld, attempt: int, seen: Observation) -> None:
        self._runs.append(self._record(world, attempt, self._asked, self._with_first_ids(seen)))

    def _is_green(self, seen: Observation) -> bool:
        return self._outcomes(seen) <= {"pass"}

    def _has_red(self, seen: Observation) -> bool:
        return not self._outcomes(seen).isdisjoint(("failure", "crash"))

    def _outcomes(self, seen: Observation) -> set[str]:
        run = FixRun("after", 1, self._with_first_ids(seen))
        return {outcome_of(run, test).outcome for test in self._asked}

    def _with_first_ids(self, seen: Observation) -> Observation:
        failed = {problem.id for problem in seen.problems}
        return with_ids(seen, self._first_ids_of(reported(seen), self._asked, failed))

    def _first_ids_of(self, ids: Sequence[TestId], asked: Group, failed: set[TestId]) -> dict[TestId, TestId]:
        """Match the ids that are new in this run with the candidates that are missing from it.

        An id may hold a random value, or one that the fix changes. Both then come from the same test in the source.
        """
        unknown = sorted((test for test in ids if test not in self._first_ids), key=lambda test: test not in failed)
        matched: dict[TestId, TestId] = {}
        for missing in sorted(set(asked) - set(ids)) if unknown else ():
            for test in unknown:
                is_alike = test.names == missing.names if test.case or missing.case else True
                if test not in matched and is_alike and self.runner.is_wanted(test, self.source_of[missing]):
                    matched[test] = missing
                    break
        return matched


class BaseTests(SuiteRuns):
    """Tests that must be green in every world."""

    def begin(self) -> None:
        seen = self._find_command()
        named = tuple(self.runner.id_of(wanted, self.control.cwd) for wanted in self.suite.wanted if wanted.names)
        if named and self.runner.runs_whole_files:
            self._part = replace(self._part or Part(), tests=named)
            seen = self._run_on_fix()
        self._keep("after", 1, seen)

    def run_on(self, world: FixWorld, attempt: int, code: OtherCode) -> None:
        self._keep(world, attempt, self.trial.explore(World(world, other_code=code), Strategy(self._part)))

    def _keep(self, world: FixWorld, attempt: int, seen: Observation) -> None:
        self._runs.append(self._record(world, attempt, (), seen))


def _vagueness(wanted: Wanted) -> tuple[bool, bool, int]:
    """Sort last what matches most. A title that is all wildcard would claim every other test of its suite."""
    title = "".join(wanted.names)
    return not wanted.names, ANY in title, -len(title) if ANY in title else 0
