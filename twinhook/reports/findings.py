"""Word what a change did to twins: those that it affects, those that it weakens, and its waivers."""

from collections.abc import Sequence

from twinhook.registry.model import Control, Position
from twinhook.reports import advice, terminal, text
from twinhook.reports.cases import cases, edited_line, place_of
from twinhook.reports.text import printable
from twinhook.verdict.finding import Finding, Remark, Waiver
from twinhook.verdict.twin import EXITS, MutationResult, TwinResult

_KEEP_IT = "  If the gap is meant, keep the mutation and give it:  accepted: {why: REASON}"


def of_twin(control: Control, result: TwinResult, excuse: str | None) -> Finding:
    """With an `excuse`, a twin that is not verified only warns."""
    shown = terminal.twin(result)
    if result.passes:
        return Finding("twin", shown, is_proof=True)
    remarks = []
    for case in cases(result):
        if case.advice:
            place, name = place_of(case, control), f"{control.id}:{case.label}"
            remarks.append(Remark(place.file, place.line, name, f"{name} {case.verdict}: {case.advice}"))
    if excuse:
        warning = f"warning: {printable(control.id)} {excuse}, so it does not block."
        return Finding("twin", f"{shown}\n{warning}", remarks=tuple(remarks))
    return Finding("twin", shown, EXITS[result.verdict], tuple(remarks))


def of_weakened(twin: TwinResult, result: MutationResult, control: str, base: str, exit: int) -> Finding:
    """`twin` is the run of the dropped mutations on the changed tree."""
    name, mutant = f"{control}:{result.id}", result.facts
    found = advice.for_twin(twin) or advice.for_mutation(twin, result, registered=False)
    lines = [f"{text.verdict('weakened')}: {printable(name)} is caught on {base}, and no control catches it now"]
    lines += [f"  It stands for: {printable(mutant.why)}"] if mutant.why else []
    lines += terminal.explained(f"{printable(result.id)} {text.verdict(result.verdict)}:", found) if found else []
    lines.append("  Removing or altering a mutation does not close a gap. Put it back, with the check that caught it.")
    place = edited_line(mutant) or Position()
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
