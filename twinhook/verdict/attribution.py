"""Decide whether one red run belongs to one defect. `run`, `check` and `replay` all use this rule."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Literal

from twinhook.verdict.facts import Expect, Observation, Problem

MutationVerdict = Literal["caught", "survived", "unattributed", "inconclusive", "stale", "not-run"]


@dataclass(frozen=True)
class Attribution:
    """The verdict of one attempt at one mutant."""

    verdict: MutationVerdict
    reason: str | None = None
    by: tuple[str, ...] = ()
    """The witnesses."""
    unmet: str | None = None
    """The key of `expect` that did not hold."""


def is_green(seen: Observation) -> bool:
    """Say whether a run exited 0, and not over a failing test whose exit code was lost."""
    return seen.outcome == "pass" and not any(problem.kind == "test" for problem in seen.problems)


def news(seen: Observation, baseline: Observation) -> list[Problem]:
    """List the problems that the baseline did not have. A linter may be green with warnings."""
    usual = Counter(problem.id for problem in baseline.problems)
    fresh = []
    for problem in seen.problems:
        usual[problem.id] -= 1
        if usual[problem.id] < 0:
            fresh.append(problem)
    return fresh


def attribute(
    seen: Observation, baseline: Observation, expect: Expect | None, accepts: Callable[[Problem], bool] | None = None
) -> Attribution:
    """Judge one attempt. `accepts` says which exceptions the user counts as the defect, beside `expect.raises`."""
    found = _attribute(seen, baseline, expect, accepts)
    if seen.escaped and found.verdict == "survived":
        return Attribution("inconclusive", "escaped")
    if found.verdict == "caught" and seen.refused.beyond(baseline.refused) and not _is_asserted(seen, expect, found):
        return Attribution("unattributed", "fenced")
    return found


def _is_asserted(seen: Observation, expect: Expect | None, found: Attribution) -> bool:
    """Say whether the control itself named the defect. An exception or an exit code may be the fence's doing."""
    by_assertion = any(problem.outcome == "failure" and problem.id in found.by for problem in seen.problems)
    return by_assertion or bool(expect and expect.sought)


def without_own_tests(found: Attribution, mutated_tests: Collection[str]) -> Attribution:
    """Take away the credit of tests that the mutation itself rewrote: any test can be edited so that it fails."""
    others = tuple(test for test in found.by if test not in mutated_tests)
    if found.by and not others:
        return Attribution("unattributed", "self")
    return replace(found, by=others)


def _attribute(
    seen: Observation, baseline: Observation, expect: Expect | None, accepts: Callable[[Problem], bool] | None
) -> Attribution:
    fresh = news(seen, baseline)
    if seen.exit == 0:
        # A linter that itself exits 0 over a finding has only warned.
        lost = any(problem.kind == "test" or not seen.direct for problem in fresh if problem.kind != "script")
        return Attribution("survived", "swallowed" if lost else "weak")
    thrown = (problem for problem in fresh if problem.outcome == "crash" or not problem.certain)
    accepted = [problem for problem in thrown if accepts and accepts(problem)]
    by = tuple(dict.fromkeys(problem.id for problem in (*witnesses(seen, baseline, expect), *accepted)))
    if seen.outcome == "timeout":
        # A runner that has seen a test fail can no longer end green, whichever test hangs afterwards.
        settled = by and seen.direct and _unmet(seen, baseline, expect or Expect(), by) is None
        return Attribution("caught", by=by) if settled else Attribution("inconclusive", "timeout")
    declared = seen.outcome == "crash" and expect is not None and expect.raises is not None and bool(by)
    if seen.outcome != "failure" and not (declared or accepted):
        return Attribution("unattributed", seen.outcome)
    if expect is None:
        return Attribution("caught", by=by) if by else Attribution("unattributed", "unexpected")
    if any(sought in (*seen.given_up, *baseline.given_up) for sought in expect.sought):
        return Attribution("inconclusive", "timeout", unmet="matches")
    if unmet := _unmet(seen, baseline, expect, by):
        return Attribution("unattributed", "unexpected", unmet=unmet)
    return Attribution("caught", by=by or tuple(sought.text for sought in expect.sought) or (f"exit {seen.exit}",))


def witnesses(seen: Observation, baseline: Observation, expect: Expect | None) -> list[Problem]:
    """List the failed tests and findings that meet `expect`, as far as it speaks of them."""
    fresh = news(seen, baseline)
    if expect is None:
        return [p for p in fresh if p.kind != "script" and p.outcome == "failure" and p.certain]
    if expect.test is not None:
        fresh = [p for p in fresh if p.kind != "script" and expect.test in p.id]
    if expect.raises is not None:
        return [p for p in fresh if p.outcome in ("failure", "crash") and raised(p, expect.raises)]
    return [p for p in fresh if p.kind != "script" and p.outcome == "failure"]


def raised(problem: Problem, name: str) -> bool:
    """Say whether `except name:` would have caught it. A module before the name is not compared."""
    return name.rpartition(".")[2] in problem.raises


def _unmet(seen: Observation, baseline: Observation, expect: Expect, by: tuple[str, ...]) -> str | None:
    for sought in expect.sought:
        if sought not in seen.found or sought in baseline.found:
            return "matches" if sought.regex else "output"
    if expect.exit is not None and seen.exit != expect.exit:
        return "exit"
    if not by and (expect.raises is not None or expect.test is not None):
        return "raises" if expect.raises is not None else "test"
    return None
