"""The hooks' two rules on tests: added ones must be seen to fail, and a claimed fix must be seen to be one."""

from collections.abc import Iterator
from dataclasses import replace

from twinhook.errors import Exit, UsageError
from twinhook.fixes.change import FixChange
from twinhook.fixes.new_code import judge_new_code
from twinhook.fixes.prove import FixProver
from twinhook.fixes.suites import Unsupported
from twinhook.git.message import Message
from twinhook.hooks.commit import Finding, StagedCommit
from twinhook.hooks.install import installed
from twinhook.languages import language_of
from twinhook.languages.files import is_code, is_test_file
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Policy
from twinhook.reports import fix, new_code
from twinhook.reports.text import printable
from twinhook.verdict.fix import FixPolicy, FixResult, Worlds

_UNTESTED = "The subject claims a fix, but no test was added or changed.\n  Add one that fails without the fix."
_WAIVE = "If no test can show this fix, say why in a trailer:  No-Twin: REASON"


def added_tests(commit: StagedCommit) -> Iterator[Finding]:
    """Require that the added tests need the source which is staged with them, and that they are seen to fail."""
    try:
        proof = _proof(commit, FixPolicy(attempts=1, raises=commit.fixes.raises))
        source = _source(commit, proof.change)
        if not _may_add_tests(commit, proof, source):
            return
        on_old_code = proof.run(commit.engine, commit.registry, commit.head, in_hook=True)
        if _need_no_change(commit, on_old_code, source):
            message = commit.given_message
            if message is None and installed(commit.root)["commit-msg"]:
                commit.leave_open()
            elif message is None or not message.is_upkeep:
                yield _pass_on_old_code(commit, on_old_code)
                return
        result = judge_new_code(proof, on_old_code, commit.engine, commit.head)
    except OutOfTime:
        yield _deferred(commit)
    except UsageError as error:
        yield Finding(f"warning: the new tests were not tried. {printable(str(error))}")
    else:
        if result.blocks:
            yield _under(commit.fixes.weak, new_code.terminal(result))
        elif result.having("survived") or (result.tests and not result.having("caught")):
            yield Finding(new_code.terminal(result))


def left_open(commit: StagedCommit) -> Iterator[Finding]:
    """Object to tests that all pass on the old code, now that the subject is known not to excuse it."""
    try:
        proof = _proof(commit, FixPolicy(attempts=1))
        result = proof.run(commit.engine, commit.registry, commit.head, in_hook=True)
    except OutOfTime:
        yield _deferred(commit)
    else:
        if _need_no_change(commit, result, _source(commit, proof.change)):
            yield _pass_on_old_code(commit, result)


def _need_no_change(commit: StagedCommit, result: FixResult, source: list[str]) -> bool:
    """Say whether tests were added for the staged source, and every candidate passes without it."""
    languages = set(map(language_of, source))
    added = (test.candidate for test in result.tests if test.candidate.added and test.verdict == "survived")
    are_its_tests = (commit.fixes.source or not each.file or language_of(each.file) in languages for each in added)
    return bool(source) and result.weak and any(are_its_tests)


def _pass_on_old_code(commit: StagedCommit, result: FixResult) -> Finding:
    ways = "  If the code behaves as before, start the subject with `refactor:` or `test:`, or commit the tests apart."
    return _under(commit.fixes.weak, f"{fix.terminal(result, in_hook=True)}\n{ways}")


def claimed_fix(commit: StagedCommit, message: Message) -> Iterator[Finding]:
    """Require a commit that claims a fix to pass `check`."""
    raises = tuple(dict.fromkeys((*commit.fixes.raises, *message.raises)))
    try:
        proof = _proof(commit, FixPolicy(raises=raises))
        if not _source(commit, proof.change):
            if not commit.fixes.source:
                yield from _unjudged_code(proof.change)
            return
        result = proof.run(commit.engine, commit.registry, commit.head, in_hook=True)
    except OutOfTime:
        yield _deferred(commit)
    except Unsupported as error:
        yield Finding(f"warning: this fix was not checked. {printable(str(error))}")
    except UsageError as error:
        yield Finding(printable(str(error)), error.exit)
    else:
        if result.verdict == "verified":
            yield Finding(fix.terminal(result, in_hook=True))
        elif result.reason != "no-candidate":
            yield Finding(f"{fix.terminal(result, in_hook=True)}\n  {_WAIVE}", result.exit)
        elif commit.fixes.untested != "off":
            yield _under(commit.fixes.untested, f"{_UNTESTED}\n  {_WAIVE}")


def _proof(commit: StagedCommit, policy: FixPolicy) -> FixProver:
    change = FixChange(commit.root, commit.parent, commit.tree, commit.kinds)
    return FixProver(change, Worlds(commit.parent, commit.tree), replace(policy, test_globs=commit.fixes.tests))


def _source(commit: StagedCommit, change: FixChange) -> list[str]:
    """List the source that changed by more than layout. By default it is code in the languages that have tests."""
    source = list(filter(commit.kinds.is_source, change.paths))
    if commit.fixes.source or not source:
        return source
    tested = {language_of(path) for path in change.entries if change.is_test(path) and is_test_file(path)}
    return [path for path in source if not tested or language_of(path) in tested or commit.kinds.may_hold_tests(path)]


def _may_add_tests(commit: StagedCommit, proof: FixProver, source: list[str]) -> bool:
    """Say whether the commit may add a test. Where no outline shows that, only a run can, and only beside source."""
    languages = set(map(language_of, source))
    own = [each for each in proof.wanted if commit.fixes.source or language_of(each.file) in languages]
    unread = [each for each in own if not (language := language_of(each.file)) or not language.reads_tests]
    only_data = commit.fixes.source and proof.change.changed_tests and not proof.wanted
    is_shown = any(each.added and (each.names or each in own) for each in proof.wanted)
    return is_shown or bool(source and (unread or only_data))


def _unjudged_code(change: FixChange) -> Iterator[Finding]:
    """Warn of a fix that changes code, none of which counts as source."""
    if code := [path for path in change.paths if is_code(path)]:
        language = language_of(code[0])
        cause = f"the project has no tests in {language.name}" if language else "twinhook does not know its language"
        advice = "If a test covers it, list such files under `fixes.source` in twinhook.yaml."
        yield Finding(printable(f"warning: the fix to {code[0]} was not checked: {cause}.\n  {advice}"))


def _under(policy: Policy, text: str) -> Finding:
    return Finding(text, Exit.REJECTED) if policy == "block" else Finding(f"{text}\nwarning: the commit goes ahead.")


def _deferred(commit: StagedCommit) -> Finding:
    return Finding(
        f"warning: the staged tests are deferred, past the hook-budget of {commit.budget:g} s\n  twinhook check HEAD"
    )
