"""Tell an assertion from an accident in a `<failure>` or an `<error>`. Each writer fills these in its own way."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from twinhook.tools import messages
from twinhook.tools.launch import Launch
from twinhook.tools.runners.junit.stack_trace import StackTrace
from twinhook.verdict.facts import Problem
from twinhook.verdict.test_id import TestId

_TYPE = r"(?:[\w$]+(?:\.|::|\\))*((?=[A-Z])\w*(?:Error|Exception|Failure|Failed))"
_TYPED_LINE = _TYPE + r"(?: \[\w+\])?: "
_ASSERTION = re.compile(r"Assert|ComparisonFailure|Expectation|TestingLibraryElement|^Failed$")
_ASSERTS_UNTYPED = ("assert ", "expect(", "Error: expect(")
_TIMEOUT = re.compile(
    r"Time[dD]?[oO]ut(Exception|Error|Failure)|Failed: Timeout|Exceeded timeout|[tT]est timed out|[tT]imeout of \d+ms"
)
_UNLOADED = re.compile(r"collection failure|Test suite failed to run|Failed to import test module")
_HOOK_AS_TEST = re.compile(r'"(before|after) (each|all)" hook')


def problem_of_fault(test: TestId, fault: Element, launch: Launch) -> Problem:
    text, declared = (fault.text or "").strip(), fault.get("type", "")
    message = (fault.get("message") or "").strip() or text.partition("\n")[0]
    return problem_of_text(test, declared, message, text, launch, is_error=fault.tag == "error")


def problem_of_text(
    test: TestId, declared: str, message: str, text: str, launch: Launch, is_error: bool = False
) -> Problem:
    """Go by the `declared` type of an exception, its message, and the text that holds its stack trace."""
    first = message.partition("\n")[0]
    if _UNLOADED.search(f"{test} {first}"):
        return Problem(test, "broken", message=message)
    if _TIMEOUT.search(f"{declared} {first}"):
        return Problem(test, "timeout", message=message)
    types = _types(declared, message, text)
    trace = StackTrace(text, launch)
    crash = Problem(test, "crash", "test", message, tuple(types), trace.files)
    if is_error or declared == "hookFailed" or _HOOK_AS_TEST.search(test) or trace.is_in_hook:
        return crash
    if first.startswith(_ASSERTS_UNTYPED) or declared.startswith("expect.") or any(map(_ASSERTION.search, types)):
        return replace(crash, outcome="failure", certain=not trace.passes_by(test.names[-1] if test.names else ""))
    if types == ["MultipleFailuresError"]:  # It names none of the failures that it holds.
        return replace(crash, outcome="failure")
    return crash if types else _untyped(crash, text, launch)


def _types(declared: str, message: str, text: str) -> list[str]:
    """Give the exception's type and, for `assertAll`, those of the exceptions that it holds."""
    first = message.partition("\n")[0]
    found = (
        re.fullmatch(_TYPE, declared)
        or re.match(_TYPED_LINE, first)
        or re.fullmatch(rf"(?!Failed$){_TYPE}", first)
        or re.search(rf"^  cause: {_TYPED_LINE}", text, re.MULTILINE)
        or re.search(rf"^{_TYPED_LINE}{re.escape(first)}", text, re.MULTILINE)
    )
    if found is None:
        return []
    held = re.findall(rf"^\t{_TYPE}(?::|$)", text, re.MULTILINE) if found[1] == "MultipleFailuresError" else []
    return list(dict.fromkeys([found[1], *held]))


def _untyped(crash: Problem, text: str, launch: Launch) -> Problem:
    """Such a text is often what the test printed, so it may show a panic or a missing command."""
    accidents = messages.accidents(launch.root, launch.cwd)
    accidents.feed(f"{text}\n")
    if accident := next((each for each in accidents.seen if each.outcome != "failure"), None):
        return replace(crash, message=accident.message, raises=accident.raises)
    return replace(crash, outcome="failure", certain=False)
