"""What `add`, `mine` and `repair` say."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from twinhook.authoring.mined_fix import MinedFix, MineVerdict
from twinhook.authoring.proposal import Proposal, rooted
from twinhook.authoring.prove import Proof
from twinhook.authoring.repair import Repair
from twinhook.registry.model import Control
from twinhook.registry.yaml_style import YamlStyle
from twinhook.reports import terminal, text
from twinhook.reports.document import SCHEMA
from twinhook.reports.text import printable, styled
from twinhook.verdict.twin import MutationResult

_DIFF_LINES = 30
_VERDICTS: dict[MineVerdict, str] = {
    "caught": "caught",
    "survived": "survived",
    "unattributed": "unattributed",
    "inconclusive": "inconclusive",
    "not-applicable": "no longer applicable",
    "known": "already in the twin",
}


def proof(control: Control, proof: Proof) -> str:
    name = printable(f"{control.id}:{proof.result.id}")
    if objection := proof.objection:
        subject = f"{printable(control.id)} is" if proof.trouble else name
        return "\n".join(terminal.explained(f"{subject} {text.verdict(proof.verdict)}:", objection))[2:]
    if isinstance(proof.result, MutationResult):
        return f"{name} {text.verdict('caught')} by {printable(proof.result.by[0])}"
    return f"{name} leaves the control green"


def written(control: Control, proposal: Proposal) -> str:
    patch = f" and {rooted(control, proposal.entry['patch'])}" if proposal.patch else ""
    entry = YamlStyle().block_pair(proposal.id, proposal.entry, 2)
    return printable(f"Written to {control.position.file}{patch}:\n  {entry}")


def from_script(script: str, tried: int, new: int, written: int) -> str:
    known = f", {tried - new} already in the twin" if tried > new else ""
    tally = f"\n{script} tries {text.count(tried, 'defect')}: {written} written{known}"
    if written < new:
        return f"{tally}, {new - written} not. Keep the script until the twin has them all."
    return f"{tally}. `twinhook run` now does its work."


def mined_line(one: MinedFix) -> str:
    expect = f"  expect: {YamlStyle().flow(one.expect)}" if one.expect else ""
    reason = f"  ({one.reason})" if one.reason and one.verdict != "survived" else ""
    return f"{text.verdict(one.verdict, 12)}  {_commit(one)}{styled(printable(expect + reason), dim=True)}"


def mined(control: Control, results: Sequence[MinedFix], write: bool) -> str:
    if not results:
        return f"No commit claims a fix (`fixes.message`) and changes the code that {printable(control.id)} checks."
    gone = [one for one in results if one.verdict == "not-applicable"]
    lines = ["", "No longer applicable:"] if gone else []
    lines += [styled(f"  {_commit(one)}", dim=True) for one in gone[:10]]
    lines += [styled(f"  and {len(gone) - 10} more, which --json lists", dim=True)] if gone[10:] else []
    lines += _explained(results, ("unattributed", "inconclusive"), "No verdict, so not kept:")
    lines += _explained(results, ("survived",), styled("SURVIVED: these old bugs could come back unnoticed", "red"))
    counts = Counter(one.verdict for one in results)
    lines += [
        "",
        ", ".join(f"{counts[verdict]} {words}" for verdict, words in _VERDICTS.items() if counts[verdict]) + ".",
    ]
    if caught := counts["caught"]:
        mutations = text.count(caught, "mutation")
        wrote = f"Wrote {mutations} to {printable(control.position.file)}. Next:  twinhook run"
        lines += [wrote if write else f"Nothing was written. To keep {mutations}, add --write; no proof is run again."]
    if first := next((one for one in results if one.verdict == "survived"), None):
        command = text.command("add", control.id, first.id, "--from-commit", first.commit.id[:10])
        lines += [f"Once a test sees a survivor, keep it:  {printable(command)}"]
    return "\n".join(lines)


def mined_document(control: Control, results: Sequence[MinedFix]) -> dict[str, Any]:
    fixes = [
        asdict(one)
        | {"commit": one.commit.id, "date": one.commit.date, "subject": one.commit.subject}
        | {"advice": one.advice and str(one.advice)}
        for one in results
    ]
    totals = {verdict: sum(one.verdict == verdict for one in results) for verdict in _VERDICTS}
    return {"schema": SCHEMA, "control": control.id, "fixes": fixes, "totals": totals}


def _explained(results: Sequence[MinedFix], verdicts: tuple[str, ...], heading: str) -> list[str]:
    lines = []
    for one in results:
        if one.verdict in verdicts and one.advice:
            lines += [f"  {_commit(one)}", *(f"  {line}" for line in terminal.explained(f"{one.verdict}:", one.advice))]
    return ["", heading, *lines] if lines else []


def _commit(one: MinedFix) -> str:
    return printable(f"{one.commit.id[:7]} {one.commit.date} {one.commit.subject[:72]}")


def one_repair(one: Repair) -> str:
    lines = [printable(f"{one.control.id}:{one.mutation.id}") + f" {text.verdict('stale')}: {printable(one.cause)}"]
    if one.proposal is None:
        return f"{lines[0]}\n  No one clear place for it was found. Update the edit by hand, or remove it."
    shown = [line for line in one.diff.splitlines() if not line.startswith(("diff --git ", "--- a/"))]
    lines += [f"    {printable(line)}" for line in shown[:_DIFF_LINES]]
    lines += [f"    and {len(shown) - _DIFF_LINES} more lines"] if shown[_DIFF_LINES:] else []
    if one.proof:
        outcome = one.refusal or (f"Mended in {one.control.position.file}." if one.mended else "Left as it was.")
        lines += [f"  {proof(one.control, one.proof)}", f"  {printable(outcome)}"]
    return "\n".join(lines)


def repaired(repairs: Sequence[Repair], dry_run: bool) -> str:
    if not repairs:
        return "Every edit still applies."
    if dry_run:
        placed = sum(one.proposal is not None for one in repairs)
        return f"\n{len(repairs)} stale, {placed} with a new place. Leave out --dry-run to prove and write them."
    return f"\n{len(repairs)} stale, {sum(one.mended for one in repairs)} mended."


def repaired_document(repairs: Sequence[Repair]) -> dict[str, Any]:
    entries = [
        {
            "control": one.control.id,
            "id": one.mutation.id,
            "cause": one.cause,
            "edit": one.proposal and one.proposal.entry,
            "diff": one.diff or None,
            "verdict": one.proof and one.proof.verdict,
            "mended": one.mended,
        }
        for one in repairs
    ]
    return {"schema": SCHEMA, "repairs": entries}
