"""The hooks' two rules on tests: new ones must need the change, and a claimed fix must be seen to be one."""

from collections.abc import Iterator
from dataclasses import replace

from twinhook.errors import Exit, UsageError
from twinhook.fixes.change import FixChange
from twinhook.fixes.files import language, named_as_test
from twinhook.fixes.prove import FixProver
from twinhook.fixes.suites import Unsupported
from twinhook.hooks.commit import Finding, StagedCommit
from twinhook.hooks.message import Message
from twinhook.process.stop import OutOfTime
from twinhook.registry.model import Policy
from twinhook.reports import fix
from twinhook.reports.text import printable
from twinhook.verdict.fix import FixPolicy, Worlds

_UNTESTED = "The subject claims a fix, but no test was added or changed.\n  Add one that fails without the fix."
_WAIVE = "If no test can show this fix, say why in a trailer:  No-Twin: REASON"


def weak_tests(commit: StagedCommit) -> Iterator[Finding]:
    try:
        proof = _proof(commit, FixPolicy(attempts=1))
        source = _source(commit, proof.change)
        spoken = set(map(language, source))
        own = [each for each in proof.wanted if commit.fixes.source or language(each.file) in spoken]
        if not source or not any(each.added for each in own):
            return
        result = proof.run(commit.session, commit.copy, commit.head, commit.fixes)
    except OutOfTime:
        yield _deferred(commit)
    except UsageError as error:
        yield Finding(f"warning: the new tests were not tried without the change. {printable(str(error))}")
    else:
        if result.weak and any(test.candidate.added and test.verdict == "survived" for test in result.tests):
            apart = "  If they cover code that was right already, commit them apart from the change."
            yield _under(commit.fixes.weak, f"{fix.terminal(result, in_hook=True)}\n{apart}")


def claimed_fix(commit: StagedCommit, message: Message) -> Iterator[Finding]:
    raises = tuple(dict.fromkeys((*commit.fixes.raises, *message.raises)))
    try:
        proof = _proof(commit, FixPolicy(raises=raises))
        if not _source(commit, proof.change):
            return
        result = proof.run(commit.session, commit.copy, commit.head, commit.fixes)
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
    """What really changed of it. By default it is the code in the languages that the project tests."""
    source = list(filter(commit.kinds.is_source, change.paths))
    if commit.fixes.source or not source:
        return source
    tested = {language(path) for path in change.entries if change.is_test(path) and named_as_test(path)}
    return [path for path in source if not tested or language(path) in tested]


def _under(policy: Policy, text: str) -> Finding:
    return Finding(text, Exit.REJECTED) if policy == "block" else Finding(f"{text}\nwarning: the commit goes ahead.")


def _deferred(commit: StagedCommit) -> Finding:
    return Finding(
        f"warning: the staged tests are deferred, past the hook-budget of {commit.budget:g} s\n  twinhook check HEAD"
    )
