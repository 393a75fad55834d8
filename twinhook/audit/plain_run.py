"""Run the tests of one file as they are, to see which pass and what they read."""

import functools
import threading
from collections.abc import Iterator
from dataclasses import replace

from twinhook import tools
from twinhook.audit.records import FileRecord
from twinhook.audit.work_tree import WorkTree
from twinhook.change.candidates import never_run
from twinhook.change.runs import test_facts
from twinhook.change.runs.chosen_tests import ChosenTests
from twinhook.change.runs.suites import NoRunner, Suite, Suites, Unsupported
from twinhook.change.runs.traced_tests import each_test_in
from twinhook.engine.private_copy import PrivateCopy
from twinhook.engine.trial import Trial
from twinhook.engine.worker import Worker
from twinhook.engine.world import World
from twinhook.languages.files import is_test_file
from twinhook.languages.outline import Names, Wanted
from twinhook.verdict.audit import NOT_GREEN
from twinhook.verdict.facts import Observation, Refused
from twinhook.verdict.fix import FixRun, outcome_of
from twinhook.verdict.new_code import FactsOfTest, Obstacle


def key_of(names: Names) -> str:
    """Give the key under which a record holds a test."""
    return ascii(names)


def suite_of(worker: Worker[PrivateCopy], project: WorkTree, path: str) -> Suite:
    """Find the command that runs a file's tests. Raises `Unsupported` if they cannot be tried one by one."""
    language, wanted = project.test_code[path].language, each_test_in(project, [path])
    if any(runner.builds_folders for runner in tools.runners_for(language.name)):
        wanted = [each for each in wanted if each.names]  # Or its neighbours' tests would run too.
    if not (language.has_suggestions and wanted):
        raise Unsupported("")
    if project.source and language not in project.languages:
        raise Unsupported("the project has no source in that language")
    suites, refusals = Suites(project, worker.root, worker.session.env).of(wanted)
    if refusals:
        raise refusals[0]
    if suites[0].by_comparison or suites[0].choices[0].in_place:
        raise Unsupported("They can only run whole, or only in your own tree.")
    return suites[0]


class _FileRun(ChosenTests):
    """One untouched run of one test file."""

    notes_reads = True

    def _find_command(self) -> Observation:
        self.seen = super()._find_command()
        return self.seen


class PlainRuns:
    """Starts the record of each test file."""

    def __init__(self, project: WorkTree) -> None:
        self.refused = Refused()
        """What the fence kept a file with red tests from reaching."""
        self._project = project
        self._whole_runs: dict[object, Observation] = {}
        self._lock = threading.Lock()

    def record_of(self, worker: Worker[PrivateCopy], path: str) -> FileRecord:
        """Run a file, and give a record in which its green tests have yet to be tried."""
        project = self._project
        unrun = never_run.in_file(project, project.test_code[path])
        is_collected = all(each.cause != "file-name" for each in unrun)
        try:
            record = self._run(worker, path) if is_collected else FileRecord(trace="done")
        except (Unsupported, NoRunner) as refusal:
            obstacle: Obstacle = "cannot-run" if isinstance(refusal, NoRunner) else "no-suggestions"
            record = FileRecord(tests=dict(self._untried(path, obstacle, str(refusal))), trace="done")
        for test in unrun:
            key = key_of((*test.names, str(test.body)) if test.cause == "hidden" else test.names)
            if key not in record.tests or record.tests[key].obstacle != "time":
                record.tests[key] = test_facts.of_never_run(project, test)
        record.read = sorted({path, *record.read})
        return record

    def _run(self, worker: Worker[PrivateCopy], path: str) -> FileRecord:
        project = self._project
        run = _FileRun(worker, suite_of(worker, project, path), 0, None)
        run.begin()
        seen = run.seen
        read = project.entries if seen.read is None else seen.read
        tests = {key_of(each.names): test_facts.with_source(project, each, facts) for each, facts in self._facts(run)}
        record = FileRecord(
            read=[*read, *self._unseen_source(path, run)], tests=tests, trace="done" if run.is_idle else "due"
        )
        record.passing = {str(test.id): test.seconds for test in seen.passed}
        if record.has_red:
            record.tests = {key: self._in_whole_suite(run, facts) for key, facts in tests.items()}
        if record.has_red and seen.refused:
            self.refused = seen.refused
        return record

    def _facts(self, run: _FileRun) -> Iterator[tuple[Wanted, FactsOfTest]]:
        reported, outcome = run.cases_by_test(), functools.partial(outcome_of, FixRun("after", 1, run.seen))
        spelled = functools.partial(run.runner.id_of, folder=run.control.cwd)
        is_loaded = not reported or any(each.names for each in reported)
        left_out = [each for each in run.suite.wanted if is_loaded and each not in reported and self._is_test(each)]
        for wanted, cases in (*reported.items(), *((each, [spelled(each)]) for each in left_out)):
            facts = FactsOfTest(str(cases[0] if len(cases) == 1 else spelled(wanted)), wanted.file, obstacle="time")
            if red := next((each for each in map(outcome, cases) if each.outcome != "pass"), None):
                obstacle, cause = test_facts.why_not_green(red)
                facts = replace(facts, obstacle=obstacle, cause=cause, log=run.seen.log)
            yield wanted, facts

    def _in_whole_suite(self, run: _FileRun, facts: FactsOfTest) -> FactsOfTest:
        """Do not call a test red that passes after the other files, or that the user's command leaves out."""
        if facts.obstacle not in NOT_GREEN or len(self._project.test_files) == 1:
            return facts
        with self._lock:
            command = run.control.cwd, run.control.run
            if command not in self._whole_runs:
                self._whole_runs[command] = Trial(run.trial.worker, run.control).untouched(World("whole-suite"))
        whole = self._whole_runs[command]
        is_blamed = any(each.id.startswith(facts.id) for each in whole.problems)
        if not is_blamed and any(each.id.startswith(facts.id) for each in whole.passed):
            return replace(facts, obstacle="unstable", cause="")
        return replace(facts, obstacle="skipped", cause="") if whole.outcome == "pass" else facts

    def _untried(self, path: str, obstacle: Obstacle, cause: str) -> Iterator[tuple[str, FactsOfTest]]:
        """List the tests of a file that could not be started, or the file if its source shows none."""
        declared = [each for each in each_test_in(self._project, [path]) if self._is_test(each)]
        for wanted in declared or [Wanted(path)]:
            facts = FactsOfTest(
                "::".join([path, *wanted.names]), path, obstacle=obstacle, cause=cause.partition("\n")[0]
            )
            yield key_of(wanted.names), test_facts.with_source(self._project, wanted, facts)

    def _is_test(self, wanted: Wanted) -> bool:
        """Rule out the file as a whole, a helper's tests and a mixin's."""
        file, suite = self._project.test_code[wanted.file], wanted.names[:-1]
        if not (wanted.names and file.outline and (is_test_file(file.path) or file.language.has_inline_tests)):
            return False
        return not suite or file.language.is_collected(suite, file.outline.bases.get(suite, ()))

    def _unseen_source(self, path: str, run: _FileRun) -> list[str]:
        """A compiler does not read what it has built before, so all its source counts."""
        endings = () if run.runner.reads_all_it_runs else self._project.test_code[path].language.endings
        return [name for name in self._project.entries if name.endswith(endings)]
