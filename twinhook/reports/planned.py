"""The report of `run --dry-run`. An edit that applies has proved nothing yet, so it is `not-run`."""

from typing import Any

from twinhook.reports import text
from twinhook.reports.document import SCHEMA
from twinhook.verdict.facts import Planned, Trial


def document(plans: list[Planned]) -> dict[str, Any]:
    twins = [
        {
            "control": plan.control,
            "verdict": _verdict(plan.stale),
            "cached": False,
            "baseline": {"outcome": None},
            "mutations": [_trial(trial) for trial in plan.mutations],
            "neutral": [_trial(trial) for trial in plan.neutrals],
        }
        for plan in plans
    ]
    return {"schema": SCHEMA, "dry_run": True, "verdict": _verdict(any(plan.stale for plan in plans)), "twins": twins}


def terminal(plans: list[Planned]) -> str:
    trials = [(plan.control, trial) for plan in plans for trial in (*plan.mutations, *plan.neutrals)]
    stale = [
        f"{text.printable(f'{control}:{trial.id}')} {text.verdict('stale')}: {text.printable(trial.stale.message)}"
        for control, trial in trials
        if trial.stale
    ]
    advice = " Update the others, or try `twinhook repair`." if stale else ""
    applies = f"{len(trials) - len(stale)} of {text.count(len(trials), 'edit')} can be applied."
    return "\n".join([*stale, f"{applies}{advice} No control was run."])


def _verdict(stale: bool) -> str:
    return "stale" if stale else "not-run"


def _trial(trial: Trial) -> dict[str, Any]:
    reason, advice = (trial.stale.reason, trial.stale.message) if trial.stale else (None, None)
    return {
        "id": trial.id,
        "verdict": _verdict(bool(reason)),
        "outcome": None,
        "reason": reason,
        "by": [],
        "advice": advice,
    }
