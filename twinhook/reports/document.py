"""The JSON that `run --json` prints. Keys may be added; none is ever removed."""

from dataclasses import asdict
from typing import Any

from twinhook.reports import advice
from twinhook.reports.cases import gaps, owner
from twinhook.verdict.facts import Observation
from twinhook.verdict.twin import MutationResult, NeutralResult, RunResult, TwinResult, first_red

SCHEMA = 1


def document(result: RunResult) -> dict[str, Any]:
    twins = [_twin(twin) for twin in result.twins]
    return {"schema": SCHEMA, "verdict": result.verdict, "twins": twins, "attention": list(result.attention)}


def _twin(twin: TwinResult) -> dict[str, Any]:
    return {
        "control": twin.control,
        "verdict": twin.verdict,
        "owner": twin.facts.owner,
        "accepted": gaps(twin),
        "cached": twin.cached,
        "partial": twin.facts.partial,
        "isolation": twin.facts.isolation,
        "fenced": twin.facts.fenced,
        "seconds": round(twin.facts.seconds, 3),
        "advice": _said(advice.for_twin(twin)),
        "baseline": _observation(twin.baseline),
        "mutations": [_mutation(twin, mutation) for mutation in twin.mutations],
        "neutral": [_neutral(twin, neutral) for neutral in twin.neutrals],
        "restored": _observation(first_red(twin.facts.restored)),
    }


def _mutation(twin: TwinResult, mutation: MutationResult) -> dict[str, Any]:
    return {
        "id": mutation.id,
        "verdict": mutation.verdict,
        "reason": mutation.reason,
        "by": list(mutation.by),
        **_observation(mutation.observation),
        "part": list(mutation.observation.selection) if mutation.observation else [],
        "why": mutation.facts.why,
        "accepted": asdict(mutation.facts.accepted) if mutation.facts.accepted else None,
        "owner": owner(twin, mutation.facts),
        "file": mutation.facts.file,
        "line": mutation.facts.line,
        "advice": _said(advice.for_mutation(twin, mutation)),
    }


def _neutral(twin: TwinResult, neutral: NeutralResult) -> dict[str, Any]:
    said = _said(advice.for_neutral(twin, neutral))
    return {"id": neutral.id, "verdict": neutral.verdict, **_observation(neutral.observation), "advice": said}


def _observation(seen: Observation | None) -> dict[str, Any]:
    entry = {key: seen and getattr(seen, key) for key in ("outcome", "exit", "runner", "executed", "log")}
    return entry | {"refused": asdict(seen.refused) if seen and seen.refused else None}


def _said(found: advice.Advice | None) -> str | None:
    return str(found) if found else None
