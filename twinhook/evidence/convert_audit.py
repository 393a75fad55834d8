"""Lead from an audit's result to its stored form, and back. Each field is named, so a rename changes no file."""

from twinhook.evidence.stored import StoredAudit, StoredControl, StoredDefect, StoredFunction, StoredRefused, StoredTest
from twinhook.verdict.audit import AuditedControl, AuditedFunction, AuditResult
from twinhook.verdict.facts import Refused
from twinhook.verdict.new_code import FactsOfTest, TriedDefect


def store_audit(audit: AuditResult) -> StoredAudit:
    return StoredAudit(
        facts=tuple(map(_store_test, audit.facts)),
        functions=tuple(map(_store_function, audit.functions)),
        controls=tuple(map(_store_control, audit.controls)),
        is_cut_short=audit.is_cut_short,
        is_shard=audit.is_shard,
        refused=StoredRefused(audit.refused.writes, audit.refused.connections),
    )


def _store_test(test: FactsOfTest) -> StoredTest:
    return StoredTest(
        id=str(test.id),
        file=test.file,
        line=test.line,
        obstacle=test.obstacle,
        cause=test.cause,
        is_never_run=test.is_never_run,
        caught_by=_store_defect(test.caught_by) if test.caught_by else None,
        missed=tuple(map(_store_defect, test.missed)),
        missed_its_result=test.missed_its_result,
        pins_a_value=test.pins_a_value,
        only_must_not_raise=test.only_must_not_raise,
        is_self_contained=test.is_self_contained,
        is_benchmark=test.is_benchmark,
        is_about_types=test.is_about_types,
        waiver=test.waiver,
        cached=test.cached,
    )


def _store_defect(defect: TriedDefect) -> StoredDefect:
    return StoredDefect(file=defect.file, line=defect.line, diff=defect.diff)


def _store_function(function: AuditedFunction) -> StoredFunction:
    return StoredFunction(
        file=function.file,
        name=function.name,
        full_name=function.full_name,
        line=function.line,
        last_line=function.last_line,
        verdict=function.verdict,
        test=function.test,
        waiver=function.waiver,
        cached=function.cached,
    )


def _store_control(control: AuditedControl) -> StoredControl:
    return StoredControl(
        id=control.id,
        verdict=control.verdict,
        detail=control.detail,
        file=control.file,
        line=control.line,
        silent_rules=control.silent_rules,
        waiver=control.waiver,
        cached=control.cached,
    )


def load_audit(audit: StoredAudit) -> AuditResult:
    return AuditResult(
        facts=tuple(map(_load_test, audit.facts)),
        functions=tuple(map(_load_function, audit.functions)),
        controls=tuple(map(_load_control, audit.controls)),
        is_cut_short=audit.is_cut_short,
        is_shard=audit.is_shard,
        refused=Refused(audit.refused.writes, audit.refused.connections),
    )


def _load_test(test: StoredTest) -> FactsOfTest:
    return FactsOfTest(
        id=test.id,
        file=test.file,
        line=test.line,
        obstacle=test.obstacle,
        cause=test.cause,
        is_never_run=test.is_never_run,
        caught_by=_load_defect(test.caught_by) if test.caught_by else None,
        missed=tuple(map(_load_defect, test.missed)),
        missed_its_result=test.missed_its_result,
        pins_a_value=test.pins_a_value,
        only_must_not_raise=test.only_must_not_raise,
        is_self_contained=test.is_self_contained,
        is_benchmark=test.is_benchmark,
        is_about_types=test.is_about_types,
        waiver=test.waiver,
        cached=test.cached,
    )


def _load_defect(defect: StoredDefect) -> TriedDefect:
    return TriedDefect(file=defect.file, line=defect.line, diff=defect.diff)


def _load_function(function: StoredFunction) -> AuditedFunction:
    return AuditedFunction(
        file=function.file,
        name=function.name,
        full_name=function.full_name,
        line=function.line,
        last_line=function.last_line,
        verdict=function.verdict,
        test=function.test,
        waiver=function.waiver,
        cached=function.cached,
    )


def _load_control(control: StoredControl) -> AuditedControl:
    return AuditedControl(
        id=control.id,
        verdict=control.verdict,
        detail=control.detail,
        file=control.file,
        line=control.line,
        silent_rules=control.silent_rules,
        waiver=control.waiver,
        cached=control.cached,
    )
