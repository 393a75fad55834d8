"""A whole review, for a terminal, as JSON and as Markdown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from twinhook.change.findings import AddedTests, AffectedTwin, ClaimedFix, Finding, Gaps, WeakenedTests
from twinhook.change.result import ReviewResult
from twinhook.reports import defence, fix, markdown, new_code, text
from twinhook.reports.cases import worst_first
from twinhook.reports.document import SCHEMA
from twinhook.reports.document import document as run_document
from twinhook.reports.findings import waiver_list, worded
from twinhook.reports.markup import block, code, visible
from twinhook.reports.text import printable
from twinhook.verdict.twin import RunResult

TITLES = {
    "fix": "A claimed fix",
    "added-tests": "Added tests",
    "weakened-tests": "A weakened test",
    "expectations": "A changed expectation",
    "gaps": "A gap",
    "twin": "An affected twin",
    "weakened": "A weakened control",
    "waiver": "Waivers",
    "registry": "The registry",
    "tree": "The tree",
}


def title_of(finding: Finding) -> str:
    return TITLES[finding.rule]


def for_terminal(result: ReviewResult) -> str:
    """The waivers come first, and what blocks comes last, where a terminal ends."""
    parts = [waiver_list(result.waivers)] if result.waivers else []
    judged = (*result.of_kind(AddedTests), *result.of_kind(Gaps), *result.of_kind(AffectedTwin))
    proofs = [worded(finding).text for finding in judged if not (finding.blocks or finding.is_warning)]
    verified = [each for each in result.fixes if each.verdict == "verified"]
    proofs[:0] = [f"{each.commit[:10]}  {text.verdict('verified', 12)}  {printable(each.subject)}" for each in verified]
    parts += ["\n".join(proofs)] if proofs else []
    parts += [worded(finding).whole_text for finding in (*result.warnings, *result.errors)]
    return "\n\n".join([*parts, f"{text.verdict(result.verdict)}: {tally(result)}"])


def tally(result: ReviewResult) -> str:
    if not (result.changed or result.findings or result.waivers):
        return f"nothing has changed since {result.base[:10]}."
    judged = [_counted((result.fixes, "fix commit")), new_code.score(result.added_tests) if result.added_tests else ""]
    compared = sum(finding.compared for finding in result.of_kind(WeakenedTests))
    judged += [text.count(compared, "altered test")] if compared else []
    judged = [each for each in (*judged, _counted((result.twins, "twin"))) if each]
    found = _counted((result.errors, "error"), (result.warnings, "warning"), (result.waivers, "new waiver"))
    since = f"in {text.count(len(result.changed), 'changed file')} since {result.base[:10]}"
    nothing = "no fix, added test or twin" if found else "nothing to prove"
    return f"{found}{'; ' if found else ''}{', '.join(judged) or nothing} {since}."


def _counted(*groups: tuple[Sequence[object], str]) -> str:
    return ", ".join(text.count(len(items), noun) for items, noun in groups if items)


def document(result: ReviewResult) -> dict[str, Any]:
    weakened = [
        {"control": each.control, "id": each.result.id, "verdict": each.result.verdict, "diff": each.result.facts.diff}
        for each in result.weakened
    ]
    return {
        "schema": SCHEMA,
        "verdict": result.verdict,
        "base": result.base,
        "waivers": [asdict(waiver) for waiver in result.waivers],
        "fixes": [_fix(each) for each in result.fixes],
        "tests": list(map(new_code.entry, result.added_tests.tests)) if result.added_tests else [],
        "gaps": [defence.gap_entry(gap) for gap in result.gaps],
        "weakened_tests": [defence.weakened_entry(test) for test in result.weakened_tests],
        "changed_expectations": [asdict(test) for test in result.changed_expectations],
        "twins": run_document(RunResult(result.twins))["twins"],
        "weakened": weakened,
        "errors": [_finding(each) for each in result.errors],
        "warnings": [_finding(each) for each in result.warnings],
    }


def _fix(claimed: ClaimedFix) -> dict[str, Any]:
    tests = fix.document(claimed.result)["tests"] if claimed.result else []
    return {"commit": claimed.commit, "subject": claimed.subject, "verdict": claimed.verdict, "tests": tests}


def _finding(finding: Finding) -> dict[str, Any]:
    return {"rule": finding.rule, "text": visible(worded(finding).text)}


def as_summary(result: ReviewResult, portable: Callable[[str], str]) -> Iterator[str]:
    """Give the text that goes beside a manifest. `portable` takes this machine's paths out of it."""
    yield from map(portable, as_markdown(result))
    yield "\nThe manifest holds the affected twins alone, so its verdict is theirs and not the review's.\n"


def as_markdown(result: ReviewResult) -> Iterator[str]:
    """In pieces, after any of which the text may end."""
    yield f"{markdown.TITLE}{result.verdict}\n\nReview: {tally(result)}\n"
    if result.waivers:
        yield "\n## New waivers\n\n| Kind | What | Why |\n|---|---|---|\n"
    for waiver in result.waivers:
        yield f"| {waiver.kind} | {code(waiver.what, cell=True)} | {code(waiver.why, cell=True)} |\n"
    for finding in (*result.errors, *result.warnings):
        level = "Error" if finding.blocks else "Warning"
        yield f"\n## {level}: {title_of(finding).lower()}\n\n{block(worded(finding).whole_text)}\n"
    if result.fixes:
        yield "\n## Fixes\n\n| Commit | Subject | Verdict |\n|---|---|---|\n"
    for each in result.fixes:
        yield f"| {each.commit[:10]} | {code(each.subject, cell=True)} | {each.verdict} |\n"
    if tests := result.added_tests.tests if result.added_tests else ():
        yield "\n## Added tests\n\n| Test | Verdict |\n|---|---|\n"
    for test in tests:
        yield f"| {code(test.id, cell=True)} | {test.verdict} |\n"
    yield from markdown.twin_table(worst_first(RunResult(result.twins)))
