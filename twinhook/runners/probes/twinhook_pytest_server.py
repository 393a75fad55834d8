"""Import pytest once, then fork for each run. Python 3.8, standard library only.

Arguments: the socket's descriptor, the folder that a cold start would put first on the path, and the project's folders.
"""

from __future__ import annotations

import array
import atexit
import contextlib
import gc
import importlib
import json
import os
import socket
import struct
import sys
import tempfile
from typing import Any, NoReturn


def serve(channel: socket.socket, first_on_path: str, projects: list[str]) -> None:
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = first_on_path
    _rehearse()
    if _holds_project_code(projects):
        return
    gc.freeze()  # Or every fork would copy the heap just to look for garbage in it.
    channel.sendall(struct.pack("i", 0))
    while True:
        request, output = _receive(channel)
        if not (child := os.fork()):
            os.setsid()
            channel.sendall(struct.pack("i", os.getpid()))
            channel.close()
            _run(request, output)
        os.close(output)
        status = os.waitpid(child, 0)[1]
        channel.sendall(struct.pack("i", -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)))


def _rehearse() -> None:
    """One session on a test of our own loads all that pytest imports late. Plugins stay out: they keep state."""
    import pytest

    environment, path = dict(os.environ), list(sys.path)
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="", PYTEST_PLUGINS="")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"pytest.ini": "[pytest]", "twinhook_rehearsal.py": "def test(): assert [1] == [2]"}.items():
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(text)
        pytest.main([os.path.join(folder, "twinhook_rehearsal.py"), "--tb=native", "-p", "no:cacheprovider"])
    sys.modules.pop("twinhook_rehearsal", None)
    sys.path[:] = path
    os.environ.clear()
    os.environ.update(environment)


def _holds_project_code(projects: list[str]) -> bool:
    """As when the project is one of pytest's own dependencies. A fork would then run old code."""
    files = (
        getattr(module, "__dict__", {}).get("__file__") for name, module in sys.modules.items() if name != __name__
    )
    paths = (os.path.realpath(file) for file in files if isinstance(file, str) and "sitecustomize" not in file)
    inside = tuple(folder + os.sep for folder in projects)
    return any(path.startswith(inside) and not path.startswith(os.path.realpath(sys.prefix) + os.sep) for path in paths)


def _receive(channel: socket.socket) -> tuple[dict[str, Any], int]:
    descriptors = array.array("i")
    header, extras, _, _ = channel.recvmsg(4, socket.CMSG_LEN(descriptors.itemsize))
    if not header:
        sys.exit()
    descriptors.frombytes(extras[0][2])
    with channel.makefile("rb") as stream:
        return json.loads(stream.read(struct.unpack("i", header)[0])), descriptors[0]


def _run(request: dict[str, Any], output: int) -> NoReturn:
    status = 1
    try:
        import pytest

        for standard in (1, 2):
            os.dup2(output, standard)
        os.close(output)
        os.environ.clear()
        os.environ.update(request["env"])
        sys.path.append(os.path.dirname(__file__))
        sys.argv[:] = ["pytest", *request["arguments"]]
        importlib.invalidate_caches()
        status = int(pytest.main())
        atexit._run_exitfuncs()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    finally:
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        os._exit(status)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], sys.argv[3:])
