"""`twinhook check`"""

from pathlib import Path
from typing import Any

import click

from twinhook import api
from twinhook.change.check import MOST_ATTEMPTS
from twinhook.cli import options, reporting
from twinhook.cli.progress import Console
from twinhook.errors import UsageError
from twinhook.git.staged import work_tree
from twinhook.reports import fix


@click.command("check")
@click.argument("revision", required=False, metavar="[REV | A..B]")
@click.option("--staged", is_flag=True, help="Check the staged change. This is the default.")
@click.option("--worktree", is_flag=True, help="Check all uncommitted work, staged or not.")
@click.option("--before", metavar="REV", help="The revision with the bug.")
@click.option("--after", metavar="REV", help="The revision with the fix.")
@click.option("--neutral", metavar="REV", help="A harmless change of the fix, on which the tests must pass.")
@click.option("--neutral-reason", metavar="TEXT", help="Why it is harmless.")
@click.option("--test", "tests", multiple=True, metavar="FILE|ID", help="Judge this, in place of the candidates found.")
@click.option("--base-test", "base_tests", multiple=True, metavar="FILE|ID", help="It must be green in every world.")
@click.option("--raises", multiple=True, metavar="TYPE", help="Accept this exception; `source` is any from your code.")
@click.option("--run", metavar="COMMAND", help="The test command. By default the registry's, else detected.")
@click.option("--expect", metavar="TEXT", help="The command is a script, and must print this on the old code alone.")
@click.option("--attempts", type=click.IntRange(1, MOST_ATTEMPTS), default=2, help="Runs of each world. Default 2.")
@click.option("--timeout", type=float, metavar="SECONDS", help="For each run. By default ten green runs plus 30 s.")
@reporting.of_fixes
@options.sandbox
@options.as_json
@options.registry
def command(staged: bool, reports: reporting.Reports, as_json: bool, registry_path: Path | None, **asked: Any) -> int:
    """Require a fix's test to fail, by an assertion, on the old code.

    \b
    Example:
      twinhook check                  the staged change
      twinhook check HEAD             one commit
      twinhook check main..HEAD       a branch, as one change
      twinhook check --raises source  also accept an exception from your code
    """
    if staged and (asked["revision"] or asked["before"] or asked["after"] or asked["worktree"]):
        raise UsageError("--staged checks what is staged. Leave it out to check a revision or the work tree.")
    registry = api.load(registry_path) if registry_path else None
    options.own_the_process()
    with Console(to_stderr=as_json) as console:
        result = api.check(registry=registry, progress=console, **asked)
        console.say(fix.terminal(result))
    reports.write_fix(result, work_tree(Path.cwd()))
    if as_json:
        options.print_json(fix.document(result))
    return result.exit
