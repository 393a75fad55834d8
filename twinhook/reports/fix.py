"""What `check` says: for each candidate what it did on the old code, and then what to do."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from twinhook.locate import NAME
from twinhook.reports import fence, text
from twinhook.reports.advice import Advice, escape
from twinhook.reports.document import SCHEMA
from twinhook.reports.text import printable, styled
from twinhook.verdict.fix import (
    EXECUTES_NOTHING,
    SOURCE,
    CandidateResult,
    FixResult,
    TestOutcome,
    red_base_runs,
    through_source,
)

_SHOWN = 12
_ORDER = ("caught", "inconclusive", "unattributed", "survived", "not-run")
_DID = {
    "pass": "passes",
    "failure": "fails by assertion",
    "crash": "ends in an exception",
    "broken": "cannot be loaded",
    "empty": "is not run",
    "timeout": "does not end in time",
}
_WHERE = {"after": "on the fix", "before": "on the old code", "neutral": "on the neutral"}


def document(result: FixResult) -> dict[str, Any]:
    facts = result.facts
    return {
        "schema": SCHEMA,
        "verdict": result.verdict,
        "reason": result.reason,
        "waiver": result.waiver,
        "tests": [_entry(test) for test in result.tests],
        "worlds": {name: getattr(facts.worlds, name) for name in ("before", "after", "neutral")},
        "commands": list(facts.commands),
        "raises": list(facts.policy.raises),
        "put_back": list(facts.put_back),
        "isolation": facts.isolation,
        "fenced": facts.fenced,
        "notes": list(facts.notes),
        "advice": None if result.verdict == "verified" else str(advice(result)),
    }


def _entry(test: CandidateResult) -> dict[str, Any]:
    seen = _decisive(test)
    return {
        "id": test.id,
        "verdict": test.verdict,
        "reason": test.reason,
        "before": test.before,
        "after": test.after,
        "neutral": test.on_neutral and test.on_neutral.outcome,
        "file": test.candidate.file,
        "added": test.candidate.added,
        "detail": what_it_did(test),
        "log": seen and seen.run.observation.log,
    }


def terminal(result: FixResult, in_hook: bool = False) -> str:
    tests = sorted(result.tests, key=lambda test: (not _is_red_elsewhere(test), _ORDER.index(test.verdict)))
    lines = []
    for test in tests[:_SHOWN]:
        lines += [f"{text.verdict(test.verdict, 12)}  {printable(test.id)}", f"  {printable(what_it_did(test))}"]
    if rest := Counter(test.verdict for test in tests[_SHOWN:]):
        lines.append(f"and {', '.join(f'{number} {verdict}' for verdict, number in rest.items())}")
    found = advice(result, in_hook)
    lines += [*([""] if lines else []), f"{text.verdict(result.verdict)}: {printable(found.cause)}"]
    lines += [f"    {printable(line)}" for line in found.evidence]
    lines += [f"  {printable(line)}" for line in (*result.facts.notes, *found.actions)]
    if found.log:
        lines.append(styled(f"  Log: {printable(text.path(found.log))}", dim=True))
    if result.waiver and result.verdict != "verified":
        lines.append(f"{styled('waived', 'yellow')} by the commit's trailer. No-Twin: {printable(result.waiver)}")
    return "\n".join(lines)


def what_it_did(test: CandidateResult) -> str:
    seen = _decisive(test)
    if test.verdict == "not-run" and (seen is None or seen.outcome in ("pass", "empty")):
        return "not tried on the old code" if test.after == "pass" else "skipped or deselected on the fix"
    assert seen
    if test.reason == "escaped":
        return "did not run the old code, but your own"
    if test.reason == "flaky":
        return "on the old code it " + ", then ".join(_DID[attempt.outcome] for attempt in test.on_old)
    said = seen.problems[0].message if seen.problems else seen.run.observation.detail
    said = "" if seen.outcome in ("pass", "empty") else said.strip().partition("\n")[0][:160]
    lost = ", but the command exits 0" if test.reason == "swallowed" else ""
    did = "fails" if test.reason == "unexpected" else _DID[seen.outcome]
    return f"{did} {_WHERE[seen.run.world]}{lost}" + (f": {said}" if said else "")


def advice(result: FixResult, in_hook: bool = False) -> Advice:
    """The cause of the verdict and, unless it is `verified`, the next action."""
    tests = result.tests
    if result.reason == "caught":
        caught = sum(test.verdict == "caught" for test in tests)
        return Advice(f"{caught} of {text.count(len(tests), 'candidate')} failed without the fix and passed with it")
    if result.reason == "no-candidate":
        actions: tuple[str, ...] = (
            "Add a test that fails without the fix. If one exists, name it:  --test FILE",
            "If a script shows the bug, give what it prints on the old code:  --run SCRIPT --expect TEXT",
        )
        return Advice("no test was added or changed", actions=actions)
    if result.reason == "base-test":
        run = red_base_runs(result.facts)[0]
        evidence = tuple(f"{p.id}: {p.message.partition(chr(10))[0]}" for p in run.observation.problems[:5])
        action = "The worlds differ by more than the bug, or that test is flaky. Compare closer revisions, or mend it."
        cause = f"a base test {_DID[run.observation.outcome]} {_WHERE[run.world]}"
        return Advice(cause, evidence, (action,), run.observation.log)
    if result.reason == "fails-on-fix":
        action = "Make it pass first. It runs on what git holds, so `git add` any file that it needs."
        actions = fence.explanation(result.refused_on_fix) or (action,)
        return Advice("a candidate does not pass on the fix", (), actions, _log(tests, _is_red_elsewhere))
    if result.reason == "neutral":
        action = "A test that objects to a harmless change proves nothing. Make it look at the bug alone."
        return Advice("a candidate does not pass on the neutral", (), (action,), _log(tests, _is_red_elsewhere))
    if result.reason == "unstable":
        return _unstable(result)
    return _not_caught(result, in_hook)


def _unstable(result: FixResult) -> Advice:
    log = _log(result.tests, lambda test: test.verdict == "inconclusive")
    for seen in (each.run.observation for test in result.tests for each in test.on_old):
        if seen.escaped:
            return escape(seen)
    if any(test.reason == "timeout" for test in result.tests):
        action = "A hang is no catch. Bound the work and assert on the result; if it is only slow, raise --timeout."
        return Advice("a candidate timed out on the old code", (), (action,), log)
    return Advice("a candidate's attempts disagree", (), ("Make it repeatable: fix its seed, clock or order.",), log)


def _not_caught(result: FixResult, in_hook: bool) -> Advice:
    tests, reasons = result.tests, {test.reason for test in result.tests}
    log = _log(tests, lambda test: test.verdict == "unattributed") or _log(tests, lambda test: True)
    if fenced := [seen.run.observation for test in tests if test.reason == "fenced" for seen in test.on_old]:
        actions: tuple[str, ...] = ("Assert the right result, so that the test does not rest on an exception.",)
        evidence = fence.explanation(fenced[0].refused)[:1]
        return Advice("the tests fail by an exception that the fence may have caused", evidence, actions, log)
    if "crash" in reasons:
        offers = [] if in_hook else _offers(result, "on the command line", "--raises")
        actions = ("An exception is no catch by itself. Assert the right result.", *offers)
        return Advice("on the old code, the tests fail only by an exception", (), actions, log)
    if "broken" in reasons:
        action = "Any test of a new name fails that way. Test the behaviour through names that the old code has too."
        return Advice("on the old code, the tests cannot be loaded", (), (action,), log)
    if "swallowed" in reasons:
        return Advice("the command loses its exit code", (), ("Look for a pipe, or `|| true`.",), log)
    if "weak" in reasons:
        paths = result.facts.put_back
        evidence = (f"put back: {', '.join(paths[:5])}{', ...' if paths[5:] else ''}",) if paths else ()
        action = "They would not notice if the bug came back. Assert the very result that the fix corrects."
        return Advice("the tests pass without the fix", evidence, (action,), log)
    if any(each.message == EXECUTES_NOTHING for test in tests for seen in test.on_old for each in seen.problems):
        action = (
            "Its text or its names say nothing of what it does. Call it, and assert the result that the fix corrects."
        )
        return Advice("the tests only look at the changed code, and execute none of it", (), (action,), log)
    if "unexpected" in reasons:
        action = "Only an assertion counts. Use one that the runner reports as such, or correct --expect."
        return Advice("on the old code, the tests fail for no reason that can be told", (), (action,), log)
    action = "If a skip or a filter leaves them out, lift it, or give a command without it:  --run COMMAND"
    return Advice("no candidate was run both with and without the fix", (), (action,), log)


def trailer_offers(result: FixResult) -> list[str]:
    """Name the trailer and the setting that accept an exception, if that is all that a commit's tests lack."""
    offers = _offers(result, "in a trailer of the message", "Raises:") if result.reason == "not-caught" else []
    if offers:
        offers.append(f"To accept those in every commit, put this in {NAME}:  fixes: {{raises: [{SOURCE}]}}")
    return [f"  {printable(line)}" for line in offers]


