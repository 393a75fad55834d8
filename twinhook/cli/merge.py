"""`twinhook merge`"""

from dataclasses import replace
from pathlib import Path

import click

from twinhook import api
from twinhook.cli import options, reporting
from twinhook.cli.progress import Console
from twinhook.evidence import manifest, merge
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
    """Join the manifests of a run's shards, and record their verdicts.

    \b
    Example:
      twinhook run --shard 1/2 --out shards/1
      twinhook run --shard 2/2 --out shards/2
      twinhook merge shards/*/manifest.json --html twins.html
    """
    registry = api.load(registry_path)
    shards = merge.shards(files, registry)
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
