"""Make the manifest of a run or of a fix."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from twinhook import __version__
from twinhook.commands.resolve import command_of
from twinhook.evidence import canonical, format_1, limits
from twinhook.evidence.convert import load_fix, load_twin, store_fix, store_twin
from twinhook.evidence.convert_audit import load_audit, store_audit
from twinhook.evidence.decision import Result, decision_digest, findings
from twinhook.evidence.declaration import declared
from twinhook.evidence.format import (
    NAME,
    VERSION,
    AuditManifest,
    ControlPolicy,
    FixManifest,
    Judged,
    Manifest,
    RunManifest,
    Selection,
    Source,
    Twin,
)
from twinhook.evidence.portable import Portable
from twinhook.git.revision import revision
from twinhook.registry.model import Control, Registry
from twinhook.verdict.audit import AuditResult
from twinhook.verdict.fix import FixResult, judge_fix
from twinhook.verdict.twin import RunResult, TwinResult, judge
from twinhook.workspace.files import reader

Facts = TypeVar("Facts")
Sealed = TypeVar("Sealed", RunManifest, FixManifest, AuditManifest)


def source(registry: Registry) -> Source:
    found = revision(registry.root)
    return Source(registry_digest(registry), found.commit if found else None, bool(found and found.modified))


def registry_digest(registry: Registry, version: int = VERSION) -> str:
    """Digest what the twins declare, patches included, as a format does. Comments and layout take no part."""
    twins = {}
    for control in registry.twinned:
        declaration = format_1.spelled(declared(control)) if version == 1 else declared(control)
        twins[control.id] = [declaration, list(_patches(control, registry.root))]
    return canonical.digest(twins)


def of_run(
    result: RunResult, registry: Registry, origin: Source, selection: Selection, times: Mapping[str, str]
) -> RunManifest:
    """`times` says when the ledger recorded each twin, if it did."""
    portable, controls = Portable(registry.root), {control.id: control for control in registry.controls}
    twins = []
    for twin in result.twins:
        stored = _published(store_twin(twin.facts), portable, lambda facts: RunResult((judge(load_twin(facts)),)))
        kept = judge(load_twin(stored))
        at = datetime.fromisoformat(times[twin.control]) if twin.control in times else _now()
        policy = portable.facts(_policy(controls[twin.control]))
        twins.append(Twin(kept.verdict, at, twin.cached, policy, *judged_worlds(kept), stored))
    return of_twins(twins, origin, selection, [portable.text(text) for text in result.attention])


def of_twins(twins: Sequence[Twin], origin: Source, selection: Selection, attention: Sequence[str]) -> RunManifest:
    result = _run_result(twins, attention)
    head = _head(result, limits.of_run(result, origin, selection))
    return _sealed(
        RunManifest(**head, source=origin, selection=selection, attention=result.attention, twins=tuple(twins))
    )


def of_fix(result: FixResult, root: Path | None = None) -> FixManifest:
    """`root` is the project's folder, whose paths become relative."""
    stored = _published(store_fix(result.facts), Portable(root or Path.cwd()), lambda facts: judge_fix(load_fix(facts)))
    kept = judge_fix(load_fix(stored))
    return _sealed(FixManifest(**_head(kept, limits.of_fix(kept)), tests=judged_tests(kept), facts=stored))


def of_audit(result: AuditResult, root: Path, origin: Source, selection: Selection) -> AuditManifest:
    stored = Portable(root).facts(store_audit(result))
    head = _head(load_audit(stored), limits.of_audit(result, origin))
    return _sealed(AuditManifest(**head, source=origin, selection=selection, audit=stored))


def derive(manifest: Manifest) -> Result:
    """Judge a manifest from its facts alone, whatever verdicts it states."""
    if isinstance(manifest, AuditManifest):
        return load_audit(manifest.audit)
    return judge_fix(load_fix(manifest.facts)) if isinstance(manifest, FixManifest) else derive_run(manifest)


def derive_run(manifest: RunManifest) -> RunResult:
    return _run_result(manifest.twins, manifest.attention)


def judged_worlds(twin: TwinResult) -> tuple[tuple[Judged, ...], tuple[Judged, ...]]:
    mutations = tuple(Judged(m.id, m.verdict, m.reason, tuple(map(str, m.by))) for m in twin.mutations)
    return mutations, tuple(Judged(neutral.id, neutral.verdict) for neutral in twin.neutrals)


def judged_tests(result: FixResult) -> tuple[Judged, ...]:
    return tuple(Judged(str(test.id), test.verdict, test.reason) for test in result.tests)


def text(manifest: Manifest) -> str:
    """Write it as ASCII, so that no change of encoding can harm it."""
    return json.dumps(msgspec.to_builtins(manifest), indent=1) + "\n"


def _run_result(twins: Sequence[Twin], attention: Sequence[str]) -> RunResult:
    return RunResult(
        tuple(replace(judge(load_twin(twin.facts)), cached=twin.cached) for twin in twins), tuple(attention)
    )


def _published(facts: Facts, portable: Portable, decide: Callable[[Facts], Result]) -> Facts:
    """Take the machine out of facts. A path stays in the id of a test only where a verdict rests on it."""
    kept = portable.facts(facts)
    same = [*findings(decide(kept)).values()] == [*findings(decide(facts)).values()]
    return kept if same else portable.facts(facts, names=False)


def _head(result: Result, unproved: Sequence[str]) -> dict[str, Any]:
    return {
        "format": NAME,
        "schema": VERSION,
        "twinhook": __version__,
        "created": _now(),
        "verdict": result.verdict,
        "limits": tuple(unproved),
        "decision_digest": decision_digest(result),
        "artifact_digest": "",
    }


def _sealed(manifest: Sealed) -> Sealed:
    return msgspec.structs.replace(manifest, artifact_digest=canonical.artifact_digest(msgspec.to_builtins(manifest)))


def _policy(control: Control) -> ControlPolicy:
    """Say how a control is run, without its `env`, which may hold secrets."""
    return ControlPolicy(command_of(control), control.attempts, control.timeout, control.green_when)


def _patches(control: Control, root: Path) -> Iterator[str | None]:
    for blob in map(reader(root), control.patches):
        yield blob.data.replace(b"\r\n", b"\n").hex() if blob else None


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
