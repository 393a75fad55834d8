import subprocess
import sys
import textwrap
from contextlib import closing
from dataclasses import replace

import pytest

from twinhook.process.fence import landlock
from twinhook.process.fence.fence import Fence
from twinhook.process.fence.rules import FenceRules


class Yard:
    """A folder `inside` that fenced code may write, and a folder `outside` that it may not."""

    def __init__(self, base):
        self.base = base
        self.inside, self.outside = base / "inside", base / "outside"
        for folder in (self.inside, self.outside / "folder"):
            folder.mkdir(parents=True)
        (self.outside / "notes").write_text("the only copy")
        self.rules = FenceRules(folders=(str(self.inside), "/dev/null", "/proc"))

    def run(self, code, traces=False, fetching="refuse", **rules):
        """Run Python in the folder `inside`. Gives what it printed, and keeps what the fence noted."""
        argv = [sys.executable, "-I", "-S", "-B", "-c", "import os, socket\n" + textwrap.dedent(code)]
        with closing(Fence(replace(self.rules, **rules), traces)) as fence, fence.watching(fetching) as self.attempts:
            done = fence.call(lambda: subprocess.run(argv, cwd=self.inside, capture_output=True, text=True))
        return (done.stdout + done.stderr).strip().rpartition("\n")[2]

    def state(self):
        statuses = {path: path.lstat() for path in (self.outside, *self.outside.rglob("*"))}
        return {
            path: (each.st_mode, each.st_size, each.st_ctime_ns, each.st_mtime_ns) for path, each in statuses.items()
        }


@pytest.fixture(params=["with Landlock", "as before Linux 5.19"])
def yard(request, tmp_path, monkeypatch):
    if request.param != "with Landlock":
        monkeypatch.setattr(landlock, "version", lambda: 1)
    return Yard(tmp_path.resolve())
