"""Run the steps of a CI template. Only its `pip install` is left out."""

import os
import shlex
import subprocess

from project import CHECKOUT, TWINHOOK

VENV = f"""#!/bin/bash
bin=${{@: -1}}/bin; mkdir -p "$bin"; ln -sf "$(type -P true)" "$bin/pip"
echo {shlex.quote(f'#!/bin/sh{chr(10)}exec {shlex.join(TWINHOOK)} "$@"')} >"$bin/twinhook"; chmod +x "$bin/twinhook"
"""


def without_pip(project):
    """Make `python3 -m venv` give an environment that holds this checkout's twinhook."""
    project.write({"../tools/python3": VENV.encode()})
    project.env["PATH"] = f"{project.outside / 'tools'}{os.pathsep}{project.env['PATH']}"


def shell(origin, script, folder, env):
    env = origin.env | env | {"TWINHOOK_SOURCE": str(CHECKOUT), "TMPDIR": str(origin.outside)}
    return subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)
