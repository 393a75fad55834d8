"""The command group, and the one place where errors become messages and exit codes."""

import contextlib
import importlib
import io
import os
import signal
import sys
import traceback

import click

from twinhook import __version__
from twinhook.cli import workflow_commands
from twinhook.errors import Exit, NoFence, TwinhookError
from twinhook.process.system import PIPE_ENCODING
from twinhook.reports.text import printable

COMMANDS = (
    *("audit", "init", "run", "coverage", "status", "show", "doctor", "recover", "clean"),
    *("check", "review", "hook", "install", "uninstall"),
    *("suggest", "add", "mine", "repair"),
    *("replay", "merge", "schema", "mcp", "demo"),
)
_CLOSED_PIPE = 141
"""As a shell reports SIGPIPE."""


class _Commands(click.Group):
    """Import a command only when it is called. It is the `command` of the module with its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"twinhook.cli.{cmd_name}").command
        return command


@click.group("twinhook", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="twinhook %(version)s")
def group() -> None:
    """Prove that a project's checks can fail.

    \b
    Example:
      twinhook demo    see it work on a small shop
      twinhook audit   find the tests of this project that cannot fail
      twinhook init    write a registry for this project
      twinhook run     put each declared defect back, and require a red
    """


def main(arguments: list[str]) -> int:
    status = _status(arguments)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Nobody is reading. Python would try once more as it exits, and then exit 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status


def _status(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A control may print what the locale cannot.
            stream.reconfigure(encoding=PIPE_ENCODING, errors="backslashreplace")
    workflow_commands.shield_output()
    try:
        return _with_consent(arguments)
    except click.ClickException as error:
        error.show()
        return Exit.USAGE
    except TwinhookError as error:
        _say(printable(str(error)))
        return error.exit
    except (click.Abort, KeyboardInterrupt):
        return 128 + signal.SIGINT
    except SystemExit as error:
        # click exits 1 on a closed pipe, which would read as "rejected".
        if isinstance(error.__context__, BrokenPipeError):
            return _CLOSED_PIPE
        raise
    except Exception:
        _say(f"{traceback.format_exc()}\nThis is a bug in twinhook. `twinhook recover` checks your files.")
        return Exit.INTERNAL


def _with_consent(arguments: list[str]) -> int:
    """Run a command. Where it finds no fence it has run nothing yet, so it can start again once the user agrees."""
    try:
        return int(group.main(arguments, "twinhook", standalone_mode=False) or 0)
    except NoFence as error:
        from twinhook.cli import consent

        if not consent.is_given(error):
            raise
    return int(group.main(arguments, "twinhook", standalone_mode=False) or 0)


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # After a SIGHUP the terminal is gone.
        click.echo(text, err=True)
