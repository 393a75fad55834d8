"""Each call runs in a process of its own, which ends, with its controls, as soon as nobody waits for it."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from twinhook.errors import UsageError

_LINES_KEPT = 40


@dataclass(frozen=True)
class ToolCall:
    """One call of a tool, as the server hands it to a worker."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    registry: str | None = None
    sandbox: bool = False


async def call(request: ToolCall, hear: Callable[[str], Awaitable[None]]) -> dict[str, Any]:
    """Gives the worker's JSON document, with its exit code. `hear` gets each line of its progress."""
    import anyio  # It comes with the SDK, and a worker does without both.
    from anyio.streams.text import TextReceiveStream

    said: deque[str] = deque(maxlen=_LINES_KEPT)
    command = [sys.executable, "-P", "-m", "twinhook", "mcp", "--worker"]
    worker = await anyio.open_process(command, stdin=subprocess.PIPE, start_new_session=True)
    assert worker.stdin and worker.stdout and worker.stderr

    async def listen(stream: TextReceiveStream) -> None:
        async for text in stream:
            said.append(text)
            await hear(text.strip())

    try:
        async with anyio.create_task_group() as group:
            group.start_soon(listen, TextReceiveStream(worker.stderr, errors="replace"))
            await worker.stdin.send(json.dumps(asdict(request)).encode() + b"\n")
            output = b"".join([chunk async for chunk in worker.stdout])
        await worker.wait()
    finally:
        with anyio.CancelScope(shield=True):
            await worker.aclose()  # Its standard input closes, and that is its signal to stop.
    try:
        return {**json.loads(output), "exit": worker.returncode}
    except ValueError:
        raise UsageError("".join(said).strip() or f"twinhook ended with exit {worker.returncode}.") from None


def accept() -> ToolCall:
    """In the worker: read the request. When the server cancels it, ends or is killed, the pipe closes."""
    request = ToolCall(**json.loads(sys.stdin.buffer.readline()))
    # On Windows, whatever looks at the standard input would wait for as long as a thread is reading it.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def stop_when_abandoned() -> None:
        os.read(pipe, 1)
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=stop_when_abandoned, daemon=True).start()
    return request
