"""What was decided, without anything that depends on where, when or how fast the worlds were run.

A shortcut may stop at another witness, or before a later test hangs, so of a caught mutation only the verdict counts.
Format 1 fixes these projections: a change to them invalidates every manifest that users have kept.
"""

from collections.abc import Iterator

from twinhook.evidence.canonical import digest
from twinhook.verdict.audit import AuditResult
from twinhook.verdict.facts import MutationFacts
from twinhook.verdict.fix import FixResult
from twinhook.verdict.twin import RunResult, TwinResult, all_green

Result = RunResult | FixResult | AuditResult


def decision_digest(result: Result) -> str:
    return digest({"declared": _declared(result), "found": findings(result)})


def findings(result: Result) -> dict[str, str]:
    """For each thing that was judged, the answer."""
    if isinstance(result, FixResult):
        return dict(_of_fix(result))
    if isinstance(result, AuditResult):
        return dict(_of_audit(result))
    return {name: answer for twin in result.twins for name, answer in _of_twin(twin)}


def disagreements(recorded: Result, again: Result) -> list[str]:
    then, now = findings(recorded), findings(again)
    answers = [
        f"{name}: {then.get(name, 'absent')} in the file, {now.get(name, 'absent')} now"
        for name in then | now
        if then.get(name) != now.get(name)
    ]
    if answers or _declared(recorded) == _declared(again):
        return answers
    return ["the verdicts are the same, but not the edits or expectations that they are about"]


def _of_twin(twin: TwinResult) -> Iterator[tuple[str, str]]:
    yield f"twin {twin.control}", _answer(twin.verdict, "partial" if twin.facts.partial else None)
    yield f"baseline of {twin.control}", twin.baseline.outcome if twin.baseline else "not-run"
    for mutation in twin.mutations:
        accepted = ", accepted" if mutation.is_accepted_gap else ""
        yield f"mutation {twin.control}:{mutation.id}", _answer(mutation.verdict, mutation.reason) + accepted
    for neutral in twin.neutrals:
        yield f"neutral {twin.control}:{neutral.id}", neutral.verdict
    if twin.facts.restored:
        yield f"restored tree of {twin.control}", "green" if all_green(twin.facts.restored) else "red"


def _of_fix(result: FixResult) -> Iterator[tuple[str, str]]:
    yield "fix", _answer(result.verdict, result.reason)
    for test in result.tests:
        yield f"test {test.id}", _answer(test.verdict, test.reason)
        outcomes = {"before": test.before, "after": test.after, "neutral": test.on_neutral and test.on_neutral.outcome}
        yield from ((f"world {world} of {test.id}", outcome) for world, outcome in outcomes.items() if outcome)


def _of_audit(result: AuditResult) -> Iterator[tuple[str, str]]:
    yield "audit", result.verdict
    yield from ((f"test {test.id} at line {test.facts.line}", test.verdict) for test in result.tests)
    yield from ((f"function {each.full_name} at {each.file}:{each.line}", each.verdict) for each in result.functions)
    yield from ((f"control {each.id}", each.verdict) for each in result.controls)


def _answer(verdict: str, reason: str | None) -> str:
    return f"{verdict} ({reason})" if reason else verdict


def _declared(result: Result) -> object:
    if isinstance(result, AuditResult):
        return None
    if isinstance(result, FixResult):
        worlds, policy = result.facts.worlds, result.facts.policy
        return [worlds.before, worlds.after, worlds.neutral, sorted(policy.raises), sorted(policy.base_tests)]
    return {
        twin.control: [
            {mutant.id: _world(mutant) for mutant in kind} for kind in (twin.facts.mutations, twin.facts.neutrals)
        ]
        for twin in result.twins
    }


def _world(mutant: MutationFacts) -> object:
    """Only the changed lines: modes and line ends depend on the checkout."""
    changed = [line for line in mutant.diff.replace("\r", "").split("\n") if line.startswith(("+", "-"))]
    expect = mutant.expect
    return [changed, expect and [expect.output, expect.matches, expect.exit, expect.test, expect.raises]]
