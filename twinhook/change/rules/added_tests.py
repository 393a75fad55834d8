"""The rule that the tests which a change adds must be seen to fail, on the old code or under a suggestion."""

from collections.abc import Iterator

from twinhook.change.change import Change
from twinhook.change.findings import AddedTests, Finding, RuleName, TestsNotTried
from twinhook.change.policy import Policy, exit_under
from twinhook.change.registries import Registries
from twinhook.change.trigger import Trigger
from twinhook.engine.engine import Engine
from twinhook.errors import Exit, UsageError
from twinhook.languages.files import FileKinds

NAME: RuleName = "added-tests"


def trigger(registries: Registries) -> Trigger:
    fixes = registries.fixes
    return Trigger() if fixes.weak == "off" else Trigger(patterns=[("", FileKinds(fixes.tests).test_code)])


def judge(change: Change, policy: Policy, engine: Engine) -> Iterator[Finding]:
    strictness = change.registries.fixes.weak
    if strictness == "off" or not any(map(change.kinds.may_hold_tests, change.paths)):
        return
    from twinhook.change.runs.added_tests import judge_added_tests  # Late: a commit with no tests need not load them.
    from twinhook.change.runs.suites import Unsupported

    raises = tuple(name for commit in change.commits for name in commit.message.raises)
    tested = change.between(change.amended_parent or change.before.tree, change.after)
    try:
        result = judge_added_tests(tested, raises, policy, engine)
    except UsageError as error:
        # A CI job that lacks the test runner would otherwise be green for ever.
        blocks = policy.blocks_unjudged and not isinstance(error, Unsupported)
        yield TestsNotTried(str(error), rule=NAME, exit=Exit.INCONCLUSIVE if blocks else Exit.VERIFIED)
        return
    if result and result.tests:
        lines = {test.id: tested.line_of(test.facts.file, test.id) for test in result.tests}
        is_proof = result.having("caught") and not (result.having("survived") or result.on_old_code.refused_on_fix)
        exit = exit_under(strictness) if result.blocks else Exit.VERIFIED
        yield AddedTests(result, lines, rule=NAME, exit=exit, is_warning=not is_proof)
