"""The rules on added tests: they must need the source that comes with them, and they must be seen to fail."""

from collections.abc import Callable, Iterator

from twinhook.errors import Exit, UsageError
from twinhook.fixes.new_code import judge_new_code
from twinhook.fixes.suites import Unsupported
from twinhook.languages import language_of
from twinhook.process.stop import OutOfTime
from twinhook.reports import fix, new_code
from twinhook.reports.text import printable
from twinhook.review.policy import exit_under, told_under
from twinhook.review.tested_change import TestedChange
from twinhook.verdict.finding import Finding
from twinhook.verdict.fix import FixResult
from twinhook.verdict.new_code import NewCodeResult

_IF_UPKEEP = (
    "  If the code behaves as before, start the subject with `refactor:` or `test:`, or commit the tests apart."
)


class AddedTestRules:
    def __init__(self, tested: TestedChange) -> None:
        self.result: NewCodeResult | None = None
        self._tested = tested
        self._change = tested.whole

    def judge(self, must_need_source: Callable[[], bool] = lambda: False) -> Iterator[Finding]:
        """`must_need_source` is asked only if every candidate passes on the old code."""
        tested, change = self._tested, self._change
        if change.fixes.weak == "off" or not self._may_add_tests():
            return
        try:
            on_old_code = tested.run()
            needs_no_source = self._needs_no_source(on_old_code)
            if needs_no_source and must_need_source():
                yield self._passes_on_old_code(on_old_code)
                return
            self.result = judge_new_code(tested.prover, on_old_code, change.engine, tested.after.head)
        except (OutOfTime, UsageError) as error:
            yield self._not_tried(error)
            return
        yield from self._findings(self.result)
        if needs_no_source and not change.in_hook and not self.result.blocks:
            text = "warning: source changed, and the tests that come with it all pass on the old code too."
            yield Finding("added-tests", f"{text}\n  If it behaves differently now, assert the result that differs.")

    def require_source(self) -> Iterator[Finding]:
        """Apply only the first rule."""
        try:
            result = self._tested.run()
        except (OutOfTime, UsageError) as error:
            yield self._not_tried(error)
            return
        if self._needs_no_source(result):
            yield self._passes_on_old_code(result)

    def _findings(self, result: NewCodeResult) -> Iterator[Finding]:
        policy, text = self._change.fixes.weak, new_code.terminal(result)
        remarks = tuple(
            self._tested.remark(test.facts.file, test.id, new_code.explanation(result, test))
            for test in result.having("survived")
        )
        if result.blocks:
            yield Finding("added-tests", told_under(policy, text), exit_under(policy), remarks)
        elif remarks or (result.tests and (result.on_old_code.refused_on_fix or not result.having("caught"))):
            yield Finding("added-tests", text, remarks=remarks)
        elif result.tests and not self._change.in_hook:
            yield Finding("added-tests", text, is_proof=True)

    def _may_add_tests(self) -> bool:
        """Say whether the change may add a test. With no outline, only a run can show that, and only beside source."""
        tested, named_source = self._tested, self._change.fixes.source
        wanted, languages = tested.prover.wanted, set(map(language_of, tested.source))
        own = [each for each in wanted if named_source or language_of(each.file) in languages]
        unread = [each for each in own if not (language := language_of(each.file)) or not language.reads_tests]
        only_data = named_source and tested.files.changed_tests and not wanted
        is_shown = any(each.added and (each.names or each in own) for each in wanted)
        return is_shown or bool(tested.source and (unread or only_data))

    def _needs_no_source(self, result: FixResult) -> bool:
        """Say whether tests were added for the changed source, and every candidate passes without it."""
        source, named_source = self._tested.source, self._change.fixes.source
        languages = set(map(language_of, source))
        added = (test.candidate for test in result.tests if test.candidate.added and test.verdict == "survived")
        are_its_tests = (named_source or not each.file or language_of(each.file) in languages for each in added)
        return bool(source) and result.weak and any(are_its_tests)

    def _passes_on_old_code(self, result: FixResult) -> Finding:
        policy = self._change.fixes.weak
        text = told_under(policy, fix.terminal(result, in_hook=True))
        return Finding("added-tests", text, exit_under(policy), way_round=_IF_UPKEEP)

    def _not_tried(self, error: Exception) -> Finding:
        if isinstance(error, OutOfTime):
            return Finding("added-tests", self._change.deferred("the added tests", "twinhook review"))
        text = f"the new tests were not tried. {printable(str(error))}"
        if self._change.in_hook or isinstance(error, Unsupported):
            return Finding("added-tests", f"warning: {text}")
        # A CI job that lacks the test runner would otherwise be green for ever.
        return Finding("added-tests", f"inconclusive: {text}", Exit.INCONCLUSIVE)
