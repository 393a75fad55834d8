"""What `suggest` says."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from twinhook.authoring.suggest.result import Suggested, SuggestResult
from twinhook.reports import terminal, text
from twinhook.reports.document import SCHEMA
from twinhook.reports.text import printable, styled


def line(one: Suggested) -> str:
    by = f"  by {one.by[0][:100]}" if one.by else ""
    place = printable(f"{one.id:28}  {one.file}:{one.line}")
    return f"{text.verdict(one.verdict, 8)}  {place}{styled(printable(by), dim=True)}"


def summary(result: SuggestResult, name: str, registry: str) -> str:
    """`name` is what the user called the control."""
    control, found = printable(result.control), result.suggestions
    if result.dead:
        evidence = (f"    {printable(line)}" for line in result.dead.evidence)
        log = [f"  Log: {printable(text.path(result.dead.log))}"] if result.dead.log else []
        heading = f"{control} is {text.verdict('dead')}: {result.dead.cause}"
        return "\n".join([heading, *evidence, *log, "Make it green, then ask again."])
    by_hand = f"type a defect into a file, and:  {printable(text.command('add', name, 'NAME', '--from-edit', 'FILE'))}"
    if not found:
        return f"Nothing to suggest for {control}. {printable(result.note or '')}\nIf it does have a rule, {by_hand}"
    gaps = [one for one in found if one.verdict == "survived"]
    lines = _explained(styled(f"GAPS: {control} stays green with these defects", "red"), gaps)
    lines += _explained("No verdict, so not kept:", [one for one in found if one.verdict not in ("caught", "survived")])
    lines += _explained("Caught, but not written:", [one for one in found if one.verdict == "caught" and one.advice])
    lines += ["", *map(text.silent_rule, result.silent_rules)] if result.silent_rules else []
    counts = Counter(one.verdict for one in found)
    lines += ["", ", ".join(f"{number} {verdict}" for verdict, number in counts.items()) + "."]
    lines += _next_steps(result, registry) if counts["caught"] else [f"Nothing was written. Or {by_hand}"]
    lines += ["Close a gap and ask again, to keep that defect too. One that changes no behaviour is no gap."] * bool(
        gaps
    )
    return "\n".join(lines)


def _next_steps(result: SuggestResult, registry: str) -> list[str]:
    caught = [one for one in result.suggestions if one.verdict == "caught" and not one.advice]
    lines = [f"The twin already has {known} of them."] if (known := sum(one.known for one in caught)) else []
    if written := sum(one.written for one in caught):
        run = text.command("run", result.control)
        return [*lines, printable(f"Wrote {text.count(written, 'mutation')} to {registry}. Next:  {run}")]
    if new := len(caught) - known:
        return [*lines, f"Nothing was written. To keep {text.count(new, 'mutation')}, add --write."]
    return [*lines, "For more, raise --limit or name other files."] if known else ["Nothing was written."]


def _explained(heading: str, found: list[Suggested]) -> list[str]:
    lines = []
    for one in found:
        assert one.advice
        if one.verdict == "survived":
            lines += [f"  {printable(one.id)}: {printable(one.why)}"]
            lines += [f"    {printable(line)}" for line in one.advice.evidence]
            lines += [f"    {printable(line)}" for line in one.advice.actions if one.reason != "weak"]
        elif one.verdict == "caught":
            lines += terminal.explained(f"{printable(one.id)}:", one.advice)
        else:
            lines += [printable(f"  {one.id}  {one.file}:{one.line}  {one.advice.cause}")]
    return ["", heading, *lines] if lines else []


def document(result: SuggestResult) -> dict[str, Any]:
    suggestions = [asdict(one) | {"advice": one.advice and str(one.advice)} for one in result.suggestions]
    dead = result.dead and "\n".join([result.dead.cause, *result.dead.evidence])
    found = {"suggestions": suggestions, "silent_rules": list(result.silent_rules), "dead": dead, "note": result.note}
    return {"schema": SCHEMA, "control": result.control, **found}
