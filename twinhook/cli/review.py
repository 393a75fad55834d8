"""`twinhook review`"""

from pathlib import Path
from typing import Any

import click

from twinhook import api
from twinhook.change.result import ReviewResult
from twinhook.cli import options, reporting, workflow_commands
from twinhook.cli.progress import Console
from twinhook.reports import annotations
from twinhook.reports import review as wording


@click.command("review")
@click.argument("base", required=False)
@click.option("--title", metavar="TEXT", help="Judge the branch as one commit with this subject, as a squash makes it.")
@click.option("--no-waivers", is_flag=True, help="Exit 1 if the branch brings a new waiver.")
@reporting.of_reviews
@options.sandbox
@options.as_json
@options.registry
def command(
    reports: reporting.Reports, as_json: bool, no_waivers: bool, registry_path: Path | None, **asked: Any
) -> int:
    """Judge a branch: its fixes, its added tests, and the twins that it affects or weakens.

    It takes all work since the branch left BASE, committed or not. BASE is by default the target of the pull or merge
    request in CI, else the remote's default branch, else HEAD.

    \b
    Example:
      twinhook review
      twinhook review main --no-waivers
      twinhook review --title "Fix the bulk fee"
    """
    registry = api.load(registry_path) if registry_path else None
    result = judge_and_tell(as_json, registry=registry, allow_waivers=not no_waivers, **asked)
    reports.write_review(result, registry)
    return result.exit


def judge_and_tell(as_json: bool = False, **asked: Any) -> ReviewResult:
    """Review the current folder's branch. `asked` are arguments of `api.review_branch`."""
    options.own_the_process()
    with Console(to_stderr=as_json) as console:
        result = api.review_branch(progress=console, **asked)
        console.say(wording.for_terminal(result))
    workflow_commands.send(annotations.for_github(result), to_stderr=as_json)
    if as_json:
        options.print_json(wording.document(result))
    return result
