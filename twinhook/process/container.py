"""Start each command in a container of its own, under Docker or Podman."""

import functools
import os
import shutil
import subprocess
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.process.backend import Backend
from twinhook.process.start import Start
from twinhook.process.wrap import PROBES, variables_to_pass_on

ENGINES = ("docker", "podman")
_SECONDS_TO_ANSWER = 30


@dataclass(frozen=True)
class ContainerEngine:
    """A program that starts containers, and has the image."""

    program: str
    is_rootless: bool
    """Root in its containers is this user. Under any other engine, root would leave files that nobody can delete."""


@functools.cache
def engine_with(image: str, name: str | None, path: str) -> ContainerEngine:
    """Find the engine on this `path`. Raises `UsageError` if it cannot start the image."""
    wanted = (name,) if name else ENGINES
    program = next(filter(None, (shutil.which(each, path=path) for each in wanted)), None)
    if program is None:
        raise UsageError(f"The registry asks for a container, but {' or '.join(wanted)} is not on PATH. Install it.")
    said = _answer([program, "info", "--format", "{{json .}}"], "Start the engine, or ask for the right to use it.")
    _answer([program, "image", "inspect", image], "Build or pull the image first.")
    return ContainerEngine(program, "name=rootless" in said or '"rootless":true' in said)


def _answer(argv: Sequence[str], advice: str) -> str:
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_TO_ANSWER)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"No container can be started: {error}\n  {advice}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UsageError(f"No container can be started: {said}\n  {advice}")
    return done.stdout.decode(errors="replace")


class InContainer(Backend):
    """Shows a command the private copy at its own path too, so that the paths which a probe reports need no mapping."""

    isolation = "wrap"
    is_container = True
    may_collide_unseen = False  # Each has its own ports and temp folder.

    def __init__(
        self,
        env: Mapping[str, str],
        engine: ContainerEngine,
        image: str,
        writable: Sequence[tuple[Path, Path]],
        readable: Sequence[Path],
        build_cache: Path,
        own_variables: Collection[str],
    ) -> None:
        """Each of `writable` is a folder, and where the container sees it."""
        super().__init__(env)
        self.build_cache = build_cache
        self._engine = engine
        self._image = image
        self._volumes = [f"{folder}:{folder}:ro" for folder in (*readable, PROBES) if folder.exists()]
        self._volumes += [f"{folder}:{seen_at}" for folder, seen_at in writable]
        self._own_variables = own_variables

    def confine(self, start: Start, scratch: Path) -> Start:
        assert self.build_cache
        self.build_cache.mkdir(exist_ok=True)  # Or the engine would make it, as root.
        program, name = self._engine.program, f"twinhook-{os.urandom(8).hex()}"
        words = [program, "run", "--rm", "--init", f"--name={name}", "--stop-timeout=0", "--network=none"]
        words += ["--security-opt=label=disable"]  # SELinux would refuse the mounts.
        words += [] if self._engine.is_rootless else [f"--user={os.getuid()}:{os.getgid()}"]
        words += [f"--volume={volume}" for volume in dict.fromkeys([*self._volumes, f"{scratch}:{scratch}"])]
        # By name only, since anyone can read a command line.
        words += [f"--env={each}" for each in variables_to_pass_on(start.env, self.env, self._own_variables)]
        words += [f"--workdir={start.cwd}", self._image, *start.argv]
        return replace(start, argv=words, if_cut_short=(program, "rm", "--force", name))
