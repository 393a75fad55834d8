"""The Markdown of `summary.md` and of a GitHub step summary. What needs work comes first."""

from collections.abc import Iterator, Sequence

from twinhook.reports import fix, text
from twinhook.reports.cases import cases, caught, counted, gaps, worst_first
from twinhook.reports.markup import block, code
from twinhook.verdict.fix import FixResult
from twinhook.verdict.twin import RunResult, TwinResult

TITLE = "# twinhook: "
_CUT = "\n\nCut short to fit. `twinhook run --html FILE` writes it all.\n"


def of_run(result: RunResult) -> Iterator[str]:
    """In pieces, after any of which the text may end."""
    yield f"{TITLE}{result.verdict if result.twins else 'no twin to run'}\n\n{counted(result)}.\n"
    yield from of_twins(result)


def of_twins(result: RunResult) -> Iterator[str]:
    if result.attention:
        yield "\n## The tree needs attention\n\n" + block("\n".join(result.attention)) + "\n"
    twins = worst_first(result)
    for twin in twins:
        if troubles := [f"{case.label} {case.verdict}: {case.advice}" for case in cases(twin) if case.advice]:
            yield f"\n## {code(twin.control)} is {twin.verdict}\n"
            yield from (f"\n{block(trouble)}\n" for trouble in troubles)
    remarks = [(twin, case) for twin in twins for case in cases(twin) if case.remark]
    if remarks:
        yield "\n## Accepted gaps\n\n"
    for twin, case in remarks:
        yield f"- {code(f'{twin.control}:{case.id}')} {case.verdict}: {code(case.remark or '')}\n"
    yield from twin_table(twins)


def twin_table(twins: Sequence[TwinResult]) -> Iterator[str]:
    if twins:
        yield "\n## Twins\n\n| Control | Verdict | Caught | Time |\n|---|---|--:|--:|\n"
    for twin in twins:
        verdict = twin.verdict + (", a part of the twin" if twin.facts.partial else "")
        took = "cached" if twin.cached else f"{twin.facts.seconds:.1f}s"
        share = f"{caught(twin)} of {len(twin.mutations)}" + (f", {gaps(twin)} accepted" if gaps(twin) else "")
        yield f"| {code(twin.control, cell=True)} | {verdict} | {share} | {took} |\n"


def of_fix(result: FixResult) -> Iterator[str]:
    worlds, tests = result.facts.worlds, result.tests
    change = f"{code(worlds.before[:12])} to {code(worlds.after[:12])}"
    yield f"{TITLE}{result.verdict}\n\nThe fix from {change}, with {text.count(len(tests), 'candidate test')}.\n"
    yield f"\n{block(str(fix.advice(result)))}\n"
    if tests:
        yield "\n| Test | Verdict | Before the fix | After it |\n|---|---|---|---|\n"
    for test in tests:
        outcomes = " | ".join(outcome or "not run" for outcome in (test.before, test.after))
        yield f"| {code(test.id, cell=True)} | {test.verdict} | {outcomes} |\n"


def of_evidence(limits: Sequence[str], decision_digest: str) -> Iterator[str]:
    yield "\n## What this does not prove\n\n"
    yield from (f"- {limit}\n" for limit in limits)
    yield f"\nDecision digest: {code(decision_digest)}. Check it with `twinhook replay manifest.json`.\n"


def within(pieces: Iterator[str], room: int) -> str:
    """As many whole pieces as fit in `room` bytes."""
    kept: list[str] = []
    for piece in pieces:
        room -= len(piece.encode())
        if room < len(_CUT):
            return "".join([*kept, _CUT]) if kept else ""
        kept.append(piece)
    return "".join(kept)
