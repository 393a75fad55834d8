"""Start commands in a compose service, beside the services that it depends on.

The user's own compose project has their data in it. So each world gets a project of its own, with empty volumes, no
published port, and the private copy wherever the user's tree is mounted.
"""

import contextlib
import json
import os
import posixpath
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from twinhook.errors import UsageError
from twinhook.process.backend import Backend
from twinhook.process.container import Access, InContainer
from twinhook.process.group import ProcessGroup
from twinhook.process.start import Start
from twinhook.spelling import did_you_mean

Service = dict[str, Any]

_SECONDS_TO_ANSWER = 60
_KEPT = (
    *("command", "entrypoint", "environment", "working_dir", "user", "hostname", "platform", "depends_on", "links"),
    *("healthcheck", "tmpfs", "shm_size", "ulimits", "init", "secrets", "configs"),
)
"""The keys of a service that give it nothing of this machine but to read."""


@dataclass(frozen=True)
class ComposeProject:
    """One service and all that it depends on, as `compose config` spells them out."""

    settings: dict[str, Any]
    services: dict[str, Service]
    """The one that runs the commands comes first."""

    @classmethod
    def read(
        cls, engine: str, service: str, files: Sequence[str], cwd: Path, env: Mapping[str, str]
    ) -> "ComposeProject":
        """Ask compose, which needs no running engine for this."""
        question = [engine, "compose", *(f"--file={file}" for file in files), "--profile=*", "config", "--format=json"]
        try:
            said = subprocess.run(
                question, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS_TO_ANSWER
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _unreadable(engine, str(error)) from error
        if said.returncode or not said.stdout.startswith(b"{"):
            raise _unreadable(engine, said.stderr.decode(errors="replace"))
        settings = json.loads(said.stdout)
        known = settings["services"]
        if service not in known:
            advice = did_you_mean(service, known) or f"; it has {', '.join(known)}"
            raise UsageError(f"The compose project has no service {service}{advice}")
        names = [service]
        for name in names:  # It grows on the way.
            names += [each for each in known[name].get("depends_on", ()) if each in known and each not in names]
        return cls(settings, {name: known[name] for name in names})

    def image_of(self, name: str) -> str:
        """An image that compose builds is named after the project and the service."""
        return str(self.services[name].get("image") or f"{self.settings['name']}-{name}")

    def for_copy(self, origin: Path, root: Path, network: bool) -> dict[str, Any]:
        """Give the settings of a project that shares nothing writable with the user's."""
        services = {name: self._service(name, origin, root) for name in self.services}
        volumes = (volume for service in services.values() for volume in service["volumes"])
        return {
            "services": services,
            "networks": {"default": {"internal": not network}},
            "volumes": {volume["source"]: {} for volume in volumes if volume["type"] == "volume"},
            **{key: self.settings[key] for key in ("secrets", "configs") if key in self.settings},
        }

    def _service(self, name: str, origin: Path, root: Path) -> Service:
        written = self.services[name]
        aliases = [
            alias for joined in written.get("networks", {}).values() for alias in (joined or {}).get("aliases", ())
        ]
        return {
            **{key: written[key] for key in _KEPT if key in written},
            "image": self.image_of(name),
            "pull_policy": "never",
            "security_opt": ["label=disable"],
            "networks": {"default": {"aliases": [*aliases, *filter(None, [written.get("container_name")])]}},
            "volumes": list(_volumes(name, written.get("volumes", ()), origin, root)),
        }


def _volumes(service: str, written: Sequence[dict[str, Any]], origin: Path, root: Path) -> Iterator[dict[str, Any]]:
    sources = {each["target"]: Path(os.path.realpath(each["source"])) for each in written if each["type"] == "bind"}
    moved = {target: root / path.relative_to(origin) for target, path in sources.items() if path.is_relative_to(origin)}
    for number, volume in enumerate(written):
        target = volume["target"]
        if target in moved and moved[target].exists() and not moved[target].is_symlink():
            yield volume | {"source": _escaped(moved[target])}
        elif target in sources and (sources[target].is_file() or sources[target].is_dir()):
            yield volume | {"read_only": True}
        elif volume["type"] == "tmpfs":
            yield volume
        elif volume["type"] == "volume":
            own = {"type": "volume", "source": volume.get("source") or f"{service}-{number}", "target": target}
            yield own
            # One such as /app/node_modules has to be seen from the copy's own path too, where the commands start.
            around = (folder for folder in moved if target.startswith(posixpath.join(folder, "")))
            yield from (own | {"target": _escaped(moved[each] / posixpath.relpath(target, each))} for each in around)


def _escaped(path: Path) -> str:
    return str(path).replace("$", "$$")


def _unreadable(engine: str, cause: str) -> UsageError:
    return UsageError(
        f"`{engine} compose config` failed, so nothing was run: {cause.strip()}\n"
        "  `container: {service: ...}` needs Compose 2.20 or later. Name its files with `compose: [FILE]`."
    )


class InService(InContainer):
    """Runs a control's `setup`, command and `teardown` in one compose project, which ends with the world."""

    has_services = True

    def __init__(
        self, env: Mapping[str, str], engine: str, project: ComposeProject, origin: Path, root: Path, access: Access
    ) -> None:
        """The copy at `root` stands in for the user's tree at `origin`."""
        super().__init__(env, engine, [project.image_of(name) for name in project.services], access)
        self._service = next(iter(project.services))
        self._settings = project.for_copy(origin, root, access.network)
        self._name = f"twinhook-{os.urandom(8).hex()}"
        # No command can write to it, or it could mount what it likes for the next.
        self._file = Path(tempfile.gettempdir(), self._name, "compose.json")

    def confine(self, start: Start, scratch: Path) -> Start:
        """Keep the service's own search paths, such as PYTHONPATH, behind those that lead to a probe."""
        own = self._settings["services"][self._service].get("environment", {})
        lists = (name for name in own if name.endswith("PATH") and name != "PATH" and own[name] and name in start.env)
        joined = {name: f"{start.env[name]}:{own[name].replace('$$', '$')}" for name in lists}
        return super().confine(replace(start, env=start.env | joined), scratch)

    def run_command(self, options: Sequence[str]) -> list[str]:
        return [*self._compose, f"--file={self._file}", "run", "--no-TTY", *options, self._service]

    @contextlib.contextmanager
    def with_services(self, group: ProcessGroup, folder: Path) -> Iterator[Backend]:
        down = [*self._compose, "down", "--volumes", "--remove-orphans", "--timeout=0"]
        group.at_end(Start(down, Path(folder.anchor), dict(self.env)))
        self._file.parent.mkdir(mode=0o700)  # The settings may hold passwords.
        try:
            self._file.write_text(json.dumps(self._settings), encoding="utf-8")
            yield self
        finally:
            shutil.rmtree(self._file.parent)

    @property
    def _compose(self) -> list[str]:
        return [self.engine, "compose", f"--project-name={self._name}"]
