"""The tools. None takes a command or a folder, and each that runs a control does so in a private copy."""

import itertools
import posixpath
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from twinhook import __version__
from twinhook.errors import UsageError
from twinhook.mcp.calls import ToolCall, call

_INSTRUCTIONS = """\
twinhook proves that this project's checks can fail. After you write a test, show that it sees a defect: call `check` \
if it comes with a bug fix, else `try_mutation` with the defect that it is meant to stop. Only the verdicts `verified` \
and `caught` are proof. Call `review` before you say that the work is done. No tool changes the work tree."""
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_RUNS = ToolAnnotations(destructive_hint=False)
_MUTATION = """\
One mutation as twinhook.yaml holds it, such as {"replace": {"file": "shop/stock.py", "old": "left < 1", \
"new": "left < 0"}, "expect": {"test": "test_last_item"}}. The edits are replace, delete-line, threshold, create, \
remove, move and patch, or a list of them under `edits`. `expect` is optional: test, raises, output, matches, exit."""

Document = dict[str, Any]


def server(registry: str | None, sandbox: bool) -> MCPServer:
    app: MCPServer = MCPServer("twinhook", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")

    async def answer(context: Context, tool: str, **arguments: Any) -> Document:
        return await _answer(context, ToolCall(tool, arguments, registry, sandbox))

    @app.tool(annotations=_READS)
    async def coverage(context: Context) -> Document:
        """List the project's controls, and which of them have a twin. Runs nothing."""
        return await answer(context, "coverage")

    @app.tool(annotations=_READS)
    async def status(context: Context) -> Document:
        """Give each twin's last verdict, and since when it holds. Runs nothing."""
        return await answer(context, "status")

    @app.tool(annotations=_RUNS)
    async def run(
        context: Context,
        names: Annotated[tuple[str, ...], Field(description="CONTROL or CONTROL:MUTATION. Default: all.")] = (),
        changed: Annotated[bool, Field(description="Skip verified twins whose files have not changed.")] = False,
    ) -> Document:
        """Put each declared defect back, and require its control to fail. Read `verdict`, then any `advice`."""
        return await answer(context, "run", names=names, changed=changed)

    @app.tool(annotations=_RUNS)
    async def check(
        context: Context,
        revision: Annotated[str | None, Field(description="A commit, or A..B. Default: all uncommitted work.")] = None,
        staged: Annotated[bool, Field(description="Check only what is staged.")] = False,
        tests: Annotated[tuple[str, ...], Field(description="Test files or ids. Default: those it changes.")] = (),
        raises: Annotated[tuple[str, ...], Field(description="Exception types that are the bug itself.")] = (),
    ) -> Document:
        """Prove the test of a bug fix: it must pass on the fix, and fail by an assertion on the code before it."""
        for test in tests:
            if posixpath.normpath(test).split("/")[0] in ("", "..") or test.startswith(("-", "@")):
                raise ToolError(f"{test!r} is not a test of this project. Give a relative path, or a test's id.")
        if revision and staged:
            raise ToolError("`staged` checks what is staged. Leave it out to check a revision.")
        worktree = not (revision or staged)
        return await answer(context, "check", revision=revision or None, worktree=worktree, tests=tests, raises=raises)

    @app.tool(annotations=_RUNS)
    async def review(
        context: Context,
        base: Annotated[str | None, Field(description="A branch or commit. Default: the remote's default.")] = None,
        title: Annotated[str | None, Field(description="Judge all of it as one commit with this subject.")] = None,
    ) -> Document:
        """Judge all work since `base`, committed or not: fixes, tests, gaps and twins. Mend each of `errors`."""
        return await answer(context, "review", base=base or None, title=title or None)

    @app.tool(annotations=_RUNS)
    async def audit(
        context: Context,
        paths: Annotated[tuple[str, ...], Field(description="Only the tests and source there. Default: all.")] = (),
        budget: Annotated[float, Field(description="Seconds. If `complete` is false, call it again.")] = 120,
    ) -> Document:
        """Find the tests that cannot fail, and the functions that no test needs. What is sound is only counted."""
        return await answer(context, "audit", paths=paths, budget=budget)

    @app.tool(annotations=_RUNS)
    async def try_mutation(
        context: Context,
        mutation: Annotated[dict[str, Any], Field(description=_MUTATION)],
        control: Annotated[str | None, Field(description="An id from `coverage`. Default: the test runner.")] = None,
    ) -> Document:
        """See whether a control catches one defect. Nothing is written; `entry` is what to add to the twin."""
        return await answer(context, "try_mutation", mutation=mutation, control=control)

    @app.tool(annotations=_RUNS)
    async def suggest(
        context: Context,
        control: Annotated[str | None, Field(description="An id from `coverage`. Default: the test runner.")] = None,
        paths: Annotated[tuple[str, ...], Field(description="Files or folders for the defects. Default: all.")] = (),
        since: Annotated[str | None, Field(description="A revision. Only in files changed since then.")] = None,
        limit: Annotated[int, Field(description="How many defects.")] = 10,
    ) -> Document:
        """Try small defects that twinhook derives. Each `survived` is a missing assertion. Nothing is written."""
        return await answer(context, "suggest", control=control, paths=paths, since=since, limit=limit)

    return app


async def _answer(context: Context, request: ToolCall) -> Document:
    steps = itertools.count(1)
    try:
        return await call(request, lambda text: context.report_progress(next(steps), message=text))
    except UsageError as error:
        raise ToolError(str(error)) from None
