"""Hold a pytest that has collected some files, and fork it for their tests. Python 3.8, standard library only.

A run that it cannot serve exactly is refused, and starts from the server as any other.
"""

from __future__ import annotations

import contextlib
import json
import os
import random
import signal
import socket
import sys
import tempfile
from typing import Any

import pytest
import twinhook_channel as channels
import twinhook_swap as swap
from twinhook_pytest import request_in

_VARIABLE = "TWINHOOK_PYTEST"
_RUNS_BEFORE = 2
"""So many runs in a row must have asked for the same files, unless the first has said that many will.

The next one is untouched, as every other run is."""
_REFUSALS = 3
"""After so many in a row, it has probably loaded a defect, or files that have changed since."""
_LONGEST_LOAD = 20


class Collected:
    """The server's side."""

    def __init__(self) -> None:
        self.channel: socket.socket | None = None
        self._pid = 0
        self._key: object = None
        self._runs = self._refusals = 0

    def is_due_for(self, environment: dict[str, str]) -> bool:
        """Count a request, and say whether to start a process for its files now."""
        request = request_in(_VARIABLE, environment)
        is_by_ids = request["files"] and request["only"] and not request["cases"]
        shared = {name: value for name, value in environment.items() if not name.startswith("TWINHOOK_")}
        key = (request["files"], shared) if is_by_ids else None
        if key != self._key or self._refusals == _REFUSALS:
            self.close()
            is_announced = key != self._key and request["is_repeated"]
            self._key, self._runs = key, _RUNS_BEFORE if is_announced else 0
        self._runs += 1
        return key is not None and self._runs == _RUNS_BEFORE + 1

    def start(self) -> bool:
        """Give True in the new process, whose `channel` then leads to the server."""
        ours, theirs = socket.socketpair()
        self._pid = os.fork()
        self.channel, other = (ours, theirs) if self._pid else (theirs, ours)
        other.close()
        return not self._pid

    def serve(self, client: socket.socket, environment: dict[str, str], output: int) -> bool:
        """Hand a request over, and pass the answers on. Gives False if it was refused."""
        if self.channel is None:
            return False
        pid = None
        with contextlib.suppress(OSError):
            channels.ask(self.channel, environment, output)
            pid = channels.hear(self.channel)
        if pid is None:  # These files cannot be held, so it is not tried again.
            self.close()
        self._refusals = self._refusals + 1 if pid == channels.REFUSED else 0
        if not (pid and self.channel):
            return False
        channels.say(client, pid)
        status = channels.hear(self.channel)
        channels.say(client, -signal.SIGKILL if status is None else status)
        return True

    def close(self) -> None:
        if self.channel:
            self.channel.close()
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        self.channel, self._refusals = None, 0


class Hold:
    """The plugin in the new process. It lets pytest collect all tests of the files, and then forks for each run."""

    def __init__(self, channel: socket.socket, settings: dict[str, Any], environment: dict[str, str]) -> None:
        self._channel = channel
        everything = {**request_in(_VARIABLE, environment), "only": [], "names": [], "report": os.devnull}
        self.environment = {**environment, _VARIABLE: json.dumps(everything).encode().hex()}
        with tempfile.TemporaryFile() as placeholder:
            self.output = os.dup(placeholder.fileno())
        self._placeholder = swap.open_files()[self.output]
        signal.alarm(_LONGEST_LOAD)
        self._project = swap.LoadedProject(settings["projects"][0], settings["bytecode"])
        # It runs nothing of the project, but makes so many calls that following them would double the time to load.
        rewriting = sys.modules.get("_pytest.assertion.rewrite")
        if rewriting and hasattr(rewriting, "rewrite_asserts"):
            vars(rewriting)["rewrite_asserts"] = swap.unfollowed(rewriting.rewrite_asserts)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> Any:
        signal.alarm(0)
        try:
            self._project.finish()
        except swap.NotExact:
            os._exit(0)
        if session.testsfailed or session.config.pluginmanager.has_plugin("dsession"):
            os._exit(0)
        self._serve(session)
        yield

    def _serve(self, session: Any) -> None:
        """Fork for each request. This returns in each fork, and never in this process."""
        seeded = random.getstate()
        while True:
            environment, output = channels.receive(self._channel)
            try:
                edits = self._project.edits()
            except swap.NotExact:
                channels.say(self._channel, channels.REFUSED)
            else:
                if channels.fork_for(self._channel):
                    random.setstate(seeded)  # A fork seeds it afresh, which would undo a module's own seed.
                    swap.apply(edits)
                    return self._become(session, environment, output)
            os.close(output)

    def _become(self, session: Any, environment: dict[str, str], output: int) -> None:
        for number, file in swap.open_files().items():  # pytest has made copies of its output, to capture the tests'.
            if file == self._placeholder:
                os.dup2(output, number, os.get_inheritable(number))
        os.close(output)
        os.environ.update({k: v for k, v in environment.items() if k.startswith("TWINHOOK_") and k in os.environ})
        request, plugins = request_in(_VARIABLE, environment), session.config.pluginmanager
        plugins.getplugin("twinhook-reporter").begin(request, session)
        plugins.getplugin("twinhook-selection").choose(request, session.config, session.items)
        session.testscollected = len(session.items)