def _offers(result: FixResult, where: str, say: str) -> list[str]:
    thrown = [p for test in result.tests for seen in test.on_old[:1] for p in seen.problems if p.raises]
    if not thrown or all(test.reason != "crash" for test in result.tests):
        return []
    inside = [problem for problem in thrown if through_source(problem, result.facts)]
    kind = (inside or thrown)[0].raises[0]
    scope = "any exception from the project's own code" + ("" if inside else ", which this one is not")
    width = max(len(kind), len(SOURCE))
    return [
        f"If the exception is the bug, say so {where}:",
        f"  {say} {kind:{width}}  accepts this type",
        f"  {say} {SOURCE:{width}}  accepts {scope}",
    ]


def _is_red_elsewhere(test: CandidateResult) -> bool:
    return test.after not in (None, "pass", "empty") or bool(test.on_neutral and test.on_neutral.outcome != "pass")


def _decisive(test: CandidateResult) -> TestOutcome | None:
    if test.on_neutral and test.on_neutral.outcome != "pass":
        return test.on_neutral
    return test.on_old[0] if test.on_old else test.on_fix


def _log(tests: tuple[CandidateResult, ...], chosen: Callable[[CandidateResult], bool]) -> str | None:
    return next((seen.run.observation.log for test in tests if chosen(test) and (seen := _decisive(test))), None)
