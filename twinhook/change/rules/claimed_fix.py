"""The rule on a commit that claims a fix: its test must fail without it."""

import functools
from collections.abc import Iterator

from twinhook.change.change import Change, CommitInChange, paths_of
from twinhook.change.findings import ClaimedFix, Finding, RuleName
from twinhook.change.policy import Policy, exit_under
from twinhook.change.registries import Registries
from twinhook.change.trigger import Trigger
from twinhook.engine.engine import Engine
from twinhook.errors import Exit, UsageError
from twinhook.languages.files import NOT_CODE, FileKinds, is_code
from twinhook.process.stop import OutOfTime
from twinhook.tools.project import ProjectFiles

NAME: RuleName = "fix"


def trigger(registries: Registries) -> Trigger:
    fixes = registries.fixes
    kinds = FileKinds(fixes.tests, fixes.source)
    return Trigger(patterns=[("", f"{kinds.source}|{kinds.tests}|(?!{NOT_CODE})")], subject=fixes.message)


def judge(change: Change, policy: Policy, engine: Engine) -> Iterator[Finding]:
    for commit in change.commits:
        if commit.message.claims_a_fix(change.registries.fixes.message):
            yield from _judge_fix(change, commit, policy, engine)


def _judge_fix(branch: Change, commit: CommitInChange, policy: Policy, engine: Engine) -> Iterator[Finding]:
    from twinhook.change.runs.later_tests import check_in_branch  # Late: few commits claim a fix.
    from twinhook.change.runs.suites import Unsupported, script_controls

    message, fixes = commit.message, branch.registries.fixes
    claimed = functools.partial(ClaimedFix, commit.snapshot.head or "", message.subject, rule=NAME)
    fix = branch.between(commit.parent, commit.snapshot)
    if message.waiver:
        yield claimed("waived", detail=message.waiver, is_warning=False)
        return
    if not (fix.source or message.expect):
        # A fix of a typo in a page needs no test. Code that does not count as source is worth a warning.
        if not fixes.source and (code := next(filter(is_code, paths_of(fix.put_back)), None)):
            yield claimed("untested", obstacle="not-source", detail=code)
        return
    try:
        result = check_in_branch(fix, branch, message, policy, engine)
    except OutOfTime:
        yield claimed("inconclusive", obstacle="time", detail=f"{policy.seconds:g}")
    except Unsupported as error:
        yield claimed("untested", obstacle="no-runner", detail=str(error))
    except UsageError as error:
        yield claimed("inconclusive", obstacle="error", detail=str(error), exit=error.exit)
    else:
        if result.reason == "no-candidate":
            has_scripts = bool(script_controls(branch.registries.main, ProjectFiles(branch.root)))
            exit, place = exit_under(fixes.untested), (fix.source[0], 1)
            yield claimed(
                "untested", result, place, has_scripts=has_scripts, exit=exit, is_warning=fixes.untested != "off"
            )
            return
        is_fenced_in = result.verdict == "dead" and bool(result.refused_on_fix)
        exit = Exit.VERIFIED if is_fenced_in and not policy.blocks_unjudged else result.exit
        first = result.tests[0].candidate if result.tests else None
        line = (first.file, fix.line_of(first.file, first.id)) if first else None
        yield claimed(result.verdict, result, line, exit=exit, is_warning=result.verdict != "verified")
