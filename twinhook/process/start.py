"""Say how a process is started."""

import contextlib
import functools
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twinhook.process.native import processes

if TYPE_CHECKING:
    from twinhook.process.fence.fence import Fence


@dataclass(frozen=True)
class Start:
    """A command with its folder, its environment, and the fence that it runs in."""

    argv: Sequence[str]
    cwd: Path
    env: dict[str, str]
    fence: "Fence | None" = None
    if_cut_short: Sequence[str] = ()
    """A command that ends its work where that is no child of it, as a container is none of the engine's client."""

    def as_note(self) -> dict[str, Any]:
        """Describe it for the guardian, which may have to run it after twinhook has gone."""
        rules = asdict(self.fence.rules) if self.fence and self.fence.rules else None
        return {"argv": self.argv, "cwd": str(self.cwd), "env": self.env, "fence": rules}

    def process(self, output: int, inherited: Sequence[int] = ()) -> "subprocess.Popen[bytes]":
        """Start it with no input. On Windows it sleeps until it is added to some `Members`."""
        popen = functools.partial(processes.popen, self.argv, self.cwd, self.env, output, inherited)
        return self.fence.call(popen) if self.fence else popen()

    def run_to_clean_up(self, seconds: float, variable: str) -> None:
        """Run a command whose result nobody asks for. Its processes get the `variable`, as all of one run do."""
        members = processes.Members(variable, "clean-up", adopts=False)
        with contextlib.closing(members), contextlib.suppress(OSError, subprocess.TimeoutExpired):
            process = replace(self, env=self.env | {variable: "clean-up"}).process(subprocess.DEVNULL)
            members.add(process.pid)
            process.wait(seconds)
