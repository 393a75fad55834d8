"""Answer one call of one MCP tool, through the Python API. This runs in the worker."""

from dataclasses import asdict
from typing import Any

from twinhook import api
from twinhook.authoring.add import tried
from twinhook.authoring.mine import default_control
from twinhook.authoring.proposal import Proposal
from twinhook.authoring.prove import open_prover
from twinhook.authoring.suggest import report as suggestions
from twinhook.authoring.target import registry_or_detected
from twinhook.engine.progress import Progress
from twinhook.engine.selection import control_named
from twinhook.errors import Exit
from twinhook.mcp.calls import ToolCall
from twinhook.reports import audit, coverage, fix, new_code, review, status
from twinhook.reports.document import SCHEMA
from twinhook.reports.document import document as run_document

Answer = tuple[dict[str, Any], int]
"""A JSON document, and the exit code that the same command would have."""


def answer(call: ToolCall, progress: Progress) -> Answer:
    tools = {
        "coverage": _coverage,
        "status": _status,
        "run": _run,
        "check": _check,
        "review": _review,
        "audit": _audit,
        "try_mutation": _try_mutation,
        "suggest": _suggest,
    }
    return tools[call.tool](call, progress)


def _coverage(call: ToolCall, progress: Progress) -> Answer:
    covered = api.coverage(api.load(call.registry), progress=progress)
    shortfalls = covered.shortfalls()
    return coverage.document(covered, shortfalls), Exit.REJECTED if shortfalls else Exit.VERIFIED


def _status(call: ToolCall, _progress: Progress) -> Answer:
    return status.document(api.status(api.load(call.registry))), Exit.VERIFIED


def _run(call: ToolCall, progress: Progress) -> Answer:
    options = api.Options(isolate=True, sandbox=call.sandbox, changed=call.arguments["changed"])
    result = api.run(api.load(call.registry), call.arguments["names"], options=options, progress=progress)
    return run_document(result), result.exit


def _check(call: ToolCall, progress: Progress) -> Answer:
    registry = api.load(call.registry) if call.registry else None
    result = api.check(registry=registry, sandbox=call.sandbox, progress=progress, **call.arguments)
    return fix.document(result), result.exit


def _review(call: ToolCall, progress: Progress) -> Answer:
    registry = api.load(call.registry) if call.registry else None
    result = api.review_branch(registry=registry, sandbox=call.sandbox, progress=progress, **call.arguments)
    return review.document(result), result.exit


def _audit(call: ToolCall, progress: Progress) -> Answer:
    """An agent has to read the whole answer, so that lists only what needs work."""
    registry, options = api.load(call.registry) if call.registry else None, api.Options(sandbox=call.sandbox)
    result = api.audit_project(registry=registry, options=options, progress=progress, **call.arguments)
    findings = {
        "figures": audit.figures(result),
        "tests": [new_code.entry(test) for test in (*result.red, *result.hollow)],
        "functions": list(map(asdict, result.undefended("survived"))),
    }
    return audit.document(result) | findings, result.exit


def _try_mutation(call: ToolCall, progress: Progress) -> Answer:
    """With no registry, the controls are those that `init` would find."""
    registry, name = registry_or_detected(call.registry), call.arguments["control"]
    control = default_control(registry) if name is None else control_named(registry, name)
    with open_prover(registry, api.Options(sandbox=call.sandbox), progress) as prover:
        proposal, proof = tried(prover, control, Proposal("proposed", call.arguments["mutation"]))
    result, objection = proof.twin.mutations[0], proof.objection
    document = {
        "schema": SCHEMA,
        "control": control.id,
        "verdict": proof.verdict,
        "reason": result.reason,
        "by": list(result.by) if proof.holds else [],
        "advice": objection and str(objection),
        "diff": result.facts.diff,
        "entry": proposal.entry,
    }
    return document, proof.exit


def _suggest(call: ToolCall, progress: Progress) -> Answer:
    """Unlike the command, it takes no path of a script: a client may start only what the project calls a control."""
    registry, arguments = registry_or_detected(call.registry), dict(call.arguments)
    name = arguments.pop("control")
    control = default_control(registry) if name is None else control_named(registry, name)
    result = api.suggest(
        registry, control.id, **arguments, options=api.Options(sandbox=call.sandbox), progress=progress
    )
    return suggestions.document(result), result.exit
