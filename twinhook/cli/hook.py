"""`twinhook hook`"""

from collections.abc import Callable, Iterator
from pathlib import Path

import click

from twinhook.cli import options
from twinhook.cli.progress import Console
from twinhook.engine.session import Session
from twinhook.errors import Exit
from twinhook.git.staged import work_tree
from twinhook.hooks import idle, stages
from twinhook.hooks.commit import Finding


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
    return _judge("pre-commit", stages.pre_commit)


@command.command("commit-msg")
@click.argument("file")
def commit_msg(file: str) -> int:
    """If the message in FILE claims a fix, check the staged change.

    \b
    Example:
      twinhook hook commit-msg .git/COMMIT_EDITMSG
    """
    return _judge("commit-msg", lambda session: stages.commit_msg(session, file))


def _judge(stage: str, rules: Callable[[Session], Iterator[Finding]]) -> int:
    if idle.is_off(stage):
        return Exit.VERIFIED
    options.own_the_process()
    findings = []
    with Console(to_stderr=True) as console, Session(work_tree(Path.cwd()), console) as session:
        for finding in rules(session):
            findings.append(finding)
            console.say(finding.text)
        findings += [Finding(text, Exit.ATTENTION) for text in session.attention]
        for text in session.attention:
            console.notice(text)
        if exit := stages.exit_of(findings):
            console.say(
                f"\ntwinhook blocks this commit. To commit all the same:  SKIP={idle.IDS[stage]} git commit ..."
            )
    return exit
