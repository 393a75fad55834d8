"""What a verdict does not prove. Every manifest says so itself, for those who read nothing else."""

from collections.abc import Iterable

from twinhook.evidence.format import Selection, Source
from twinhook.verdict.audit import AuditResult
from twinhook.verdict.facts import Isolation
from twinhook.verdict.fix import FixResult
from twinhook.verdict.twin import RunResult

_DIGESTS = "The digests show that this file is unedited, not that its facts are true: anyone can compute them."


def of_run(result: RunResult, source: Source, selection: Selection) -> list[str]:
    twins = result.twins
    has_gaps = any(mutation.is_accepted_gap for twin in twins for mutation in twin.mutations)
    limits = {
        "A verified twin catches its declared defects. That says nothing of other defects, or of other controls.": True,
        "Only some of the registry's twins or mutations were chosen.": selection != Selection(),
        "Some defects were not caught, and the registry accepts those gaps.": has_gaps,
        "No twin was run, so the verdict says nothing.": not twins,
        "Some twins were not run again. Their facts are from the time that they state.": any(t.cached for t in twins),
        "Some worlds were run once, which cannot show a flake.": any(len(t.facts.baseline) == 1 for t in twins),
        "Tracked files differed from the commit, so the commit alone may give another verdict.": source.modified,
        "The tree changed during the run, so a world may not have been as declared.": bool(result.attention),
    }
    return _applying(limits, (twin.facts.isolation for twin in twins))


def of_fix(result: FixResult) -> list[str]:
    policy = result.facts.policy
    limits = {
        "A verified test fails before the fix and passes after it. That does not make the fix right or whole.": True,
        "Only the candidates and the base tests were run, with the packages installed at the time.": True,
        "An exception was accepted in place of an assertion, if the policy's `raises` names it.": bool(policy.raises),
        "No neutral world was run, so the test may fail under any change.": result.facts.worlds.neutral is None,
        "Each world was run once, which cannot show a flake.": policy.attempts == 1,
        "The fix was not run again after the old code, so the test may fail on any second run.": policy.attempts == 1,
    }
    return _applying(limits, [result.facts.isolation])


def of_audit(result: AuditResult, source: Source) -> list[str]:
    limits = {
        "A caught test has failed under one defect. That says nothing of other defects, or of untried tests.": True,
        "This is one shard, so other tests may defend its functions.": result.is_shard,
        "The audit was cut short.": result.is_cut_short,
        "Some verdicts are those of an earlier audit.": any(test.cached for test in result.facts),
        "Tracked files differed from the commit, so the commit alone may give another verdict.": source.modified,
    }
    return _applying(limits, ())


def _applying(limits: dict[str, bool], isolations: Iterable[Isolation]) -> list[str]:
    loose = any(isolation != "sandbox" for isolation in isolations)
    limits = limits | {"Controls ran outside twinhook's sandbox, so the machine may have swayed them.": loose}
    return [*(limit for limit, applies in limits.items() if applies), _DIGESTS]
