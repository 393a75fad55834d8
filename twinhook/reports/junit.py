"""JUnit XML: a suite for each twin, and a test case for each mutation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from twinhook.reports.cases import Case, cases
from twinhook.reports.markup import visible
from twinhook.verdict.twin import RunResult, TwinResult

if TYPE_CHECKING:
    from twinhook.reports.annotations import Annotation

_REJECTIONS = ("survived", "unattributed", "red")


def render(result: RunResult, notes: Sequence["Annotation"] | None = None, name: str = "review") -> str:
    """`notes` are those of a review or an audit, which gets a suite of this `name`."""
    root = Element("testsuites", name="twinhook")
    root.extend(_suite(twin) for twin in result.twins)
    if notes is not None:
        root.append(_of_notes(notes, name))
    if result.attention:
        tree = SubElement(root, "testsuite", name="twinhook")
        case = SubElement(tree, "testcase", classname="twinhook", name="(tree)", time="0")
        _explain(case, "error", "attention", "the tree needs attention", "\n".join(result.attention))
    for element in (root, *root):
        counted = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        element.attrib |= {name: str(len(list(element.iter(tag)))) for name, tag in counted.items()}
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _of_notes(notes: Sequence["Annotation"], name: str) -> Element:
    suite = Element("testsuite", name=name)
    for note in notes:
        case = SubElement(suite, "testcase", classname=name, name=visible(note.title), time="0")
        if note.file:
            case.attrib |= {"file": visible(note.file), "line": str(note.line)}
        _explain(case, "failure" if note.level == "error" else "skipped", note.rule, note.title, note.text)
    if not notes:
        SubElement(suite, "testcase", classname=name, name="nothing blocks the change", time="0")
    return suite


def _suite(twin: TwinResult) -> Element:
    suite = Element("testsuite", name=visible(twin.control), time=f"{twin.facts.seconds:.3f}")
    found = cases(twin)
    void = found[0] if found and found[0].kind == "control" else None
    suite.extend(_case(twin, case, void) for case in found if case.kind == "mutation" or case.advice)
    return suite


def _case(twin: TwinResult, case: Case, void: Case | None) -> Element:
    """`void` is trouble with the control, after which no catch counts."""
    seconds = sum(seen.seconds for seen in case.facts.observations) if case.facts else 0
    element = Element("testcase", classname=visible(twin.control), name=visible(case.label), time=f"{seconds:.3f}")
    if case.facts and case.facts.file:
        element.attrib |= {"file": visible(case.facts.file), "line": str(case.facts.line)}
    if case.advice:
        tag = "failure" if case.verdict in _REJECTIONS else "error"
        _explain(element, tag, case.verdict, f"{case.verdict}: {case.advice.cause}", str(case.advice))
    elif void:
        SubElement(element, "skipped", message=f"proves nothing: the twin is {void.verdict}")
    elif case.is_accepted_gap:
        SubElement(element, "skipped", message=visible(f"{case.verdict}: {case.remark}"))
    else:
        remark = f"; {case.remark}" if case.remark else ""
        SubElement(element, "system-out").text = visible(f"caught by {', '.join(case.by)}{remark}")
    return element


def _explain(case: Element, tag: str, kind: str, message: str, text: str) -> None:
    SubElement(case, tag, type=kind, message=visible(message)).text = visible(text)
