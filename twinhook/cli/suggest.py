"""`twinhook suggest`"""

from pathlib import Path

import click

from twinhook import api
from twinhook.authoring.suggest import report
from twinhook.authoring.target import registry_or_detected
from twinhook.cli import options
from twinhook.cli.progress import Console


@click.command("suggest")
@click.argument("name", metavar="CONTROL")
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path))
@click.option("--since", metavar="REV", help="Only in the files changed since this revision, new lines first.")
@click.option("--limit", type=int, default=10, metavar="N", help="Give N suggestions. Default 10.")
@click.option("--write", is_flag=True, help="Add each caught defect to the control's twin.")
@click.option("--jobs", "-j", type=click.IntRange(1, 999), metavar="N", help="Prove in N private copies at once.")
@options.sandbox
@options.as_json
@options.registry
def command(
    name: str,
    paths: tuple[Path, ...],
    since: str | None,
    limit: int,
    write: bool,
    jobs: int | None,
    sandbox: bool,
    as_json: bool,
    registry_path: Path | None,
) -> int:
    """Derive small defects for a control, and see which it catches.

    CONTROL is any name that `twinhook coverage` shows, or the path of a script.

    \b
    Example:
      twinhook suggest tests shop/stock.py
      twinhook suggest scripts/check-links.sh --write
    """
    registry = registry_or_detected(registry_path)
    options.own_the_process()
    with Console(to_stderr=as_json) as console:
        result = api.suggest(
            registry,
            name,
            paths,
            since=since,
            limit=limit,
            write=write,
            options=api.Options(jobs=jobs, sandbox=sandbox),
            progress=console,
            on_result=lambda one: console.say(report.line(one)),
        )
        files = (control.position.file for control in registry.controls if control.id == result.control)
        console.say(report.summary(result, name, next(files, registry.files[0])))
    if as_json:
        options.print_json(report.document(result))
    return result.exit
