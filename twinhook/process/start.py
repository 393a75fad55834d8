"""Say how a process is started."""

import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
        """Start it with no input, as the leader of a new session. So nothing can wait for a password on /dev/tty."""

        def popen() -> "subprocess.Popen[bytes]":
            return subprocess.Popen(
                self.argv,
                cwd=self.cwd,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=inherited,
                start_new_session=True,
            )

        return self.fence.call(popen) if self.fence else popen()
