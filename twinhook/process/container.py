"""Start each command in a container of its own, under Docker or Podman."""

import contextlib
import functools
import os
import shutil
import subprocess
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook.process.backend import Backend
from twinhook.process.start import Start
from twinhook.process.system import owner
from twinhook.process.wrap import PROBES, variables_to_pass_on

ENGINES = ("docker", "podman")
_SECONDS_TO_ANSWER = 30
_ALWAYS = ("--rm", "--init", "--stop-timeout=0", "--pull=never", "--security-opt=label=disable")
"""Without the last, SELinux would refuse the mounts."""


def engine_among(wanted: str | None, env: Mapping[str, str]) -> str:
    """Name the engine to use. If it is missing, the baseline will say so."""
    installed = (name for name in ENGINES if shutil.which(name, path=env.get("PATH")))
    return wanted or next(installed, ENGINES[0])


@functools.cache
def _is_rootless(engine: str) -> bool:
    """Say whether root in its containers is this user. Otherwise root would leave files that nobody can delete."""
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        question = [engine, "info", "--format", "{{json .}}"]
        said = subprocess.run(question, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_TO_ANSWER)
        return b"name=rootless" in said.stdout or b'"rootless":true' in said.stdout
    return False


@dataclass(frozen=True)
class Access:
    """What the commands in a container get of this machine."""

    writable: Sequence[tuple[Path, Path]]
    """Each is a folder, and where the container sees it."""
    readable: Sequence[Path]
    build_cache: Path
    variables: Collection[str]
    """The control's own."""
    network: bool


class InContainer(Backend):
    """Shows a command the private copy at its own path too, so that the paths which a probe reports need no mapping."""

    isolation = "wrap"
    is_container = True

    def __init__(self, env: Mapping[str, str], engine: str, images: Sequence[str], access: Access) -> None:
        """Commands run in the first of the `images`."""
        super().__init__(env)
        self.build_cache = access.build_cache
        self.engine = engine
        self.images = images
        self.access = access

    def confine(self, start: Start, scratch: Path) -> Start:
        self.access.build_cache.mkdir(exist_ok=True)  # Or the engine would make it, as root.
        name = f"twinhook-{os.urandom(8).hex()}"
        options = [f"--name={name}", f"--workdir={start.cwd}"]
        options += [f"--user={owner()}"] if owner() and not _is_rootless(self.engine) else []
        options += [f"--volume={volume}" for volume in self._volumes(scratch)]
        # By name only, since anyone can read a command line.
        options += [f"--env={each}" for each in variables_to_pass_on(start.env, self.env, self.access.variables)]
        words = [*self.run_command(options), *start.argv]
        return replace(start, argv=words, if_cut_short=(self.engine, "rm", "--force", name))

    def run_command(self, options: Sequence[str]) -> list[str]:
        """Give the words that stand before the control's own command."""
        network = [] if self.access.network else ["--network=none"]
        return [self.engine, "run", *_ALWAYS, *network, *options, self.images[0]]

    def _volumes(self, scratch: Path) -> list[str]:
        readable = (f"{folder}:{folder}:ro" for folder in (*self.access.readable, PROBES) if folder.exists())
        writable = (f"{folder}:{seen_at}" for folder, seen_at in (*self.access.writable, (scratch, scratch)))
        return list(dict.fromkeys([*readable, *writable]))
