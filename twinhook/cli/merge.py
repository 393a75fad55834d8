"""`twinhook merge`"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from twinhook import api
from twinhook.cli import options, reporting
from twinhook.cli.progress import Console
from twinhook.evidence import manifest, merge
from twinhook.evidence.convert_audit import load_audit
from twinhook.evidence.format import AuditManifest, Manifest, RunManifest
from twinhook.evidence.ledger import Ledger, LedgerError
from twinhook.reports.cases import counted
from twinhook.reports.document import document
from twinhook.reports.text import count
from twinhook.workspace.state import State


@click.command("merge")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))
@reporting.of_runs
@options.as_json
@options.registry
def command(files: tuple[Path, ...], reports: reporting.Reports, as_json: bool, registry_path: Path | None) -> int:
    """Join the manifests of the shards of a run or an audit, and record the verdicts of twins.

    \b
    Example:
      twinhook run --shard 1/2 --out shards/1
      twinhook run --shard 2/2 --out shards/2
      twinhook merge shards/*/manifest.json --html twins.html
    """
    found = merge.read(files)
    if isinstance(found[0][1], AuditManifest):
        return _merge_audits(found, reports, as_json, registry_path)
    registry = api.load(registry_path)
    shards = merge.shards(found, registry, RunManifest)
    joined = merge.joined(shards, registry)
    result, state = manifest.derive_run(joined), State.of(registry.root)
    with Console(to_stderr=as_json) as console:
        state.create()
        try:
            with Ledger(state.ledger, write=True) as ledger:
                merge.record(shards, registry, ledger)
        except LedgerError as error:
            console.notice(f"This merge is not recorded. {error}")
        since = {(id, last.verdict): last.since for id, past in reporting.history(registry, 1).items() for last in past}
        console.planned([twin.control for twin in result.twins])
        for twin in result.twins:
            console.twin(replace(twin, since=since.get((twin.control, twin.verdict))))
        for text in result.attention:
            console.notice(text)
        console.say(f"\n{counted(result)}. {count(len(shards), 'shard')} merged.")
    if as_json:
        options.print_json(document(result))
    reports.write_run(result, registry, joined, joined.source)
    return result.exit


def _merge_audits(
    found: Sequence[tuple[Path, Manifest]], reports: reporting.Reports, as_json: bool, registry_path: Path | None
) -> int:
    from twinhook.audit.audit import registry_or_empty
    from twinhook.reports import audit as wording

    registry = registry_or_empty(registry_path, Path.cwd())
    joined = merge.joined_audit(merge.shards(found, registry, AuditManifest), registry.root)
    result = load_audit(joined.audit)
    click.echo(wording.for_terminal(result), err=as_json)
    if as_json:
        options.print_json(wording.document(result))
    reports.write_audit(result, registry.root, joined, joined.source)
    return result.exit
