"""The tox plugin that lets twinhook's probes into each environment. It runs in tox's own interpreter.

tox drops every variable that `pass_env` does not name. An override of that setting would miss an environment with a
list of its own, and would lose to a PYTHONPATH in `set_env`.
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any

_TOOLS = os.path.abspath(os.path.join(__file__, "../../../.."))
_impl = import_module("pluggy").HookimplMarker("tox")


def tox_before_run_commands(tox_env: Any) -> None:
    """The installs are over by now, so only the environment's own commands get the probes."""
    inside = tox_env.environment_variables
    added = {name: value for name, value in os.environ.items() if name.startswith("TWINHOOK_")}
    probes = [folder for folder in _split(os.environ, "PYTHONPATH", os.pathsep) if folder.startswith(_TOOLS)]
    plugins = [plugin for plugin in _split(os.environ, "PYTEST_PLUGINS", ",") if plugin.startswith("twinhook_")]
    for name, ours, separator in (("PYTHONPATH", probes, os.pathsep), ("PYTEST_PLUGINS", plugins, ",")):
        if ours:
            added[name] = separator.join(dict.fromkeys([*ours, *_split(inside, name, separator)]))
    # Values of `set_env` are read for substitutions, so their braces are escaped.
    tox_env.conf["set_env"].update({name: _literal(value) for name, value in added.items()})


def _split(env: Any, name: str, separator: str) -> list[str]:
    return [entry for entry in env.get(name, "").split(separator) if entry]


def _literal(value: str) -> str:
    return value.replace("{", "\\{").replace("}", "\\}")


_impl(tox_before_run_commands, optionalhook=True)  # tox 3 has no such hook.
