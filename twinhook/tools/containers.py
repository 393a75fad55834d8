"""Recognise a call of Docker or Podman that runs a command in a container."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from twinhook.languages.shell.calls import option_values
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
    image: str | None
    """None if it names a running container or a compose service instead."""
    path: str | None
    """Where it mounts the project."""
    command: tuple[str, ...]


def container_call(words: Sequence[str]) -> ContainerCall | None:
    """Wrappers are gone from `words`, and `words[0]` is a bare name."""
    verb = next((at for at, word in enumerate(words) if word in ("run", "exec")), None)
    if verb is None or not _STARTS.fullmatch(words[0]):
        return None
    at = past_options(words, verb + 1, _VALUED.split())
    if not {"-d", "--detach"}.isdisjoint(words[verb:at]):  # It starts a server for the tests, and not the tests.
        return None
    names_image = words[verb] == "run" and "compose" not in " ".join(words[:verb]) and at < len(words)
    image = words[at] if names_image and "$" not in words[at] else None
    volumes = (each.split(":") for each in option_values(words[verb:at], "-v", "--volume"))
    mounted = (each[1] for each in volumes if each[1:] and _HERE.fullmatch(each[0]))
    return ContainerCall(tuple(words), image, next(mounted, None), tuple(words[at + 1 :]))
