"""`twinhook repair`"""

from pathlib import Path

import click

from twinhook.authoring import repair, report
from twinhook.authoring.prove import open_prover
from twinhook.cli import options
from twinhook.cli.progress import Console
from twinhook.engine.run import Options
from twinhook.engine.selection import choose
from twinhook.errors import Exit
from twinhook.registry.load import load


@click.command("repair")
@click.argument("names", nargs=-1, metavar="[CONTROL[:MUTATION]]...", shell_complete=options.complete_twin)
@click.option("--dry-run", is_flag=True, help="Only show the new places. Run nothing and write nothing.")
@options.sandbox
@options.as_json
@options.registry
def command(names: tuple[str, ...], dry_run: bool, sandbox: bool, as_json: bool, registry_path: Path | None) -> int:
    """Move each stale edit to where its code has gone, if the control catches it there.

    \b
    Example:
      twinhook repair --dry-run
      twinhook repair stock:lock-removed
    """
    registry = load(registry_path)
    chosen = choose(registry, names)
    repairs: list[repair.Repair] = []
    with Console(to_stderr=as_json) as console:

        def done(one: repair.Repair) -> None:
            repairs.append(one)
            console.say(report.one_repair(one))

        if dry_run:
            for one in repair.proposed(registry, chosen):
                done(one)
        else:
            options.own_the_process()
            with open_prover(registry, Options(sandbox=sandbox), console) as prover:
                with prover.engine.whole_tree("copying"):
                    proposed = repair.proposed(registry, chosen)
                repair.mend(prover, proposed, done)
        console.say(report.repaired(repairs, dry_run))
    if as_json:
        options.print_json(report.repaired_document(repairs))
    return Exit.VERIFIED if all(one.mended for one in repairs) else Exit.DEAD_OR_STALE
