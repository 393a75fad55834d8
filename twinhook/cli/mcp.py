"""`twinhook mcp`"""

import importlib.util
from pathlib import Path

import click

from twinhook import bundle, locate
from twinhook.cli import options
from twinhook.errors import Exit, UsageError


@click.command("mcp")
@click.option("--skill", is_flag=True, help="Print the skill file that teaches an agent to prove its tests.")
@click.option("--worker", is_flag=True, hidden=True)
@options.sandbox
@options.registry
def command(skill: bool, worker: bool, sandbox: bool, registry_path: Path | None) -> int:
    """Serve this project to a coding agent, by the Model Context Protocol on stdin and stdout.

    \b
    Example:
      twinhook mcp --sandbox
      twinhook mcp --skill > SKILL.md
    """
    if skill:
        click.echo((bundle.folder("skills") / "twinhook/SKILL.md").read_bytes(), nl=False)
    elif worker:
        return _work()
    elif importlib.util.find_spec("mcp") is None:
        raise UsageError("The MCP SDK is an optional extra. In twinhook's clone:  pip install '.[mcp]'")
    else:
        from twinhook.mcp.server import server

        server(str(registry_path) if registry_path else None, sandbox).run("stdio")
    return Exit.VERIFIED


def _work() -> int:
    """Answer one call of one tool."""
    from twinhook.cli.progress import Console
    from twinhook.hooks import launcher
    from twinhook.mcp.calls import accept
    from twinhook.mcp.tool_calls import answer

    call = accept()
    if root := locate.work_tree(Path(call.registry or ".")):
        launcher.restore_environment(root)
    options.own_the_process()
    with Console(to_stderr=True) as console:
        document, exit = answer(call, console)
    options.print_json(document)
    return exit
