"""Check a manifest against itself. This vouches for the file, not for the facts, and runs nothing."""

from dataclasses import dataclass, replace
from pathlib import Path

from twinhook.evidence import manifest as manifests
from twinhook.evidence import reading, signature
from twinhook.evidence.decision import Result, decision_digest
from twinhook.evidence.format import AuditManifest, FixManifest, Manifest, RunManifest
from twinhook.verdict.fix import FixResult
from twinhook.verdict.twin import RunResult


@dataclass(frozen=True)
class Replay:
    """Which checks a manifest has passed, and what is wrong with it."""

    problems: tuple[str, ...]
    manifest: Manifest | None = None
    result: Result | None = None
    """As derived from the manifest's facts."""
    decision_digest_valid: bool = False
    artifact_digest_valid: bool = False
    decision_consistent: bool = False
    signature_valid: bool | None = None
    """None if no signature was asked for."""
    signer: str | None = None

    @property
    def valid(self) -> bool:
        return not self.problems


def replay(path: Path, allowed_signers: Path | None = None, identity: str | None = None) -> Replay:
    try:
        manifest, digest = reading.read(path)
    except reading.Malformed as error:
        return Replay((str(error),), signature_valid=False if allowed_signers else None)
    result = manifests.derive(manifest)
    checks = {
        "Its decision digest does not match its facts.": manifest.decision_digest == decision_digest(result),
        "Its artifact digest does not match: it was changed after it was written.": manifest.artifact_digest == digest,
        "Its verdicts do not follow from its facts.": _consistent(manifest, result),
    }
    problems = tuple(problem for problem, holds in checks.items() if not holds)
    decision, artifact, consistent = checks.values()
    found = Replay(problems, manifest, result, decision, artifact, consistent)
    if allowed_signers is None:
        return found
    try:
        signer = signature.signer(digest, signature.beside(path), allowed_signers, identity)
    except signature.BadSignature as error:
        return replace(found, problems=(*found.problems, str(error)), signature_valid=False)
    return replace(found, signature_valid=True, signer=signer)


def _consistent(manifest: Manifest, result: Result) -> bool:
    if isinstance(manifest, FixManifest) and isinstance(result, FixResult):
        return (manifest.verdict, manifest.tests) == (result.verdict, manifests.judged_tests(result))
    if isinstance(manifest, AuditManifest):
        return manifest.verdict == result.verdict
    assert isinstance(manifest, RunManifest) and isinstance(result, RunResult)
    stated = [(twin.verdict, twin.mutations, twin.neutrals) for twin in manifest.twins]
    derived = [(twin.verdict, *manifests.judged_worlds(twin)) for twin in result.twins]
    return (manifest.verdict, stated) == (result.verdict, derived)
