"""Audit the scripts and linters of a registry that have no twin, and give controls the twins that an audit can."""

from dataclasses import replace

from twinhook.audit.records import AuditRecords
from twinhook.authoring.past_fix import runs_tests
from twinhook.authoring.prove import Prover
from twinhook.authoring.suggest.result import SuggestResult
from twinhook.authoring.suggest.suggest import Suggest, SuggestOptions
from twinhook.authoring.target import Target
from twinhook.registry.model import Control, Registry
from twinhook.verdict.audit import AuditedControl

_SUGGESTIONS = 3
"""One catch settles a control. The others show what it lets through."""


def without_twin(registry: Registry) -> list[Control]:
    return [control for control in registry.controls if not control.mutations and not runs_tests(registry, control)]


def not_tried(control: Control, detail: str) -> AuditedControl:
    place = control.position
    return AuditedControl(control.id, "untried", detail, place.file, place.line, waiver=control.exempt)


def audit_control(prover: Prover, control: Control, records: AuditRecords) -> AuditedControl:
    if prover.options.is_in_place(control):
        return not_tried(control, "It runs in place, and defects that nobody has read go only into private copies.")
    if prover.options.shortcuts and (earlier := records.of_control(control.id)):
        return replace(earlier, cached=True)
    found = suggest(prover, control, SuggestOptions(limit=_SUGGESTIONS))
    result = replace(not_tried(control, ""), silent_rules=found.silent_rules)
    caught = [each for each in found.suggestions if each.verdict == "caught"]
    if found.dead:
        return replace(result, verdict="dead", detail=found.dead.cause)
    if caught:
        result = replace(result, verdict="caught", detail=f"It objects to this in {caught[0].file}: {caught[0].why}")
    else:
        detail = found.note or f"It objected to none of {len(found.suggestions)} edits."
        result = replace(result, verdict="survived", detail=detail)
    records.keep_control(result)
    return result


def suggest(prover: Prover, control: Control, options: SuggestOptions) -> SuggestResult:
    return Suggest(prover, Target(prover.registry, control), options, lambda _: None).run()
