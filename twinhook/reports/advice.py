"""For every verdict but the good one: its cause, the evidence, and the next action. All reports use these words."""

import json
import re
from dataclasses import dataclass

from twinhook.mutations.text import shared_ends
from twinhook.regexes import too_slow
from twinhook.reports import fence
from twinhook.reports.text import command
from twinhook.verdict.attribution import is_green, news
from twinhook.verdict.facts import Expect, MutationFacts, Observation
from twinhook.verdict.learning import exceptions
from twinhook.verdict.twin import MutationResult, NeutralResult, TwinResult, first_red

_LINE_SHOWN = 160
_ROWS_SHOWN = 4
_SHOWN = 6


@dataclass(frozen=True)
class Advice:
    """What to tell the user of one verdict."""

    cause: str
    evidence: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    log: str | None = None

    def __str__(self) -> str:
        return "\n".join([self.cause, *(f"  {line}" for line in self.evidence), *self.actions])


def for_twin(twin: TwinResult) -> Advice | None:
    """Where the trouble is with the control itself and not with one world."""
    if twin.verdict == "dead" and (seen := twin.baseline):
        mutations = "mutation proves" if len(twin.mutations) == 1 else f"{len(twin.mutations)} mutations prove"
        action = f"Its {mutations} nothing until the control is green again."
        return Advice(_death(seen), _what_went_wrong(seen), (*fence.explanation(seen.refused), action), seen.log)
    if (seen := first_red(twin.facts.restored)) and not is_green(seen):
        action = (
            "The reds in between prove nothing. Find the flake, or what a run leaves behind (`outputs`, `teardown`)."
        )
        return Advice("not green again after the files were restored", _what_went_wrong(seen), (action,), seen.log)
    return None


def for_mutation(twin: TwinResult, mutation: MutationResult, registered: bool = True) -> Advice | None:
    """Explain a mutation's verdict. Other commands can be offered only for one that is `registered`."""
    mutant, seen = mutation.facts, mutation.observation
    name = f"{twin.control}:{mutant.id}"
    if mutant.stale:
        return _stale(twin, mutant) if registered else Advice(mutant.stale.message)
    if mutation.verdict == "caught" or twin.verdict == "dead":
        return None
    if mutant.disturbed:
        return Advice("its files were changed while the control ran", actions=("See the message about the tree.",))
    if seen is None and not all(map(is_green, twin.facts.restored)):
        return Advice("not tried, because an earlier world left the control red")
    if seen is None:
        return Advice("its files could not be changed", actions=("See the message about the tree.",))
    if mutation.verdict == "survived":
        cause = "the control stayed green with this change"
        look = [f"Look at it:  {command('show', name)}"] if registered else []
        evidence = changed_lines(mutant.file, mutant.line, mutant.diff)
        return Advice(cause, evidence, (*_survival(mutation, seen), *look), seen.log)
    if mutation.reason == "escaped":
        return escape(next(attempt for attempt in mutant.observations if attempt.escaped))
    if (refused := seen.refused.beyond(twin.facts.baseline[0].refused)) and mutation.verdict == "unattributed":
        actions = (*fence.explanation(refused), "Or declare a defect that an assertion sees.")
        return Advice("red, but the fence may be the cause", _what_went_wrong(seen), actions, seen.log)
    if mutation.reason == "self":
        action = "Any test can be edited so that it fails. Put the defect into the code that the test checks."
        return Advice("red only because it rewrites its own witness", _failed_tests(seen), (action,), seen.log)
    if mutation.reason == "flaky":
        outcomes = ", then ".join(attempt.outcome for attempt in mutant.observations)
        return Advice(f"its attempts disagree: {outcomes}", actions=("Make the control repeatable.",), log=seen.log)
    if mutation.reason == "timeout" and mutation.unmet and mutant.expect:
        return Advice(too_slow(mutant.expect.matches or ""), actions=("Correct `expect.matches`.",), log=seen.log)
    if mutation.reason == "timeout":
        action = "A hang is no catch. Raise `timeout`, or make the control fail by an assertion before it hangs."
        return Advice(f"timed out, {seen.detail}", (), (action,), seen.log)
    if mutation.reason == "unexpected":
        return _unexpected(twin, mutation, seen, registered)
    return _accident(seen)


def for_neutral(twin: TwinResult, neutral: NeutralResult) -> Advice | None:
    seen = neutral.observation
    if neutral.facts.stale:
        return _stale(twin, neutral.facts)
    if neutral.verdict == "green" or seen is None:
        return None
    if neutral.verdict == "timeout":
        return Advice(f"timed out, {seen.detail}", (), ("Raise `timeout`, or find what hangs.",), seen.log)
    action = "A control that objects to any edit catches nothing in particular. Make it look at what matters."
    return Advice(
        "the control did not stay green under this harmless edit", _what_went_wrong(seen), (action,), seen.log
    )


def escape(seen: Observation) -> Advice:
    """Explain a run in a private copy that read the user's own files."""
    action = "Reach the project's files by relative paths, or give the control `in-place: true`."
    return Advice("the private copy ran code of your own tree", seen.escaped, (action,), seen.log)


def _failed_tests(seen: Observation) -> tuple[str, ...]:
    failed = [problem for problem in seen.problems if problem.kind == "test"]
    return tuple(f"{p.id}: {p.message.strip().partition(chr(10))[0][:160]}" for p in failed[:_SHOWN])


def _what_went_wrong(seen: Observation) -> tuple[str, ...]:
    lines = _failed_tests(seen) or seen.lines[-_SHOWN:]
    return (*lines, seen.detail) if seen.detail and not any(seen.detail[:80] in line for line in lines) else lines


