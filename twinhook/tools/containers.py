"""Recognise a call of Docker or Podman that runs a command in a container.

Such a container would hold the user's tree or no probe, and the fence keeps a control away from the engine. So the
user is told how to leave the call to twinhook.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from twinhook.languages.shell.calls import option_values, spelled
from twinhook.tools.wrappers import past_options

_STARTS = re.compile(r"(docker|podman)(-compose)?")
_HERE = re.compile(r"\./?|[$`][^/]*/?")
"""The current folder, as it is written or computed."""
_VALUED = (
    "-v --volume --mount -w --workdir -e --env --env-file -u --user --name --network --net -p --publish --entrypoint"
    " --platform -l --label --add-host -h --hostname -m --memory --cpus --shm-size --tmpfs --pull --security-opt"
    " --cap-add --cap-drop --gpus --device --userns --link --volumes-from --index"
)


@dataclass(frozen=True)
class ContainerCall:
    """What can be read from such a call."""

    words: tuple[str, ...]
    container: dict[str, object]
    """The value of a control's `container` that does the same. It is empty if the call does not show one."""
    command: tuple[str, ...]

    @property
    def is_whole(self) -> bool:
        return bool(self.container and self.command)

    @property
    def entry(self) -> dict[str, object]:
        """The control that does the same. What the call does not show is in capitals."""
        return {"run": spelled(self.command) or "COMMAND", "container": self.container or {"image": "IMAGE"}}


def container_call(words: Sequence[str]) -> ContainerCall | None:
    """Wrappers are gone from `words`, and `words[0]` is a bare name."""
    verb = next((at for at, word in enumerate(words) if word in ("run", "exec")), None)
    if verb is None or not _STARTS.fullmatch(words[0]):
        return None
    at = past_options(words, verb + 1, _VALUED.split())
    if not {"-d", "--detach"}.isdisjoint(words[verb:at]):  # It starts a server for the tests, and not the tests.
        return None
    name = "".join(words[at : at + 1])
    container: dict[str, object] = {}
    if "compose" in " ".join(words[:verb]):
        files = option_values(words[:verb], "-f", "--file")
        container = {"service": name, "compose": files}
    elif words[verb] == "run":  # `exec` names a running container, and so no image.
        volumes = (each.split(":") for each in option_values(words[verb:at], "-v", "--volume"))
        mounted = (each[1] for each in volumes if each[1:] and _HERE.fullmatch(each[0]))
        container = {"image": name, "path": next(mounted, None)}
    is_known = name and "$" not in str(container)
    container = {key: value for key, value in container.items() if value and is_known}
    return ContainerCall(tuple(words), container, tuple(words[at + 1 :]))
