"""The report of `run --dry-run`. An edit that applies has proved nothing yet, so it is `not-run`."""

from typing import Any

from twinhook.reports import text
from twinhook.reports.document import SCHEMA
from twinhook.verdict.facts import MutationFacts, Planned


def document(plans: list[Planned]) -> dict[str, Any]:
    twins = [
        {
            "control": plan.control,
            "verdict": _verdict(plan.stale),
            "cached": False,
            "baseline": {"outcome": None},
            "mutations": [_entry(mutant) for mutant in plan.mutations],
            "neutral": [_entry(mutant) for mutant in plan.neutrals],
        }
        for plan in plans
    ]
    return {"schema": SCHEMA, "dry_run": True, "verdict": _verdict(any(plan.stale for plan in plans)), "twins": twins}


def terminal(plans: list[Planned]) -> str:
    mutants = [(plan.control, mutant) for plan in plans for mutant in (*plan.mutations, *plan.neutrals)]
    stale = [
        f"{text.printable(f'{control}:{mutant.id}')} {text.verdict('stale')}: {text.printable(mutant.stale.message)}"
        for control, mutant in mutants
        if mutant.stale
    ]
    advice = " Update the others, or try `twinhook repair`." if stale else ""
    applies = f"{len(mutants) - len(stale)} of {text.count(len(mutants), 'edit')} can be applied."
    return "\n".join([*stale, f"{applies}{advice} No control was run."])


def _verdict(stale: bool) -> str:
    return "stale" if stale else "not-run"


def _entry(mutant: MutationFacts) -> dict[str, Any]:
    reason, advice = (mutant.stale.reason, mutant.stale.message) if mutant.stale else (None, None)
    return {
        "id": mutant.id,
        "verdict": _verdict(bool(reason)),
        "outcome": None,
        "reason": reason,
        "by": [],
        "advice": advice,
    }
