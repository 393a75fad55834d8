"""What is said of a change: the findings on its twins, and the whole review for a terminal, as JSON and as Markdown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from twinhook.registry.model import Control, Position
from twinhook.reports import advice, fix, markdown, new_code, terminal, text
from twinhook.reports.cases import cases, edited_line, place_of, worst_first
from twinhook.reports.document import SCHEMA
from twinhook.reports.document import document as run_document
from twinhook.reports.markup import block, code, visible
from twinhook.reports.text import printable
from twinhook.verdict.review import ClaimedFix, Finding, Remark, ReviewResult, Waiver
from twinhook.verdict.twin import EXITS, MutationResult, RunResult, TwinResult

_KEEP_IT = "  If the gap is meant, keep the mutation and give it:  accepted: {why: REASON}"
TITLES = {
    "fix": "A claimed fix",
    "added-tests": "Added tests",
    "twin": "An affected twin",
    "weakened": "A weakened control",
    "waiver": "Waivers",
    "registry": "The registry",
    "tree": "The tree",
}


def of_twin(control: Control, result: TwinResult, fails_alike_on: str | None) -> Finding:
    """`fails_alike_on` names the base, if the twin has the same faults there."""
    shown = terminal.twin(result)
    if result.passes:
        return Finding("twin", shown, is_proof=True)
    remarks = []
    for case in cases(result):
        if case.advice:
            place, name = place_of(case, control), f"{control.id}:{case.label}"
            remarks.append(Remark(place.file, place.line, name, f"{name} {case.verdict}: {case.advice}"))
    if fails_alike_on:
        excuse = f"warning: {printable(control.id)} fails in the same way on {fails_alike_on}, so it does not block."
        return Finding("twin", f"{shown}\n{excuse}", remarks=tuple(remarks))
    return Finding("twin", shown, EXITS[result.verdict], tuple(remarks))


def of_weakened(twin: TwinResult, result: MutationResult, control: str, base: str, exit: int) -> Finding:
    """`twin` is the run of the dropped mutations on the changed tree."""
    name, trial = f"{control}:{result.id}", result.trial
    found = advice.for_twin(twin) or advice.for_mutation(twin, result, registered=False)
    lines = [f"{text.verdict('weakened')}: {printable(name)} is caught on {base}, and no control catches it now"]
    lines += [f"  It stands for: {printable(trial.why)}"] if trial.why else []
    lines += terminal.explained(f"{printable(result.id)} {text.verdict(result.verdict)}:", found) if found else []
    lines.append("  Removing or altering a mutation does not close a gap. Put it back, with the check that caught it.")
    place = edited_line(trial) or Position()
    remark = Remark(place.file, place.line, name, "\n".join(lines))
    return Finding("weakened", "\n".join(lines), exit, (remark,), _KEEP_IT)


def waiver_line(waiver: Waiver) -> str:
    what = waiver.what[:10] if waiver.kind in ("no-twin", "raises") else waiver.what
    return printable(f"{waiver.kind} {what}: {' '.join(waiver.why.split())}")


def waiver_list(waivers: Sequence[Waiver]) -> str:
    lines = [text.styled(f"{text.count(len(waivers), 'new waiver')}:", "yellow")]
    lines += [f"  {waiver_line(waiver)}" for waiver in waivers]
    if any(waiver.kind == "looser-policy" for waiver in waivers):
        lines.append("  A change is held to the policy that it starts from. A looser one counts from the next.")
    return "\n".join(lines)


def title_of(finding: Finding) -> str:
    return TITLES[finding.rule]


def for_terminal(result: ReviewResult) -> str:
    """The waivers come first, and what blocks comes last, where a terminal ends."""
    parts = [waiver_list(result.waivers)] if result.waivers else []
    proofs = [finding.text for finding in result.findings if finding.is_proof and finding.rule != "fix"]
    verified = [each for each in result.fixes if each.verdict == "verified"]
    proofs[:0] = [f"{each.commit[:10]}  {text.verdict('verified', 12)}  {printable(each.subject)}" for each in verified]
    parts += ["\n".join(proofs)] if proofs else []
    parts += [finding.whole_text for finding in (*result.warnings, *result.errors)]
    return "\n\n".join([*parts, f"{text.verdict(result.verdict)}: {tally(result)}"])


def tally(result: ReviewResult) -> str:
    if not (result.changed or result.findings or result.waivers):
        return f"nothing has changed since {result.base[:10]}."
    tests = result.added_tests.tests if result.added_tests else ()
    judged = _counted((result.fixes, "fix commit"), (tests, "added test"), (result.twins, "twin"))
    found = _counted((result.errors, "error"), (result.warnings, "warning"), (result.waivers, "new waiver"))
    since = f"in {text.count(len(result.changed), 'changed file')} since {result.base[:10]}"
    return f"{judged or ('no fix, added test or twin' if found else 'nothing to prove')} {since}." + (
        f" {found}." if found else ""
    )


def _counted(*groups: tuple[Sequence[object], str]) -> str:
    return ", ".join(text.count(len(items), noun) for items, noun in groups if items)


def document(result: ReviewResult) -> dict[str, Any]:
    weakened = [
        {"control": each.control, "id": each.result.id, "verdict": each.result.verdict, "diff": each.result.trial.diff}
        for each in result.weakened
    ]
    return {
        "schema": SCHEMA,
        "verdict": result.verdict,
        "base": result.base,
        "waivers": [asdict(waiver) for waiver in result.waivers],
        "fixes": [_fix(each) for each in result.fixes],
        "tests": new_code.entries(result.added_tests) if result.added_tests else [],
        "twins": run_document(RunResult(result.twins))["twins"],
        "weakened": weakened,
        "errors": [_finding(each) for each in result.errors],
        "warnings": [_finding(each) for each in result.warnings],
    }


def _fix(claimed: ClaimedFix) -> dict[str, Any]:
    tests = fix.document(claimed.result)["tests"] if claimed.result else []
    return {"commit": claimed.commit, "subject": claimed.subject, "verdict": claimed.verdict, "tests": tests}


def _finding(finding: Finding) -> dict[str, Any]:
    return {"rule": finding.rule, "text": visible(finding.text)}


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
        yield f"\n## {level}: {title_of(finding).lower()}\n\n{block(finding.whole_text)}\n"
    if result.fixes:
        yield "\n## Fixes\n\n| Commit | Subject | Verdict |\n|---|---|---|\n"
    for each in result.fixes:
        yield f"| {each.commit[:10]} | {code(each.subject, cell=True)} | {each.verdict} |\n"
    if tests := result.added_tests.tests if result.added_tests else ():
        yield "\n## Added tests\n\n| Test | Verdict |\n|---|---|\n"
    for test in tests:
        yield f"| {code(test.id, cell=True)} | {test.verdict} |\n"
    yield from markdown.twin_table(worst_first(RunResult(result.twins)))
