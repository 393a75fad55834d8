"""What is said of the tests that a change adds."""

from dataclasses import asdict
from typing import Any

from twinhook.reports import fence, text
from twinhook.reports.advice import changed_lines
from twinhook.reports.text import printable
from twinhook.verdict.new_code import AddedReason, AddedTest, NewCodeResult, TriedDefect

_SHOWN = 6
_SAID: dict[AddedReason, str] = {
    "old-code": "fails on the old code",
    "self-contained": "runs, reads and starts nothing of the project",
    "exception": "ends in an exception on the old code, and by no assertion under a defect",
    "benchmark": "is a benchmark, which need assert nothing",
    "not-green": "is skipped, or does not pass on the new code",
    "few-defects": "passed under fewer than two defects in code that it executes, and failed by assertion under none",
    "not-needed": "was not tried under defects, because another added test fails on the old code",
}


def entries(result: NewCodeResult) -> list[dict[str, Any]]:
    """Give the `tests` of a JSON document."""
    return [
        {
            "id": test.id,
            "verdict": test.verdict,
            "reason": test.reason,
            "file": test.facts.file,
            "detail": what_it_did(test),
            "defect": (defect := shown_defect(test)) and asdict(defect),
        }
        for test in result.tests
    ]


def shown_defect(test: AddedTest) -> TriedDefect | None:
    """Give the defect that a test caught or, for a survivor, one that got through."""
    return test.facts.missed[0] if test.reason == "missed" else test.facts.caught_by


def what_it_did(test: AddedTest) -> str:
    if test.reason == "suggestion" and (defect := test.facts.caught_by):
        return f"fails by assertion under a defect at {defect.file}:{defect.line}"
    if test.reason == "missed":
        return f"passed under {len(test.facts.missed)} defects in code that it executes"
    return _SAID[test.reason]


def terminal(result: NewCodeResult) -> str:
    """Show the survivors with a defect that got through, and then the verdict. Empty if no test was added."""
    survivors, caught = result.having("survived"), result.having("caught")
    listed = survivors or (() if caught else result.tests)
    lines = [line for test in listed[:_SHOWN] for line in _explained(test)]
    lines += [f"and {len(listed) - _SHOWN} more"] if listed[_SHOWN:] else []
    lines += [""] if lines else []
    if result.blocks:
        lines.append(f"{text.verdict('rejected')}: no added test was seen to fail")
        lines.append(f"  {advice(result)}")
    elif survivors:
        lines.append(f"warning: {text.count(len(survivors), 'added test')} may check nothing. {advice(result)}")
    elif caught:
        lines.append(f"{len(caught)} of {text.count(len(result.tests), 'added test')} seen to fail.")
    elif result.tests:
        lines.append("warning: no added test was seen to fail, and none was shown to check nothing.")
    if result.tests:
        lines += [f"  {printable(line)}" for line in fence.explanation(result.on_old_code.refused_on_fix)]
    return "\n".join(lines)


def advice(result: NewCodeResult) -> str:
    if any(test.reason == "missed" for test in result.tests):
        return "Assert the very result that the code gives, so that a defect like this one fails the test."
    return "Call the project's code, and assert the very result that it gives."


def explanation(result: NewCodeResult, test: AddedTest) -> str:
    """Say what one survivor did, and what to do about it."""
    return "\n".join([*_explained(test), f"  {advice(result)}"])


def _explained(test: AddedTest) -> list[str]:
    defect = shown_defect(test)
    word = text.styled(test.verdict.ljust(12), "red" if test.verdict == "survived" else "yellow")
    said = what_it_did(test) + (", such as:" if defect else "")
    evidence = changed_lines(defect.file, defect.line, defect.diff) if defect else ()
    return [f"{word}  {printable(test.id)}", f"  {said}", *(f"    {printable(line)}" for line in evidence)]
