"""A report that a tired person can act on."""

from collections import Counter

from twinhook.reports import advice, text
from twinhook.reports.advice import Advice
from twinhook.reports.text import printable, styled
from twinhook.verdict.twin import EXITS, RunResult, TwinResult


def twin(result: TwinResult, width: int = 10) -> str:
    trouble = advice.for_twin(result)
    if result.verdict == "dead" and trouble:
        lasted = text.age(result.since) if result.since else "0 seconds"
        summary = trouble.cause + ("" if lasted.split()[1].startswith("second") else f", for {lasted}")
    else:
        caught = sum(mutation.verdict == "caught" for mutation in result.mutations)
        summary = f"{caught} of {len(result.mutations)} caught" + (
            ", a part of the twin" if result.facts.partial else ""
        )
    took = "cached" if result.cached else f"{result.facts.seconds:.1f}s"
    heading = f"{printable(result.control):{width}}  {text.verdict(result.verdict, 12)}"
    lines = [f"{heading}  {summary:42} {styled(took, dim=True)}"]
    if trouble:
        lines += explained(None if result.verdict == "dead" else "The control is", trouble)
    for mutation in result.mutations:
        if found := advice.for_mutation(result, mutation):
            lines += explained(f"{printable(mutation.id)} {text.verdict(mutation.verdict)}:", found)
    for neutral in result.neutrals:
        if found := advice.for_neutral(result, neutral):
            lines += explained(f"{printable(neutral.id)} (neutral) {text.verdict(neutral.verdict)}:", found)
    return "\n".join(lines)


def explained(heading: str | None, found: Advice) -> list[str]:
    lines = [f"  {heading} {printable(found.cause)}"] if heading else []
    lines += [f"    {printable(line)}" for line in found.evidence]
    lines += [f"  {printable(action)}" for action in found.actions]
    return [*lines, styled(f"  Log: {printable(text.path(found.log))}", dim=True)] if found.log else lines


def summary(result: RunResult) -> str:
    counts = Counter(twin.verdict for twin in result.twins)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in reversed(EXITS) if counts[verdict])
    in_place = any(twin.facts.isolation == "in-place" and not twin.cached for twin in result.twins)
    tree = "The tree needs attention." if result.attention else "Files restored." if in_place else "Files untouched."
    return "\n".join(["", *map(printable, result.attention), f"{tally or 'No twin to run'}. {tree}"])
