"""`twinhook hook`"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from twinhook.change.findings import AddedTests, ClaimedFix, Finding, Gaps, WeakenedTests, exit_of
from twinhook.cli import options
from twinhook.cli.progress import Console
from twinhook.engine.engine import Engine
from twinhook.errors import Exit, NoFence, TwinhookError
from twinhook.git.message import Message, edited_message
from twinhook.git.staged import work_tree
from twinhook.hooks import idle, launcher
from twinhook.hooks.commit import judge_commit, leave_to_message
from twinhook.process.environment import ACTIVE

if TYPE_CHECKING:
    from twinhook.hooks.agents.messages import AgentEvent, HookAnswer


@click.group("hook")
def command() -> None:
    """Judge the commit that is being made, or a coding agent's work. git or the agent's client calls this.

    \b
    Example:
      twinhook hook pre-commit
      twinhook hook commit-msg .git/COMMIT_EDITMSG
    """


@command.command("pre-commit")
def pre_commit() -> int:
    """Judge the staged change: its tests, its code, and the twins that it affects.

    \b
    Example:
      twinhook hook pre-commit
    """
    if (span := idle.named_range("pre-commit")) and not idle.is_off("pre-commit"):
        from twinhook.cli.review import judge_and_tell

        launcher.restore_environment(work_tree(Path.cwd()))
        try:
            return judge_and_tell(base=span[0], tip=span[1]).exit
        except NoFence as error:
            click.echo(_unjudged(error), err=True)
            return Exit.VERIFIED
    return _judge("pre-commit")


@command.command("commit-msg")
@click.argument("file")
def commit_msg(file: str) -> int:
    """If the message in FILE claims a fix, check the staged change.

    \b
    Example:
      twinhook hook commit-msg .git/COMMIT_EDITMSG
    """
    return _judge("commit-msg", file)


@command.command("agent")
@click.option("--client", default="", metavar="NAME", help="Whose settings hold this hook. `install` sets it.")
def agent(client: str) -> int:
    """Review a coding agent's work when it stops. It reads the client's JSON, and always exits 0.

    \b
    Example:
      twinhook install --agent claude
    """
    from twinhook.hooks.agents import messages

    try:
        answer = _answer(messages.read_event(sys.stdin.buffer, client), client)
    except Exception as error:  # To a client, an exit code means something else, and a traceback nothing.
        cause = str(error) if isinstance(error, TwinhookError) else f"This is a bug in twinhook: {error!r}"
        answer = messages.let_stop(f"twinhook could not review the agent's work. {cause}")
    if "systemMessage" in answer:
        click.echo(answer["systemMessage"], err=True)
    options.print_json(answer)
    return Exit.VERIFIED


def _answer(event: "AgentEvent", client: str) -> "HookAnswer":
    from twinhook.hooks.agents.gate import AgentGate

    if event.kind == "other" or os.environ.get(ACTIVE):
        return {}
    options.own_the_process()
    gate = AgentGate(event, client)
    return gate.start() if event.kind == "start" else gate.stop()


def _judge(stage: str, message_file: str | None = None) -> int:
    if idle.is_off(stage):
        return Exit.VERIFIED
    root = work_tree(Path.cwd())
    launcher.restore_environment(root)
    options.own_the_process()
    message = None if message_file is None else Message(edited_message(root, message_file))
    findings = []
    with Console(to_stderr=True) as console, Engine(root, console) as engine:
        try:
            for finding in judge_commit(stage, message, engine):
                findings.append(finding)
                _tell(finding, console)
        except NoFence as error:
            console.say(_unjudged(error))
        exit = exit_of(findings)
        if exit and message is None and leave_to_message(findings, engine):
            console.say("\ntwinhook-fix will block this commit, unless its message has the trailer `No-Twin: REASON`.")
            return Exit.VERIFIED
        if exit:
            console.say(
                f"\ntwinhook blocks this commit. To commit all the same:  SKIP={idle.IDS[stage]} git commit ..."
            )
    return exit


def _tell(finding: Finding, console: Console) -> None:
    from twinhook.reports.findings import worded  # Late: many commits give no finding.

    # Tests that are in order get no word, and nor does a fix with none, if the registry says that this is fine.
    is_quiet = isinstance(finding, AddedTests | Gaps | WeakenedTests) or (
        isinstance(finding, ClaimedFix) and finding.verdict == "untested"
    )
    if finding.blocks or finding.is_warning or not is_quiet:
        console.say(worded(finding, in_hook=True).whole_text)


def _unjudged(error: NoFence) -> str:
    return f"warning: twinhook judged nothing. {error}"
