"""`twinhook review`"""

from pathlib import Path
from typing import Any

import click

from twinhook.cli import options, reporting, workflow_commands
from twinhook.cli.progress import Console
from twinhook.reports import annotations
from twinhook.reports import review as wording
from twinhook.review.branch import ReviewRequest, review
from twinhook.verdict.review import ReviewResult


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
    request = ReviewRequest(Path.cwd(), allow_waivers=not no_waivers, registry=registry_path, **asked)
    result = judge_and_tell(request, as_json)
    reports.write_review(result, request)
    return result.exit


def judge_and_tell(request: ReviewRequest, as_json: bool = False) -> ReviewResult:
    options.own_the_process()
    with Console(to_stderr=as_json) as console:
        result = review(request, console)
        console.say(wording.for_terminal(result))
    workflow_commands.send(annotations.for_github(result), to_stderr=as_json)
    if as_json:
        options.print_json(wording.document(result))
    return result
