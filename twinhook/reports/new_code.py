"""What is said of the tests that a change adds."""

from dataclasses import asdict
from typing import Any

from twinhook.languages.defect import WRONG
from twinhook.reports import fence, text
from twinhook.reports.advice import changed_lines
from twinhook.reports.text import printable
from twinhook.verdict.new_code import JudgedTest, NewCodeResult, ReasonOfTest, TriedDefect

_SHOWN = 6
_INSTALL = "Install what they need, and `git add` any file that they use."
_SAID: dict[ReasonOfTest, str] = {
    "old-code": "fails on the old code",
    "self-contained": "runs, reads and starts nothing of the project",
    "exception": "ends in an exception on the old code, and by no assertion under a defect",
    "benchmark": "is a benchmark, which need assert nothing",
    "types": "tests types, which no run can judge",
    "does-not-raise": "asserts nothing, but fails if a defect makes the code raise",
    "exact": "asserts an exact result, but none of the defects that were tried changes it",
    "no-defect": "only crashes under the defects that were tried, or executes no code that has one",
    "skipped": "is skipped or deselected",
    "red": "does not pass",
    "cannot-run": "cannot be run",
    "unstable": "passes only sometimes, or only beside other tests",
    "no-suggestions": "was not tried under defects, because twinhook has none for its language or runner",
    "trace-failed": "was not tried under defects, because it fails with twinhook's marks in the code",
    "time": "was not tried under all its defects in the time that there was",
}
_NEVER_RUN = {
    "hidden": "a later test has the same name. Rename one of them.",
    "coroutine": "it is a coroutine that nobody awaits. Use IsolatedAsyncioTestCase.",
    "class-name": "its class is not collected. Start the class's name with Test.",
    "file-name": "its file is not collected. Start the file's name with test_.",
    "not-a-test": "the runner does not take it for a test. Declare it as the other tests of its file are.",
}


def entry(test: JudgedTest) -> dict[str, Any]:
    """Give one of the `tests` of a JSON document."""
    return {
        "id": test.id,
        "verdict": test.verdict,
        "reason": test.reason,
        "file": test.facts.file,
        "line": test.facts.line,
        "waiver": test.facts.waiver,
        "detail": what_it_did(test),
        "defect": (defect := shown_defect(test)) and asdict(defect),
    }


def shown_defect(test: JudgedTest) -> TriedDefect | None:
    """Give the defect that a test caught or, for a survivor, one that got through."""
    return test.facts.missed[0] if test.reason == "missed" else test.facts.caught_by


def what_it_did(test: JudgedTest) -> str:
    facts = test.facts
    if test.reason == "suggestion" and (defect := facts.caught_by):
        return f"fails by assertion under a defect at {defect.file}:{defect.line}"
    if test.reason == "missed":
        return f"passed under {text.count(len(facts.missed), 'defect')} in code that it executes"
    if test.reason == "never-run":
        return f"never runs: {_NEVER_RUN[facts.cause]}"
    return _SAID[test.reason] + (f": {facts.cause}" if facts.cause and test.reason == facts.obstacle else "")


def score(result: NewCodeResult) -> str:
    return f"{len(result.having('caught'))} of {text.count(len(result.tests), 'added test')} seen to fail"


def terminal(result: NewCodeResult, blocks: bool) -> str:
    """Show the hollow tests with a defect that got through, else those that are unproven, and then the verdict."""
    listed = result.cannot_run or result.hollow or result.having("untried")
    lines = [line for test in listed[:_SHOWN] for line in _explained(test)]
    lines += [f"and {len(listed) - _SHOWN} more"] if listed[_SHOWN:] else []
    lines += [""] if lines else []
    if result.cannot_run:
        lines.append(
            f"{text.verdict('dead') if blocks else 'warning'}: the added tests cannot be run, so nothing was judged."
        )
        lines += [f"  {printable(line)}" for line in fence.explanation(result.refused) or (_INSTALL,)]
        lines += [text.styled(f"  Log: {printable(text.path(log))}", dim=True)] if (log := listed[0].facts.log) else []
    elif result.hollow:
        lines.append(f"{text.verdict('rejected')}: {text.count(len(result.hollow), 'added test')} cannot fail")
        lines.append(f"  {advice(result.hollow[0])}")
    else:
        lines.append(f"{'warning: ' if listed else ''}{score(result)}.")
    return "\n".join(lines)


def advice(test: JudgedTest) -> str:
    if test.reason == "missed":
        return "Assert the very result that the code gives, so that a defect like this one fails the test."
    if test.reason == "never-run":
        return "Make it run, and see that it passes."
    return "Call the project's code, and assert the very result that it gives."


def explanation(test: JudgedTest) -> str:
    """Say what one hollow test did, and what to do about it."""
    return "\n".join([*_explained(test), f"  {advice(test)}"])


def defect_lines(defect: TriedDefect) -> list[str]:
    lines = [f"    {printable(line)}" for line in changed_lines(defect.file, defect.line, defect.diff)]
    return [*lines, f"    {WRONG} changes every part of a value."] if any(WRONG in line for line in lines) else lines


def _explained(test: JudgedTest) -> list[str]:
    defect = shown_defect(test)
    word = text.styled(test.verdict.ljust(12), "red" if test.is_hollow else "yellow")
    said = printable(what_it_did(test)) + (", such as:" if defect else "")
    return [f"{word}  {printable(test.id)}", f"  {said}", *(defect_lines(defect) if defect else ())]