def _death(seen: Observation) -> str:
    return {
        "pass": "exits 0 over a failing test",
        "empty": "checks nothing",
        "timeout": "timed out before any mutation",
        "broken": "cannot be loaded",
    }.get(seen.outcome, "red before any mutation")


def _stale(twin: TwinResult, mutant: MutationFacts) -> Advice:
    assert mutant.stale
    repair = command("repair", f"{twin.control}:{mutant.id}")
    return Advice(mutant.stale.message, actions=(f"Update the edit, or try:  {repair}",))


def changed_lines(file: str | None, line: int | None, diff: str) -> tuple[str, ...]:
    """Show the start of a diff's first hunk, beside the place that it points to."""
    place = f"{file}:{line}"
    _, *hunks = re.split(r"^@@ .*\n", diff, flags=re.MULTILINE)
    first = hunks[0].partition("\ndiff --git")[0].splitlines() if hunks else []
    rows = [(line[0], line[1:].strip()) for line in first if line.startswith(("+", "-"))]
    same = shared_ends(rows[0][1], rows[1][1])[0] if rows[1:] else 0
    start = same - _LINE_SHOWN // 4 if same > _LINE_SHOWN * 3 // 4 else 0  # Or the difference would be cut off.
    changed = [f"{sign} {'...' * bool(start)}{code[start : start + _LINE_SHOWN]}" for sign, code in rows]
    removed, added = ([line for line in changed if line.startswith(sign)] for sign in "-+")
    shown = _first(changed, _ROWS_SHOWN)
    if changed[_ROWS_SHOWN:] and removed and added:  # Or a long removal would hide what takes its place.
        shown = [*_first(removed, _ROWS_SHOWN // 2), *_first(added, _ROWS_SHOWN // 2)]
    if hunks[1:] and shown[-1:] != ["..."]:
        shown = [*shown, "..."]
    return tuple(f"{' ' * len(place) if number else place}  {line}" for number, line in enumerate(shown)) or (place,)


def _first(lines: list[str], most: int) -> list[str]:
    return [*lines[:most], "..."] if lines[most:] else lines


def _survival(mutation: MutationResult, seen: Observation) -> tuple[str, ...]:
    mutant = mutation.facts
    if mutation.reason == "swallowed":
        where = f"Suspect: {mutant.hint}" if mutant.hint else "Look for a pipe without pipefail, or `|| true`."
        return (f"{seen.problems[0].id} did fail, but the exit code was lost.", where)
    if mutation.reason == "blind":
        return (f"It stays green even with {mutant.file} full of garbage, so it may not read that file at all.",)
    if seen.outcome == "empty":
        return ("No test was executed under it. Make the control fail when it finds nothing to check.",)
    if seen.skipped:
        return (f"These tests did not run under it: {', '.join(seen.skipped)}. A test that skips itself sees nothing.",)
    return (f"It does read {mutant.file}, so it is missing an assertion.",)


def _accident(seen: Observation) -> Advice:
    if seen.outcome == "empty":
        return Advice("red because no test was executed", (), ("Declare a defect that a test can see.",), seen.log)
    if seen.outcome == "broken":
        action = "Any control fails on that. Declare a defect that still builds and loads."
        if not seen.understood:
            action = "Check the tool's version and format options, or use `runner: script` with an `expect`."
        return Advice("red because the checks could not be loaded or read", (seen.detail,), (action,), seen.log)
    actions = ["A crash is no catch. Add an assertion that sees this defect."]
    for expect in exceptions(seen)[:1]:
        actions.append(f"If the exception is the defect, declare it:  expect: {{raises: {expect.raises}}}")
    return Advice("red only by a crash", (seen.detail,), tuple(actions), seen.log)


def _unexpected(twin: TwinResult, mutation: MutationResult, seen: Observation, registered: bool) -> Advice:
    expect, baseline, key = mutation.facts.expect, twin.facts.baseline[0], mutation.unmet
    if expect is None or key is None:
        return _unexplained(twin, mutation.facts, seen, registered)
    wanted = json.dumps(getattr(expect, key), ensure_ascii=False)
    if key in ("output", "matches") and any(sought in baseline.found for sought in expect.sought):
        action = "Expect text that only the failure prints."
        return Advice(f"the green control prints {wanted} too", seen.lines, (action,), seen.log)
    failed = tuple(f"failed: {p.id}" for p in news(seen, baseline)[:_SHOWN])
    evidence = {"exit": (f"exit {seen.exit}",), "test": failed, "raises": _failed_tests(seen)}.get(key) or seen.lines
    action = "Correct the `expect`, or make the control see this defect."
    return Advice(f"red, but not with {key}: {wanted}", evidence, (action,), seen.log)


def _unexplained(twin: TwinResult, mutant: MutationFacts, seen: Observation, registered: bool) -> Advice:
    """Advise on a red for which no `expect` is declared."""
    if not mutant.learnable:
        actions = (
            f"Nothing here tells this defect from an accident, as when {mutant.file} throws or does not build.",
            "Make the control print words of its own for a wrong result, and others for an error.",
            "If you know a line that only this defect causes, declare it yourself, under `expect.output`.",
        )
        return Advice("red, but nothing says that it is for this reason", seen.lines, actions, seen.log)
    offers = [f"If this is the reason, declare it:  expect: {_written(mutant.learnable[0])}"]
    if registered:
        offers.append(f"This writes it for you:  {command('run', f'{twin.control}:{mutant.id}')} --learn")
    return Advice("red, but nothing says that it is for this reason", seen.lines, tuple(offers), seen.log)


def _written(expect: Expect) -> str:
    keys = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in expect.entry.items())
    return f"{{{', '.join(keys)}}}"
