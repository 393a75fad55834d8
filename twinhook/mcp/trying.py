"""Try one proposed mutation."""

from pathlib import Path
from typing import Any

from twinhook.authoring.add import control_named, tried
from twinhook.authoring.init import detected
from twinhook.authoring.mine import default_control
from twinhook.authoring.proposal import Proposal
from twinhook.authoring.prove import Prover
from twinhook.engine.progress import Progress
from twinhook.engine.run import Options
from twinhook.errors import Exit
from twinhook.mcp.calls import ToolCall
from twinhook.registry import locate
from twinhook.registry.load import load
from twinhook.reports.document import SCHEMA


def try_mutation(request: ToolCall, progress: Progress) -> tuple[dict[str, Any], Exit]:
    """With no registry, the controls are those that `init` would find."""
    path = Path(request.registry) if request.registry else locate.find(Path.cwd())
    registry = load(path) if path else detected(Path.cwd())
    control = default_control(registry) if request.control is None else control_named(registry, request.control)
    with Prover(registry, Options(sandbox=request.sandbox), progress) as prover:
        proposal, proof = tried(prover, control, Proposal("proposed", request.mutation or {}))
    result, objection = proof.twin.mutations[0], proof.objection
    document = {
        "schema": SCHEMA,
        "control": control.id,
        "verdict": proof.verdict,
        "reason": result.reason,
        "by": list(result.by) if proof.holds else [],
        "advice": objection and str(objection),
        "diff": result.trial.diff,
        "entry": proposal.entry,
    }
    return document, proof.exit
