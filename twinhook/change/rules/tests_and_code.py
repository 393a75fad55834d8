"""The rule that a change's added tests can fail, that it weakens no test, and that tests defend its code."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from twinhook.change.change import Change
from twinhook.change.findings import (
    AddedTests,
    ChangedExpectations,
    Deferred,
    Finding,
    Gaps,
    NewWaivers,
    RuleName,
    TestsNotTried,
    Waiver,
    WeakenedTests,
)
from twinhook.change.policy import Policy, exit_under
from twinhook.change.registries import Registries
from twinhook.change.trigger import Trigger
from twinhook.engine.engine import Engine
from twinhook.errors import Exit, NoFence, UsageError
from twinhook.languages import LANGUAGES
from twinhook.languages.files import FileKinds, code_in
from twinhook.process.stop import OutOfTime

if TYPE_CHECKING:
    from twinhook.change.runs.three_questions import ThreeQuestions

NAME: RuleName = "added-tests"


def trigger(registries: Registries) -> Trigger:
    from twinhook.change.candidates.touched_tests import settings_patterns

    fixes = registries.fixes
    kinds = FileKinds(fixes.tests, fixes.source)
    of_tests = [("", FileKinds(fixes.tests).test_code), ("", "(?s).*__snapshots__/"), *settings_patterns()]
    of_source = [("", f"(?={kinds.source}){code_in(each for each in LANGUAGES if each.has_suggestions)}")]
    return Trigger(patterns=[*(of_tests if fixes.weak != "off" else ()), *(of_source if fixes.gaps != "off" else ())])


def judge(whole: Change, policy: Policy, engine: Engine) -> Iterator[Finding]:
    if not trigger(whole.registries).fires(whole.paths, lambda: (), None, ""):
        return
    from twinhook.change.runs.benches import Benches  # Late: a commit of other files need not load them.
    from twinhook.change.runs.suites import Unsupported
    from twinhook.change.runs.three_questions import ThreeQuestions

    change, fixes = whole.own_work, whole.registries.fixes
    asked: dict[RuleName, Callable[[ThreeQuestions, Change, Policy], Iterator[Finding]]] = {}
    asked |= {"added-tests": _added_tests, "weakened-tests": _weakened_tests} if fixes.weak != "off" else {}
    asked |= {"gaps": _gaps} if fixes.gaps != "off" else {}
    with Benches(change, engine) as benches:
        questions = ThreeQuestions(benches, policy, engine)
        is_blocked = False
        for name, ask in asked.items():
            if name == "gaps" and is_blocked and not policy.finds_gaps_after_block:
                return
            try:
                for finding in ask(questions, change, policy):
                    yield finding
                    is_blocked |= finding.blocks
                    if isinstance(finding, AddedTests) and finding.result.cannot_run:
                        return
            except OutOfTime:
                yield Deferred(policy.seconds, rule=name)
                return
            except NoFence:
                raise
            except UsageError as error:
                # A CI job that lacks the test runner would otherwise be green for ever.
                blocks = policy.blocks_unjudged and not isinstance(error, Unsupported)
                yield TestsNotTried(str(error), rule=name, exit=Exit.DEAD_OR_STALE if blocks else Exit.VERIFIED)
                return


def _added_tests(questions: "ThreeQuestions", change: Change, policy: Policy) -> Iterator[Finding]:
    result = questions.added_tests()
    if not (result and result.tests):
        return
    yield from _waivers(
        [(test.id, test.facts.waiver, test.facts.file, test.facts.line) for test in result.tests], change
    )
    exit = exit_under(change.registries.fixes.weak) if result.hollow else Exit.VERIFIED
    if result.cannot_run and policy.blocks_unjudged:
        exit = Exit.DEAD_OR_STALE
    yield AddedTests(result, rule=NAME, exit=exit, is_warning=bool(result.hollow or result.having("untried")))


def _weakened_tests(questions: "ThreeQuestions", change: Change, policy: Policy) -> Iterator[Finding]:
    if not (answer := questions.weakened_tests()):
        return
    found, hollowed, on_base = answer
    if on_base.expectations:
        yield ChangedExpectations(tuple(on_base.expectations), rule="expectations")
    yield from _waivers([(each.id, each.waiver, each.file, each.line) for each in found], change)
    weakened = tuple(each for each in found if not each.is_excused)
    if on_base.caught or on_base.unjudged:
        exit = exit_under(change.registries.fixes.weak) if weakened else Exit.VERIFIED
        counts, is_warning = (on_base.unjudged, len(on_base.caught)), bool(weakened or hollowed or on_base.unjudged)
        yield WeakenedTests(weakened, *counts, tuple(hollowed), rule="weakened-tests", exit=exit, is_warning=is_warning)


def _gaps(questions: "ThreeQuestions", change: Change, policy: Policy) -> Iterator[Finding]:
    found, untried, consulted = questions.gaps()
    places = [(f"{gap.defect.file}:{gap.defect.line}", gap.waiver, gap.defect.file, gap.defect.line) for gap in found]
    yield from _waivers(places, change)
    gaps = tuple(each for each in found if not each.waiver)
    if gaps or untried:
        exit = exit_under(change.registries.fixes.gaps) if gaps else Exit.VERIFIED
        yield Gaps(gaps, untried, consulted, rule="gaps", exit=exit, is_warning=bool(gaps))


def _waivers(found: list[tuple[str, str | None, str, int]], change: Change) -> Iterator[Finding]:
    """Each of `found` is what is accepted, why, and its place. A trailer or a registry's entry is listed already."""
    listed = {commit.message.waiver for commit in change.commits}
    listed |= {
        each.accepted.why for control in change.registries.controls for each in control.mutations if each.accepted
    }
    waivers = [
        Waiver("accepted", what, why, file, line) for what, why, file, line in found if why and why not in listed
    ]
    if waivers:
        yield NewWaivers(tuple(waivers), rule="waiver", is_warning=False)
