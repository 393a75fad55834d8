"""Run the `twinhook` command in a fork of a process that has imported it. Importing is most of a short call.

The fork is a real process with the caller's folder and environment, and it leaves through the interpreter's own exit.
"""

import atexit
import functools
import gc
import importlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
from multiprocessing.connection import Connection

_IMPORTED = ("cli.main", "cli.run", "cli.check", "cli.review", "hooks.commit", "registry.load", "process.fence.fence")
_READ_AT_START = ("PYTHON", "LANG", "LC_")


def settings_of_interpreter(env):
    """Pick the variables that Python reads as it starts, which a fork would not notice."""
    return tuple(sorted(item for item in env.items() if item[0].startswith(_READ_AT_START)))


def run(args, cwd, env, timeout):
    """Do as `subprocess.run` does with no input and all output captured."""
    sys.audit("os.fork")  # The quick tier listens for it.
    server = _server(settings_of_interpreter(env))
    with tempfile.TemporaryDirectory() as folder:
        outputs = [os.path.join(folder, name) for name in ("stdout", "stderr")]
        server.send({"args": args, "cwd": cwd, "env": env, "outputs": outputs})
        pid = server.recv()
        try:
            if not server.poll(timeout):
                raise subprocess.TimeoutExpired(args, timeout)
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            raise
        finally:
            status = server.recv()
        return subprocess.CompletedProcess(args, status, *map(_text, outputs))


@functools.cache
def _server(settings):
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            env=dict(settings),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    connection = Connection(ours.detach())
    atexit.register(process.wait)
    atexit.register(connection.close)
    return connection


def _text(path):
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def _next_fork(connection):
    """Serve requests until the tests are over. Only a fork returns, with its request."""
    while True:
        try:
            request = connection.recv()
        except EOFError:
            sys.exit()
        if not (pid := os.fork()):
            connection.close()
            return request
        connection.send(pid)
        connection.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _become(request):
    for descriptor, path in enumerate(request["outputs"], 1):
        with open(path, "ab") as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(request["cwd"])
    os.environ.update(request["env"])
    sys.argv = ["twinhook", *request["args"]]


if __name__ == "__main__":
    from twinhook.__main__ import main

    for name in _IMPORTED:
        importlib.import_module(f"twinhook.{name}")
    gc.freeze()
    _become(_next_fork(Connection(int(sys.argv[1]))))
    main()
