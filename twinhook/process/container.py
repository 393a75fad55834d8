"""Start each command in a container of its own, under Docker or Podman."""

import contextlib
import functools
import os
import shutil
import subprocess
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from twinhook.process.backend import Backend
from twinhook.process.start import Start
from twinhook.process.wrap import PROBES, variables_to_pass_on

ENGINES = ("docker", "podman")
_SECONDS_TO_ANSWER = 30
_ALWAYS = ("--rm", "--init", "--stop-timeout=0", "--network=none", "--pull=never", "--security-opt=label=disable")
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


class InContainer(Backend):
    """Shows a command the private copy at its own path too, so that the paths which a probe reports need no mapping."""

    isolation = "wrap"
    is_container = True

    def __init__(
        self,
        env: Mapping[str, str],
        engine: str,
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
        program, name = self._engine, f"twinhook-{os.urandom(8).hex()}"
        words = [program, "run", *_ALWAYS, f"--name={name}"]
        words += [] if _is_rootless(program) else [f"--user={os.getuid()}:{os.getgid()}"]
        words += [f"--volume={volume}" for volume in dict.fromkeys([*self._volumes, f"{scratch}:{scratch}"])]
        # By name only, since anyone can read a command line.
        words += [f"--env={each}" for each in variables_to_pass_on(start.env, self.env, self._own_variables)]
        words += [f"--workdir={start.cwd}", self._image, *start.argv]
        return replace(start, argv=words, if_cut_short=(program, "rm", "--force", name))
