"""`twinhook audit`"""

from pathlib import Path

import click

from twinhook import api
from twinhook.audit.audit import registry_or_empty
from twinhook.cli import options, reporting
from twinhook.cli.progress import Console
from twinhook.errors import UsageError
from twinhook.evidence import manifest
from twinhook.evidence.format import Selection
from twinhook.reports import audit as wording
from twinhook.reports import text


@click.command("audit")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path))
@click.option(
    "--budget", type=float, metavar="SECONDS", help="Stop after this time. The next audit goes on from there."
)
@click.option("--write", is_flag=True, help="Keep the best caught defects as twins.")
@click.option("--no-shortcuts", is_flag=True, help="Reuse no verdict, and give each defect a cold run of its own.")
@options.jobs
@options.shard
@reporting.of_runs
@options.sandbox
@options.as_json
@options.registry
def command(
    paths: tuple[Path, ...],
    budget: float | None,
    write: bool,
    no_shortcuts: bool,
    jobs: int | None,
    shard: api.Shard | None,
    reports: reporting.Reports,
    sandbox: bool,
    as_json: bool,
    registry_path: Path | None,
) -> int:
    """Find the tests that cannot fail, and the functions that no test needs.

    It needs no registry and no history. A PATH keeps only the tests and the source under it.

    \b
    Example:
      twinhook audit --jobs auto
      twinhook audit shop tests/shop --html audit.html
      twinhook audit --budget 600
    """
    if write and shard:
        raise UsageError("--write changes the registry, which all shards have to share. Leave out --write or --shard.")
    registry = registry_or_empty(registry_path, Path.cwd())
    source = manifest.source(registry) if reports.out or reports.html else None
    how = api.Options(jobs=jobs, sandbox=sandbox, shortcuts=not no_shortcuts)
    options.own_the_process()
    with Console(to_stderr=as_json) as console:
        result = api.audit_project(paths, registry=registry, budget=budget, shard=shard, options=how, progress=console)
        console.say(wording.for_terminal(result))
        if write:
            _write_twins(result, registry, how, console)
    if as_json:
        options.print_json(wording.document(result))
    names = tuple(sorted(path.resolve().relative_to(registry.root).as_posix() for path in paths))
    selection = Selection(names, shard=shard.index, shards=shard.count) if shard else Selection(names)
    made = manifest.of_audit(result, registry.root, source, selection) if source and reports.out else None
    reports.write_audit(result, registry.root, made, source)
    return result.exit


def _write_twins(result: api.AuditResult, registry: api.Registry, how: api.Options, console: Console) -> None:
    from twinhook.audit.keeping import keep_twins

    written = {
        each.control: sum(one.written for one in each.suggestions)
        for each in keep_twins(result, registry, how, console)
    }
    for control, number in written.items():
        console.say(text.printable(f"Wrote {text.count(number, 'mutation')} to the twin of {control}."))
    console.say("Next:  twinhook run" if any(written.values()) else "No twin was written: no new defect was caught.")
