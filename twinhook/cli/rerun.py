"""`twinhook replay --rerun`. The file says which worlds; the project alone says what is run in them."""

from pathlib import Path

from twinhook import api
from twinhook.cli import options
from twinhook.cli.progress import Console
from twinhook.engine import run as running
from twinhook.engine.selection import Chosen, Shard
from twinhook.errors import TreeError, UsageError
from twinhook.evidence import decision
from twinhook.evidence import manifest as manifests
from twinhook.evidence.convert import load_fix, load_twin
from twinhook.evidence.format import AuditManifest, FixManifest, Manifest, RunManifest
from twinhook.registry.load import load
from twinhook.registry.model import Control
from twinhook.verdict.facts import TwinFacts
from twinhook.verdict.twin import RunResult


def disagreements(manifest: Manifest, registry: Path | None, run: str | None, sandbox: bool, quiet: bool) -> list[str]:
    """With `quiet`, progress goes to standard error."""
    options.own_the_process()
    with Console(to_stderr=quiet) as console:
        if isinstance(manifest, FixManifest):
            again: Manifest = _fix(manifest, registry, run, sandbox, console)
        elif run is not None:
            raise UsageError("--run is for the manifest of a fix. Twins run the commands of the registry.")
        elif isinstance(manifest, AuditManifest):
            again = _audit(manifest, registry, sandbox, console)
        else:
            again = _twins(manifest, registry, sandbox, console)
    return decision.disagreements(manifests.derive(manifest), manifests.derive(again))


def _fix(manifest: FixManifest, registry: Path | None, run: str | None, sandbox: bool, console: Console) -> FixManifest:
    from twinhook.change.check import rerun
    from twinhook.git.staged import work_tree

    facts = load_fix(manifest.facts)
    for test in (*facts.policy.tests, *facts.policy.base_tests):  # These become a runner's arguments.
        if test.startswith(("-", "@", "/")) or ".." in test.partition("::")[0].split("/"):
            raise UsageError(f"The manifest names {test!r} as a test of this project. It is none, so nothing was run.")
    folder = Path.cwd() if registry is None else registry if registry.is_dir() else registry.parent
    result = rerun(facts, folder, run, console, sandbox or facts.isolation == "sandbox")
    return manifests.of_fix(result, work_tree(folder))


def _audit(manifest: AuditManifest, path: Path | None, sandbox: bool, console: Console) -> AuditManifest:
    from twinhook.audit.audit import registry_or_empty

    registry, selection = registry_or_empty(path, Path.cwd()), manifest.selection
    paths, shard = [registry.root / name for name in selection.names], Shard(selection.shard, selection.shards)
    how = running.Options(sandbox=sandbox, shortcuts=False)
    result = api.audit_project(paths, registry=registry, shard=shard, options=how, progress=console)
    return manifests.of_audit(result, registry.root, manifests.source(registry), selection)


def _twins(manifest: RunManifest, path: Path | None, sandbox: bool, console: Console) -> RunManifest:
    registry = load(path)
    source, recorded = manifests.source(registry), [load_twin(twin.facts) for twin in manifest.twins]
    if source.commit != manifest.source.commit:
        console.notice(f"The manifest is of commit {manifest.source.commit}. This runs the work tree as it is now.")
    controls = {control.id: control for control in registry.twinned}
    chosen = [_chosen(controls[facts.control], facts) for facts in recorded if facts.control in controls]
    # Only the registry may ask for the user's own tree. A file from elsewhere must not.
    how = running.Options(sandbox=sandbox or any(facts.isolation == "sandbox" for facts in recorded), record=False)
    result = running.run(registry, chosen, how, console) if chosen else RunResult(())
    if result.attention:
        raise TreeError("\n".join(result.attention))
    return manifests.of_run(result, registry, source, manifest.selection, {})


def _chosen(control: Control, facts: TwinFacts) -> Chosen:
    if not facts.partial:
        return Chosen.whole(control)
    ids = {mutant.id for mutant in (*facts.mutations, *facts.neutrals)}
    mutations, neutrals = (tuple(m for m in kind if m.id in ids) for kind in (control.mutations, control.neutrals))
    return Chosen(control, mutations, neutrals, is_share=True)
