"""A report that a tired person can act on."""

from twinhook.reports import text
from twinhook.reports.advice import Advice
from twinhook.reports.cases import cases, gaps, score, tally
from twinhook.reports.text import printable, styled
from twinhook.verdict.twin import RunResult, TwinResult


def twin(result: TwinResult, width: int = 10) -> str:
    found = cases(result)
    if result.verdict == "dead" and found[0].advice:
        summary = found[0].advice.cause + _lasted(result.since)
    else:
        summary = score(result) + (", a part of the twin" if result.facts.partial else "")
    took = "cached" if result.cached else f"{result.facts.seconds:.1f}s"
    heading = f"{printable(result.control):{width}}  {text.verdict(result.verdict, 12)}"
    lines = [f"{heading}  {summary:42} {styled(took, dim=True)}"]
    for case in found:
        named = f"{printable(case.label)} {text.verdict(case.verdict)}:"
        if case.advice and case.kind == "control":
            lines += explained(None if result.verdict == "dead" else "The control is", case.advice)
        elif case.advice:
            lines += explained(named, case.advice)
        elif case.remark:
            lines.append(f"  {named} {printable(case.remark)}")
    return "\n".join(lines)


def _lasted(since: str | None) -> str:
    """Seconds are not worth telling."""
    age = text.age(since) if since else ""
    return f", for {age}" if age and "second" not in age else ""


def explained(heading: str | None, found: Advice) -> list[str]:
    lines = [f"  {heading} {printable(found.cause)}"] if heading else []
    lines += [f"    {printable(line)}" for line in found.evidence]
    lines += [f"  {printable(action)}" for action in found.actions]
    return [*lines, styled(f"  Log: {printable(text.path(found.log))}", dim=True)] if found.log else lines


def summary(result: RunResult) -> str:
    counts = ", ".join(f"{number} {verdict}" for verdict, number in reversed(tally(result).items()))
    if accepted := sum(map(gaps, result.twins)):
        counts += f", with {text.count(accepted, 'accepted gap')}"
    in_place = any(twin.facts.isolation == "in-place" and not twin.cached for twin in result.twins)
    tree = "The tree needs attention." if result.attention else "Files restored." if in_place else "Files untouched."
    return "\n".join(["", *map(printable, result.attention), f"{counts or 'No twin to run'}. {tree}"])
