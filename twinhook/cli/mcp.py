"""`twinhook mcp`"""

import contextlib
import importlib.util
import os
from pathlib import Path

import click

from twinhook import bundle
from twinhook.cli import options
from twinhook.errors import Exit, UsageError


@click.command("mcp")
@click.option("--skill", is_flag=True, help="Print the skill file that teaches an agent to prove its tests.")
@click.option("--worker", is_flag=True, hidden=True)
@options.sandbox
@options.registry
@click.pass_context
def command(context: click.Context, skill: bool, worker: bool, sandbox: bool, registry_path: Path | None) -> int:
    """Serve this project to a coding agent, by the Model Context Protocol on stdin and stdout.

    \b
    Example:
      twinhook mcp --sandbox
      twinhook mcp --skill > SKILL.md
    """
    if skill:
        click.echo((bundle.folder("skills") / "twinhook/SKILL.md").read_bytes(), nl=False)
    elif worker:
        return _work(context.find_root().command)
    elif importlib.util.find_spec("mcp") is None:
        raise UsageError("The MCP SDK is an optional extra. In twinhook's clone:  pip install '.[mcp]'")
    else:
        from twinhook.mcp.server import server

        server(str(registry_path) if registry_path else None, sandbox).run("stdio")
    return Exit.VERIFIED


def _work(commands: click.Command) -> int:
    """One call of one tool."""
    from twinhook.mcp.calls import accept

    request = accept()
    if request.mutation is not None:
        from twinhook.cli.progress import Console
        from twinhook.mcp.trying import try_mutation

        options.own_the_process()
        document, exit = try_mutation(request, Console(to_stderr=True))
        options.print_json(document)
        return exit
    with contextlib.ExitStack() as held:
        if request.uncommitted:
            from twinhook.git import staged, trees

            root = staged.work_tree(Path.cwd())
            os.environ |= held.enter_context(trees.all_added(root))
            if not staged.paths(root):
                raise UsageError("There is no uncommitted work to check. Give a `revision`, such as HEAD.")
        return int(commands.main(request.arguments, "twinhook", standalone_mode=False) or 0)
