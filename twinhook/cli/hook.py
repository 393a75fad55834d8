"""`twinhook hook`"""

from collections.abc import Callable, Iterator
from pathlib import Path

import click

from twinhook.cli import options
from twinhook.cli.progress import Console
from twinhook.engine.engine import Engine
from twinhook.errors import Exit
from twinhook.git.staged import work_tree
from twinhook.hooks import idle, stages
from twinhook.verdict.review import Finding, exit_of


@click.group("hook")
def command() -> None:
    """Judge the commit that is being made. git or pre-commit calls this.

    \b
    Example:
      twinhook hook pre-commit
      twinhook hook commit-msg .git/COMMIT_EDITMSG
    """


@command.command("pre-commit")
def pre_commit() -> int:
    """Run the affected twins, and try new tests without the staged change.

    \b
    Example:
      twinhook hook pre-commit
    """
    if (span := idle.named_range("pre-commit")) and not idle.is_off("pre-commit"):
        from twinhook.cli.review import judge_and_tell
        from twinhook.review.branch import ReviewRequest

        return judge_and_tell(ReviewRequest(Path.cwd(), *span)).exit
    return _judge("pre-commit", stages.pre_commit)


@command.command("commit-msg")
@click.argument("file")
def commit_msg(file: str) -> int:
    """If the message in FILE claims a fix, check the staged change.

    \b
    Example:
      twinhook hook commit-msg .git/COMMIT_EDITMSG
    """
    return _judge("commit-msg", lambda engine: stages.commit_msg(engine, file))


def _judge(stage: str, rules: Callable[[Engine], Iterator[Finding]]) -> int:
    if idle.is_off(stage):
        return Exit.VERIFIED
    options.own_the_process()
    findings = []
    with Console(to_stderr=True) as console, Engine(work_tree(Path.cwd()), console) as engine:
        for finding in rules(engine):
            findings.append(finding)
            console.say(finding.whole_text)
        findings += [Finding("tree", text, Exit.ATTENTION) for text in engine.attention]
        for text in engine.attention:
            console.notice(text)
        if exit := exit_of(findings):
            console.say(
                f"\ntwinhook blocks this commit. To commit all the same:  SKIP={idle.IDS[stage]} git commit ..."
            )
    return exit
