"""An audit for a terminal, as JSON, as Markdown and as notes on lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from twinhook.reports import fence, markdown, new_code, text
from twinhook.reports.annotations import Annotation
from twinhook.reports.document import SCHEMA
from twinhook.reports.markup import code
from twinhook.reports.text import printable
from twinhook.verdict.audit import AuditedControl, AuditedFunction, AuditResult
from twinhook.verdict.new_code import JudgedTest

TITLES = {
    "hollow-test": "A test that cannot fail",
    "red-test": "A test that is red",
    "undefended-function": "A function that no test needs",
    "control": "A script or linter that cannot fail",
    "audit": "An audit that is not whole",
}
_TESTS_SHOWN, _FUNCTIONS_SHOWN = 6, 8
_CUT_SHORT = "The audit was cut short. Run it again, and it goes on where it stopped."
_SAW_NOTHING = "No test could be tried under a defect. `--json` gives the cause for each."
_NEXT = "To stop the next such test at its commit:  twinhook install"


def for_terminal(result: AuditResult) -> str:
    """List what to mend, the most urgent first, and end with the figures."""
    parts = [_red(result), _hollow(result.hollow), _controls(result.controls), _functions(result)]
    lines = [*(f"{part}\n" for part in parts if part), *figures(result), *remarks(result)]
    lines += [f"{text.verdict(result.verdict)}: {conclusion(result)}"]
    return "\n".join([*lines, *([f"  {_NEXT}"] if result.hollow else [])])


def figures(result: AuditResult) -> list[str]:
    groups = {
        "test": Counter[str](each.verdict for each in result.tests),
        "function": Counter[str](each.verdict for each in result.functions),
        "control": Counter[str](each.verdict for each in result.controls),
    }
    return [f"{text.count(counts.total(), noun)}: {text.tally(counts)}" for noun, counts in groups.items() if counts]


def remarks(result: AuditResult) -> list[str]:
    """Say what the figures do not show."""
    reused, waived = (sum(bool(getattr(each, key)) for each in result.facts) for key in ("cached", "waiver"))
    said = {
        f"{text.count(reused, 'test')} had a verdict that still holds.": reused,
        f"{text.count(waived, 'hollow test')} accepted by a comment.": waived,
        "This is one shard. Others may defend its functions, so merge them all.": result.is_shard,
        _CUT_SHORT: result.is_cut_short,
    }
    return [line for line, applies in said.items() if applies]


def conclusion(result: AuditResult) -> str:
    found = (
        (result.red, "test", "red, and left out"),
        (result.failing("dead"), "control", "red before any defect"),
        (result.hollow, "test", "cannot fail"),
        (result.failing("survived"), "control", "cannot fail"),
    )
    if said := [f"{text.count(len(items), noun)} {what}" for items, noun, what in found if items]:
        return "; ".join(said) + "."
    if result.verdict == "inconclusive":
        return "nothing hollow so far." if result.is_cut_short else _SAW_NOTHING
    if not (result.tests or result.controls or result.functions):
        return "there is no test here, and no script that lacks a twin."
    return "no test or script was found that cannot fail."


def of_function(function: AuditedFunction) -> str:
    if function.verdict == "survived":
        return f"Tests execute it, and none fails without its body. {_what_to_do(function)}"
    if function.verdict == "caught":
        return f"{function.test} fails without its body."
    if function.verdict == "unreached":
        return "No test executes it."
    return "Without its body the tests hang or do not build, or not all of them could be tried."


def _what_to_do(function: AuditedFunction) -> str:
    return f"Extend {function.test}" if function.test else "It runs as the tests load or set up."


def _red(result: AuditResult) -> str:
    red = result.red
    lines = [f"{text.verdict('red', 12)}  {printable(test.id)}\n  {_cause(test)}" for test in red[:_TESTS_SHOWN]]
    lines += [*_more(red, _TESTS_SHOWN), *(f"  {printable(line)}" for line in fence.explanation(result.refused))]
    logs = [test.facts.log for test in red if test.facts.log][:1]
    return "\n".join([*lines, *(text.styled(f"  Log: {printable(text.path(log))}", dim=True) for log in logs)])


def _cause(test: JudgedTest) -> str:
    return printable(new_code.what_it_did(test))


def _hollow(tests: Sequence[JudgedTest]) -> str:
    # One that runs nothing is further from a check than one whose assertion is loose.
    worst_first = sorted(tests, key=lambda test: test.reason == "missed")
    return "\n".join([*map(new_code.explanation, worst_first[:_TESTS_SHOWN]), *_more(tests, _TESTS_SHOWN)])


def _controls(controls: Sequence[AuditedControl]) -> str:
    lines = []
    for each in (each for each in controls if (each.verdict != "caught" or each.silent_rules) and not each.waiver):
        lines += [f"{text.verdict(each.verdict, 12)}  {printable(each.id)}", f"  {printable(each.detail)}"]
        lines += [f"  {text.silent_rule(pattern)}" for pattern in each.silent_rules]
    return "\n".join(lines)


def _functions(result: AuditResult) -> str:
    found = [] if result.is_shard else result.undefended("survived")
    lines = ["Tests execute these functions, and none fails when the body is taken away:"] if found else []
    for each in found[:_FUNCTIONS_SHOWN]:
        place = printable(f"  {each.file}:{each.line}  {each.full_name}")
        lines.append(f"{place}  {text.styled(printable(_what_to_do(each)), dim=True)}")
    return "\n".join([*lines, *_more(found, _FUNCTIONS_SHOWN)])


def _more(items: Sequence[object], shown: int) -> list[str]:
    return [f"  and {len(items) - shown} more, which --html and --json list"] if items[shown:] else []


def document(result: AuditResult) -> dict[str, Any]:
    tests = [new_code.entry(test) | {"cached": test.facts.cached} for test in result.tests]
    return {
        "schema": SCHEMA,
        "verdict": result.verdict,
        "complete": not result.is_cut_short,
        "tests": tests,
        "functions": list(map(asdict, result.functions)),
        "controls": list(map(asdict, result.controls)),
    }


def annotations(result: AuditResult) -> Iterator[Annotation]:
    for rule, tests in (("red-test", result.red), ("hollow-test", result.hollow)):
        for test in tests:
            said = new_code.explanation(test) if test.is_hollow else f"{test.id} {_cause(test)}"
            yield Annotation("error", rule, f"{TITLES[rule]}: {test.id}", said, test.facts.file, test.facts.line)
    for control in (*result.failing("dead"), *result.failing("survived")):
        title = f"{TITLES['control']}: {control.id}"
        yield Annotation("error", "control", title, control.detail, control.file, control.line)
    if result.verdict == "inconclusive":
        yield Annotation("error", "audit", TITLES["audit"], _CUT_SHORT if result.is_cut_short else _SAW_NOTHING)
    for each in [] if result.is_shard else result.undefended("survived"):
        title = f"{TITLES['undefended-function']}: {each.full_name}"
        yield Annotation("warning", "undefended-function", title, of_function(each), each.file, each.line)


def as_markdown(result: AuditResult) -> Iterator[str]:
    """In pieces, after any of which the text may end."""
    yield f"{markdown.TITLE}{result.verdict}\n\nAudit: {conclusion(result)}\n\n"
    yield from (f"- {line}\n" for line in (*figures(result), *remarks(result)))
    if notes := [each for each in annotations(result) if each.file]:
        yield "\n| Place | Finding |\n|---|---|\n"
    for note in notes:
        yield f"| {code(f'{note.file}:{note.line}', cell=True)} | {code(note.title, cell=True)} |\n"
