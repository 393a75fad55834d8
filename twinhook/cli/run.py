"""`twinhook run`"""

from dataclasses import replace
from pathlib import Path

import click

from twinhook import api
from twinhook.cli import options, reporting
from twinhook.cli.progress import Console
from twinhook.cli.recording import Recording
from twinhook.errors import Exit, UsageError
from twinhook.reports import planned, terminal, text
from twinhook.reports.document import document


@click.command("run")
@click.argument("names", nargs=-1, metavar="[CONTROL[:MUTATION]]...", shell_complete=options.complete_twin)
@click.option("--tag", "tags", multiple=True, help="Choose the twins with this tag.")
@click.option("--changed", is_flag=True, help="Reuse a verified record while nothing it rests on has changed.")
@click.option("--since", metavar="REV", help="Keep only the twins that the changes since REV affect.")
@options.shard
@click.option("--split", is_flag=True, help="With --shard: take a share of the mutations, to divide a large twin.")
@click.option("--dry-run", is_flag=True, help="Only see whether every edit still applies.")
@click.option("--learn", is_flag=True, help="Write the `expect` of unattributed mutations into the registry.")
@click.option("--isolate", is_flag=True, help="Use private copies even for controls that say `in-place`.")
@click.option("--in-place", is_flag=True, help="Put the mutations into your own tree, and not into a private copy.")
@options.jobs
@click.option("--no-shortcuts", is_flag=True, help="Run the whole control in every world.")
@reporting.of_runs
@options.sandbox
@options.as_json
@options.registry
def command(
    names: tuple[str, ...],
    tags: tuple[str, ...],
    changed: bool,
    since: str | None,
    shard: api.Shard | None,
    split: bool,
    dry_run: bool,
    learn: bool,
    isolate: bool,
    in_place: bool,
    jobs: int | None,
    no_shortcuts: bool,
    reports: reporting.Reports,
    sandbox: bool,
    as_json: bool,
    registry_path: Path | None,
) -> int:
    """Put each declared defect back, and require its control to fail.

    \b
    Example:
      twinhook run
      twinhook run stock:lock-removed
      twinhook run --jobs auto --changed
      twinhook run --since origin/main
    """
    if dry_run and (learn or reports != reporting.Reports()):
        raise UsageError("--dry-run runs nothing and writes nothing. Leave it out, or the option that writes.")
    if split and shard is None:
        raise UsageError("--split divides twins among shards. Add --shard I/N, as in --shard 1/4.")
    shard = shard and replace(shard, split=split)
    registry = api.load(registry_path)
    if dry_run:
        with Console(to_stderr=True) as console:
            plans = api.dry_run(registry, names, tags=tags, since=since, shard=shard, progress=console)
        options.print_json(planned.document(plans)) if as_json else click.echo(planned.terminal(plans))
        return Exit.DEAD_OR_STALE if any(plan.stale for plan in plans) else Exit.VERIFIED
    options.own_the_process()
    recording = Recording(reports, registry)
    how = api.Options(isolate, jobs, sandbox, changed, shortcuts=not no_shortcuts, in_place=in_place)
    with Console(to_stderr=as_json) as console:
        result = api.run(registry, names, tags=tags, since=since, shard=shard, options=how, progress=console)
        if learn:
            from twinhook.authoring import learn as learning

            result = learning.learn(registry, result, how, console)
            recording.judging(api.load(registry_path))
        console.say(terminal.summary(result))
        if log := next((seen.log for twin in result.twins if not twin.cached and (seen := twin.baseline)), None):
            console.say(text.styled(f"Logs: {text.path(str(Path(log).parents[1]))}", dim=True))
    if as_json:
        options.print_json(document(result))
    recording.write(result, names, tags, since, shard)
    return result.exit
