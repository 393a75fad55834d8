"""A run that stands still under its mutation, so that a test can do things to it."""

import os
import re
import signal
from pathlib import Path

import psutil
import pytest

from project import alive, replace, wait_for

ORIGINAL, MUTANT = "limit = 5\n", "limit = 9\n"
RAISED = replace("app.conf", "5", "9", exit=1)
CHECK = """
    #!/bin/bash
    grep -q 'limit = 5' app.conf && exit 0
    echo $$ > "$OUTSIDE/$$" && mv "$OUTSIDE/$$" "$OUTSIDE/held"
    until [ -e "$OUTSIDE/go" ]; do sleep 0.02; done
    exit 1
"""
unprivileged = pytest.mark.skipif(os.geteuid() == 0, reason="nothing is denied to root; see .ci/unprivileged")


def prepare(project, **keys):
    project.write({"app.conf": ORIGINAL, "check.sh": CHECK})
    project.control("./check.sh", RAISED, **keys)
    if (project.root / ".git").exists():
        project.commit()


class Held:
    def __init__(self, project, *args):
        self.project = project
        self.before = project.snapshot()
        for name in ("go", "held"):
            (project.outside / name).unlink(missing_ok=True)
        self.run = project.start("run", *(args or ["--in-place"]))
        wait_for(lambda: (project.outside / "held").exists() or self.run.poll() is not None)
        assert self.run.poll() is None, self.run.stdout.read()
        self.control = psutil.Process(int((project.outside / "held").read_text()))
        self.guardian = guardian_of(self.run.pid)

    def finish(self, exit):
        (self.project.outside / "go").touch()
        return self.wait(exit)

    def wait(self, exit):
        said = self.run.communicate(timeout=60)[0]
        assert self.run.returncode == exit, said
        return said

    def kill(self):
        """Gives the guardian time to do all that it will."""
        self.run.kill()
        self.wait(-signal.SIGKILL)
        wait_for(lambda: not alive(self.guardian))

    def kill_everything(self):
        self.guardian.kill()
        self.kill()
        self.control.kill()
        (self.project.outside / "go").touch()


def guardian_of(pid):
    return next((child for child in psutil.Process(pid).children() if "take_over" in " ".join(child.cmdline())), None)


def printed(text, project):
    """The contents of the files that a message names."""
    paths = re.findall(rf"{re.escape(str(project.root))}/\S+", text)
    return [Path(path).read_text() for path in paths if Path(path).is_file()]
