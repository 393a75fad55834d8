"""Start pytest, hold it just before it loads the project, and fork for each run. Python 3.8, standard library only.

Arguments: the socket's descriptor, a JSON object of settings, then pytest's own.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib
import json
import os
import socket
import sys
import tempfile
from collections.abc import Generator
from typing import Any

import twinhook_channel as channels
from twinhook_bytecode import cache_by_content


def main(channel: socket.socket, settings: dict[str, Any], arguments: list[str]) -> None:
    sys.path.append(os.path.dirname(__file__))
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = settings["first_on_path"]
    gc.disable()
    import pytest

    class Pause:
        """Holds pytest before it loads the project, and forks there for each run."""

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
            _forget_last_run(pytest)
            _serve(channel, settings, early_config.pluginmanager)
            yield

        @pytest.hookimpl(tryfirst=True)
        def pytest_unconfigure(self) -> None:
            gc.freeze()  # pytest collects garbage five times on its way out.

    _rehearse(pytest)
    sys.argv[:] = ["pytest", *arguments]
    os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, (os.environ.get("PYTEST_PLUGINS"), "twinhook_pytest")))
    status = int(pytest.main(plugins=[Pause()]))
    atexit._run_exitfuncs()
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
    os._exit(status)  # Taking the interpreter apart would cost more than the test did.


def _rehearse(pytest: Any) -> None:
    """Run one session on a test of our own, to load all that pytest imports late."""
    environment, path = dict(os.environ), list(sys.path)
    os.environ.update(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", PYTEST_ADDOPTS="", PYTEST_PLUGINS="")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"pytest.ini": "[pytest]", "twinhook_rehearsal.py": "def test(): assert [1] == [2]"}.items():
            with open(os.path.join(folder, name), "w", encoding="utf-8") as file:
                file.write(text)
        pytest.main([os.path.join(folder, "twinhook_rehearsal.py"), "--tb=native"])
    sys.path[:] = path
    os.environ.clear()
    os.environ.update(environment)


def _forget_last_run(pytest: Any) -> None:
    """A part of the suite neither needs the ids of the last run, nor should it change what `--lf` will do."""
    get, put = pytest.Cache.get, pytest.Cache.set
    pytest.Cache.get = lambda cache, key, default: default if key.startswith("cache/") else get(cache, key, default)
    pytest.Cache.set = lambda cache, key, value: None if key.startswith("cache/") else put(cache, key, value)


def _serve(channel: socket.socket, settings: dict[str, Any], plugins: Any) -> None:
    """Fork for each request. This returns in each fork, and never in the server."""
    if _holds_project_code(settings["projects"]):
        os._exit(0)
    if settings["private"]:
        sys.dont_write_bytecode = False
    cache_by_content(settings["projects"][0], settings["bytecode"])
    from twinhook_pytest_collected import Collected, Hold  # Late: it imports the plugin, which pytest has to do first.

    collected = Collected()
    channels.say(channel, 0)
    while True:
        environment, output = channels.receive(channel)
        if collected.is_due_for(environment) and collected.start():
            assert collected.channel
            channel.close()
            os.close(output)
            plugins.register(hold := Hold(collected.channel, settings, environment))
            return _become(hold.environment, hold.output)
        if not collected.serve(channel, environment, output) and channels.fork_for(channel):
            return _become(environment, output)
        os.close(output)


def _holds_project_code(projects: list[str]) -> bool:
    """Say whether the project is loaded already, as a plugin or a dependency of pytest. A fork would run old code."""
    inside = tuple(folder + os.sep for folder in projects)
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        is_ours = name.startswith(("twinhook_", "__main__", "sitecustomize"))
        if not isinstance(file, str) or is_ours or "site-packages" in file.split(os.sep):
            continue
        if os.path.realpath(file).startswith(inside):
            return True
    return False


def _become(environment: dict[str, str], output: int) -> None:
    for standard in (1, 2):
        os.dup2(output, standard)
    os.close(output)
    own = {name: os.environ[name] for name in ("PYTEST_VERSION",) if name in os.environ}
    os.environ.clear()
    os.environ.update(environment, **own)
    importlib.invalidate_caches()


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), json.loads(sys.argv[2]), sys.argv[3:])
